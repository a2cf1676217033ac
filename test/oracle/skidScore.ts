// Records loops with a planted culprit on this CPU, and grades who finds it. Run on its own, it prints every loop.

import fs from "node:fs";
import path from "node:path";
import { maxBy } from "../../server/base/collections";
import { analyze } from "../../server/engine/analyzed";
import { openProfile } from "../../server/measure/runs/openProfile";
import { annotate } from "../../server/profile/annotation";
import { ROOT, scratch } from "../support/files";
import { perfRecord, run } from "../support/tools";

const LOOPS = path.join(ROOT, "test/fixtures/skid");
const BUILDS = [
  ["gcc", "-O2", "planted.S"],
  ["gcc", "-O2", "compiled.c"],
  ["clang-19", "-O1", "compiled.c"],
];

export async function gradeLoops(builds = BUILDS) {
  const grades = [];
  for (const [compiler, level, source] of builds) {
    const program = path.join(scratch(), "loops");
    const files = [source, "driver.c"].map((name) => path.resolve(LOOPS, name));
    run(compiler, [level, "-g", "-fno-math-errno", `-I${LOOPS}`, ...files, "-o", program, "-lm"]);
    const profile = await openProfile(perfRecord(`${program}.data`, [program], ["-F", "8000"]));
    const lines = fs.readFileSync(files[0], "utf8").split("\n");
    for (const name of lines.flatMap((line) => /^LOOP\((\w+)\)/.exec(line)?.[1] ?? [])) {
      const subject = profile.functions().find(({ label }) => label === name);
      grades.push({
        name,
        build: `${source} ${compiler}`,
        ...(await grade(profile, subject, files[0], lines)),
      });
    }
    profile.close();
  }
  return grades;
}

async function grade(profile, subject, file: string, lines: string[]) {
  const annotation = await annotate(profile, subject);
  const analysis = await analyze(annotation);
  const { ops } = analysis.code;
  const isCulprit = (op) =>
    annotation.instructions[op?.index]?.frames.some((frame) => {
      const mark = frame.file === file && /CULPRIT ?(.*)/.exec(lines[frame.line - 1]);
      return mark && new RegExp(mark[1]).test(op.text);
    }) ?? false;
  const { blame, suspects } = analysis.measured.skid(profile.mainEvent);
  const hottest = maxBy(ops, (op) => analysis.measured.samplesOn([op]));
  const blamed = maxBy(ops, ({ index }) => blame[index]);
  return {
    isFlat: subject.label.startsWith("flat_"),
    ours: isCulprit(blamed),
    oneBack: isCulprit(ops[hottest.index - 1]),
    raw: isCulprit(hottest),
    flags: suspects.length,
    share: analysis.measured.shareOf(ops.filter(isCulprit)),
    rules: [...new Set(analysis.findings(profile.mainEvent).map(({ rule }) => rule))],
  };
}

export function tally(grades) {
  const planted = grades.filter(({ isFlat }) => !isFlat);
  const count = (key) => planted.filter((entry) => entry[key]).length;
  const flat = grades.filter(({ isFlat }) => isFlat);
  const quiet = flat.filter(({ flags }) => flags === 0).length;
  return {
    planted: planted.length,
    ours: count("ours"),
    oneBack: count("oneBack"),
    raw: count("raw"),
    flat: flat.length,
    quiet,
  };
}

if (require.main === module) {
  const args = process.argv.slice(2);
  void gradeLoops(args.length > 0 ? [args] : BUILDS).then((grades) => {
    for (const { name, build, isFlat, ours, flags, share, rules } of grades) {
      const result = isFlat
        ? flags
          ? "NOT QUIET"
          : "quiet"
        : `${ours ? "found" : "MISSED"} ${Math.round(share * 100)}%`;
      console.log(name.padEnd(36), build.padEnd(20), result.padEnd(11), rules.join(" "));
    }
    console.log(tally(grades));
  });
}
