// Runs the tests, and ends with one line of totals. With arguments, it is just Mocha.
//
// Two lanes take the groups of suites in turn, longest first. The editor's come last and alone, since a busy editor
// drops input.

import { spawn } from "node:child_process";
import { once } from "node:events";

const LONG = [
  "test/remote/arm64.test.ts",
  "test/oracle/*.test.ts",
  "test/packaging.test.ts",
  "test/remote/ssh.test.ts",
];
const EDITOR = "test/editor/*.test.ts";
const REST = ["test", ...[...LONG, EDITOR].flatMap((files) => ["--ignore", files])];
const TOTALS = /^(\d+) passed, (\d+) failed(?:, (\d+) skipped)?$/m;

/** A run that `isQuiet` keeps its output until it ends. One that dies counts as a failure. */
async function mocha(args, isQuiet = false) {
  const child = spawn(process.execPath, ["node_modules/mocha/bin/mocha.js", ...args], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    output += text;
    if (!isQuiet) process.stdout.write(text);
  });
  const [status] = await once(child, "close");
  const [passed, failed, skipped] = [1, 2, 3].map((group) => Number(TOTALS.exec(output)?.[group] ?? 0));
  return { output, passed, failed: Math.max(failed, Number(status !== 0)), skipped };
}

async function runAll() {
  const waiting = [REST, ...LONG.map((files) => [files])];
  const runs = [];
  async function lane() {
    for (let group; (group = waiting.shift());) {
      runs.push(await mocha(group, true));
      process.stdout.write(runs.at(-1).output);
    }
  }
  await Promise.all([lane(), lane()]);
  runs.push(await mocha([EDITOR]));
  const [passed, failed, skipped] = ["passed", "failed", "skipped"].map((count) =>
    runs.reduce((total, run) => total + run[count], 0),
  );
  console.log(`\nIn all:\n${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}`);
  return { failed };
}

const args = process.argv.slice(2);
const { failed } = await (args.length > 0 ? mocha(args) : runAll());
process.exitCode = Number(failed > 0);
