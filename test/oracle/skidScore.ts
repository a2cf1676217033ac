// Records loops with a planted culprit on this CPU, and grades who finds it. Run on its own, it prints every loop.
// With `--keep`, it also keeps the recording for skid.test.ts.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Analysis } from "../../server/analysis/analysis";
import { coreOfRecording } from "../../server/isa/cores/choose";
import { openProfile } from "../../server/measure/runs/openProfile";
import { annotate } from "../../server/profile/annotation";
import { functionCodeOf } from "../../server/profile/functionCode";
import { evidenceFrom, restoreCode, storeCode } from "../analysis/storedCode";
import { ROOT, scratch } from "../support/files";
import { perfRecord, run } from "../support/tools";

const LOOPS = path.join(ROOT, "test/fixtures/skid");
const KEPT = path.join(LOOPS, "recorded.jsonl");
const BUILDS = [
  ["gcc", "-O2", "planted.S"],
  ["gcc", "-O2", "compiled.c"],
  ["clang-19", "-O1", "compiled.c"],
];

/** Each loop's code, its samples, and which of its instructions are the culprit. */
export async function recordLoops(builds = BUILDS) {
  const loops = [];
  for (const [compiler, level, source] of builds) {
    const program = path.join(scratch(), "loops");
    const files = [source, "driver.c"].map((name) => path.resolve(LOOPS, name));
    run(compiler, [level, "-g", "-fno-math-errno", `-I${LOOPS}`, ...files, "-o", program, "-lm"]);
    const profile = await openProfile(perfRecord(`${program}.data`, [program], ["-F", "8000"]));
    const lines = fs.readFileSync(files[0], "utf8").split("\n");
    for (const name of lines.flatMap((line) => /^LOOP\((\w+)\)/.exec(line)?.[1] ?? [])) {
      const subject = profile.functions().find(({ label }) => label === name);
      const loop = await loopOf(await annotate(profile, subject), files[0], lines);
      loops.push({ name, build: `${source} ${compiler}`, cpu: profile.recording.cpuId, ...loop });
    }
    profile.close();
  }
  return loops;
}

async function loopOf(annotation, file: string, lines: string[]) {
  const { instructions, profile } = annotation;
  const isCulprit = ({ frames, mnemonic, operands }) =>
    frames.some((frame) => {
      const mark = frame.file === file && /CULPRIT ?(.*)/.exec(lines[frame.line - 1]);
      return mark && new RegExp(mark[1]).test(`${mnemonic} ${operands}`.trimEnd());
    });
  return {
    samples: instructions.map(({ cost }) => cost.samples[profile.mainEvent.index]),
    culprits: instructions.flatMap((instruction, index) => (isCulprit(instruction) ? [index] : [])),
    code: storeCode(await functionCodeOf(annotation)),
  };
}

export function keptLoops() {
  return fs
    .readFileSync(KEPT, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export async function grade({ name, build, cpu, samples, culprits, code }) {
  const evidence = evidenceFrom(samples.map((count) => [{ name: "cpu-clock", count }]));
  const analysis = new Analysis(await restoreCode(code), coreOfRecording("x86-64", cpu), evidence);
  const { blame, suspects } = analysis.measured.skid(evidence.mainEvent);
  const hottest = samples.indexOf(Math.max(...samples));
  return {
    name,
    build,
    isFlat: name.startsWith("flat_"),
    ours: culprits.includes(blame.indexOf(Math.max(...blame))),
    oneBack: culprits.includes(hottest - 1),
    raw: culprits.includes(hottest),
    flags: suspects.length,
    share: analysis.measured.shareOf(culprits.map((index) => analysis.code.ops[index])),
    rules: [...new Set(analysis.findings(evidence.mainEvent).map(({ rule }) => rule))],
  };
}

/** The counts are exact, so that a loop which goes missing fails the test. */
export function assertScore(grades) {
  const { planted, ours, oneBack, raw, flat } = tally(grades);
  assert.deepEqual({ planted, flat }, { planted: 51, flat: 14 });
  const missed = grades.filter((grade) => !grade.isFlat && !grade.ours).map(({ name }) => name);
  assert.ok(ours >= 0.9 * planted && ours > oneBack && ours > raw, `It missed ${missed.join(", ")}.`);
}

function tally(grades) {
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

async function main(args: string[]) {
  const build = args.filter((arg) => arg !== "--keep");
  const loops = await recordLoops(build.length > 0 ? [build] : BUILDS);
  if (args.includes("--keep"))
    fs.writeFileSync(KEPT, loops.map((loop) => `${JSON.stringify(loop)}\n`).join(""));
  const grades = await Promise.all(loops.map(grade));
  for (const { name, build, isFlat, ours, flags, share, rules } of grades) {
    const found = `${ours ? "found" : "MISSED"} ${Math.round(share * 100)}%`;
    const result = isFlat ? (flags ? "NOT QUIET" : "quiet") : found;
    console.log(name.padEnd(36), build.padEnd(20), result.padEnd(11), rules.join(" "));
  }
  console.log(tally(grades));
}

if (require.main === module) void main(process.argv.slice(2));
