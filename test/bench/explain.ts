// Scores `explain` on programs whose bottleneck is known, and holds each promised gain against that of the real fix.
//
// A program's header lists the causes that are right, and its build. A comment at the end of a line marks it:
// `//!` is at fault, `//-` is at fault and goes with the fix, and `//+` comes with the fix.

import fs from "node:fs";
import path from "node:path";
import { ROOT, scratch } from "../support/files";
import { asmheatJson, run } from "../support/tools";

const PROGRAMS = path.join(ROOT, "test/fixtures/bottlenecks");
const RUNS = 3;
/** A range holds if the measured gain is within this factor of it. */
const SLACK = 1.5;
const HAVE_NO_LINE = ["kernel", "waiting"];

export const headerOf = (lines: string[], name: string) =>
  lines.find((line) => line.startsWith(`// ${name}: `))?.slice(`// ${name}: `.length);

export function built(name: string, lines: string[], isFixed: boolean) {
  const [source, leftOut] = [`main${path.extname(name)}`, isFixed ? "//-" : "//+"];
  const cwd = scratch({
    [source]: lines.map((line) => (line.endsWith(leftOut) ? "" : line.replace(/\/\/[!+-]$/, ""))).join("\n"),
  });
  const [tool, ...flags] = ((isFixed && headerOf(lines, "fixed build")) || headerOf(lines, "build")).split(
    " ",
  );
  const rest = { go: [source], rustc: ["-g", source] }[tool] ?? ["-g", source, "-lm"];
  run(tool, [...flags, "-o", "program", ...rest], { cwd });
  return path.join(cwd, "program");
}

function leastTimeOf(program: string) {
  const times = Array.from({ length: RUNS }, () => {
    const start = performance.now();
    run(program, []);
    return performance.now() - start;
  });
  return Math.min(...times);
}

/** The grade of the first answer, and whether its gain held if it has one. */
function marksOf(name: string): string[] {
  const lines = fs.readFileSync(path.join(PROGRAMS, name), "utf8").split("\n");
  const program = built(name, lines, false);
  asmheatJson("record", ["--no-keep", "-o", `${program}.data`, "--", program]);
  const [{ cause = "unknown", source, gain } = {}] = asmheatJson("explain", [`${program}.data`]).answers;
  if (cause === "unknown") return ["cannot tell"];
  const isMarked = (line = "") => /\/\/[!-]$/.test(line);
  const isPlaced = HAVE_NO_LINE.includes(cause) || !lines.some(isMarked) || isMarked(lines[source?.line - 1]);
  if (!headerOf(lines, "cause").split(", ").includes(cause) || !isPlaced) return ["wrong"];
  if (!gain) return ["right"];
  const measured = leastTimeOf(program) / leastTimeOf(built(name, lines, true));
  return [
    "right",
    measured * SLACK >= gain.low && measured <= gain.high * SLACK ? "gain held" : "gain missed",
  ];
}

export function benchExplain() {
  const marks = fs.readdirSync(PROGRAMS).flatMap((name) => {
    const own = marksOf(name);
    console.log(`  ${name.padEnd(28)} ${own.join(", ")}`);
    return own;
  });
  printCounts(marks);
}

export function printCounts(marks: string[]) {
  console.log(
    [...new Set(marks)].map((mark) => `${mark}: ${marks.filter((each) => each === mark).length}`).join("; "),
  );
}
