// Scores the measured trips and cycles of loops against programs that are told their trips, and state their cycles.

import fs from "node:fs";
import path from "node:path";
import { ROOT } from "../support/files";
import { asmheatJson, sum } from "../support/tools";
import { built, headerOf, printCounts } from "./explain";

const PROGRAMS = path.join(ROOT, "test/fixtures/trips");
const TRIPS = [5, 40, 1000, 100_000];
const LONG_TRIPS = 1000;
const TOLERANCES = { trips: 0.15, cycles: 0.2 };

function hottestLoop(program: string, trips: number) {
  const args = ["--no-keep", "-o", `${program}.data`, "-f", "hot", "--", program, String(trips)];
  const { loops, instructions } = asmheatJson("record", args);
  const heatOf = ({ start, end }) =>
    sum(
      instructions.filter(({ address }) => +start <= +address && +address <= +end).map(({ blame }) => blame),
    );
  return loops.filter(({ innermost }) => innermost).sort((a, b) => heatOf(b) - heatOf(a))[0];
}

function markOf(kind: keyof typeof TOLERANCES, value: number | null, expected: number) {
  if (value === null) return `${kind} not measured`;
  return `${kind} ${Math.abs(value / expected - 1) <= TOLERANCES[kind] ? "right" : "wrong"}`;
}

export function benchTrips() {
  const marks = fs.readdirSync(PROGRAMS).flatMap((name) => {
    const lines = fs.readFileSync(path.join(PROGRAMS, name), "utf8").split("\n");
    const [program, cycles] = [built(name, lines, false), Number(headerOf(lines, "cycles"))];
    return TRIPS.flatMap((expected) => {
      const { trips, measuredCycles } = hottestLoop(program, expected);
      console.log(
        `  ${name.padEnd(22)} ${trips?.toFixed(1)} of ${expected} trips, ${measuredCycles?.toFixed(2)} of ${cycles} cycles`,
      );
      return [
        markOf("trips", trips, expected),
        ...(expected >= LONG_TRIPS ? [markOf("cycles", measuredCycles, cycles)] : []),
      ];
    });
  });
  printCounts(marks);
}
