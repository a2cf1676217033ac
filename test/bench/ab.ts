// How often `ab` calls an unchanged program changed, and how often it finds 5% more work, beside load that comes and goes.

import { spawn } from "node:child_process";
import os from "node:os";
import path from "node:path";
import { Measurer } from "../../server/engine/measurer";
import { PROGRAMS, scratch } from "../support/files";
import { run } from "../support/tools";

const STEPS = 5_000_000;
/** With a second thread, waits for a CPU cannot be taken off. Its trials are long, so there are few of them. */
const KINDS = {
  "one thread": { more: "", count: 100 },
  "work on a second thread": { more: " thread", count: 10 },
};

export async function benchAb() {
  const cwd = scratch();
  for (const name of ["a", "b"])
    run("gcc", ["-O2", "-pthread", path.join(PROGRAMS, "steps.c"), "-o", name], { cwd });
  const burst = "while :; do timeout 0.$((RANDOM % 9 + 1)) ./a 99999999999; sleep 0.$((RANDOM % 3)); done";
  const loads = Array.from({ length: os.cpus().length + 1 }, () =>
    spawn("bash", ["-c", burst], { cwd, detached: true, stdio: "ignore" }),
  );
  try {
    for (const [kind, { more, count }] of Object.entries(KINDS)) {
      for (const factor of [1, 1.05]) {
        const commands = [`./a ${STEPS}${more}`, `./b ${STEPS * factor}${more}`];
        console.log(`${kind}, ${factor} times the work: ${await trials(commands, cwd, count)}`);
      }
    }
  } finally {
    for (const { pid } of loads) process.kill(-pid);
  }
}

async function trials([a, b]: string[], cwd: string, count: number) {
  const verdicts = { faster: 0, slower: 0, same: 0, inconclusive: 0 };
  let pairs = 0;
  for (let trial = 0; trial < count; trial++) {
    const result = await new Measurer().ab(a, b, { cwd, env: {} }, {});
    verdicts[result.verdict]++;
    pairs += result.pairs;
  }
  return `${JSON.stringify(verdicts)}, ${pairs / count} pairs on average, load ${os.loadavg()[0].toFixed(1)}`;
}
