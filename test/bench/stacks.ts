// What the default call stacks cost a program: its own CPU time, with the interrupts that it takes, and the bytes that
// perf writes. Each way of running it takes turns with the others. Usage: npx tsx test/bench/stacks.ts

import fs from "node:fs";
import path from "node:path";
import { gatherFacts } from "../../server/measure/capture/facts";
import { Host, LOCAL } from "../../server/measure/capture/host/host";
import { Planner } from "../../server/measure/capture/plan";
import { ROOT, scratch } from "../support/files";
import { asmheatJson, run } from "../support/tools";

const TURNS = 15;
const WORK = "200000000";
const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

async function main(): Promise<void> {
  const cwd = scratch();
  run("gcc", ["-O2", "-g", "-pthread", path.join(ROOT, "test/fixtures/stacks/shapes.c"), "-o", "shapes"], {
    cwd,
  });
  const host = new Host(LOCAL);
  const planner = new Planner(host, await gatherFacts(host, "perf"));
  const perf = async (sampling: object): Promise<string[]> => {
    const plan = await planner.plan(sampling);
    return ["perf", "record", ...("args" in plan ? plan.args : []), "-o", "raw.data", "--"];
  };
  const ways = [[], await perf({ callGraph: "fp" }), await perf({})];
  const megabytes = (name: string): number => fs.statSync(path.join(cwd, name)).size / 1e6;
  console.log("shape, added by fp alone, added by the default, MB/s written, MB/s kept");
  for (const shape of ["mixed", "deep", "threads"]) {
    const program = ["./shapes", shape, WORK, "timed"];
    const turns = Array.from({ length: TURNS }, () =>
      ways.map((way) => {
        const [command, ...args] = [...way, ...program];
        return Number(run(command, args, { cwd }));
      }),
    );
    const added = (way: number): string =>
      `${(100 * median(turns.map((turn) => turn[way] / turn[0] - 1))).toFixed(1)}%`;
    const seconds = median(turns.map((turn) => turn[2]));
    asmheatJson("record", ["--no-keep", "--", ...program.slice(0, -1)], { cwd });
    const rates = ["raw.data", "perf.data"].map((name) => (megabytes(name) / seconds).toFixed(1));
    console.log([shape, added(1), added(2), ...rates].join(", "));
  }
}

void main();
