// Runs the tests, and ends with one line of totals.
//
//   (nothing)     every *.test.ts file but the *.full.test.ts ones
//   --full        those too
//   --tool-free   only the files that need no system tool
//
// With any other arguments, it is just Mocha.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";

/** One more than CI has cores, since many tests wait for a timer or a link. */
const LANES = 3;
/** Each of these folders is run by a Mocha of its own, longest first. The other files make one more group. */
const LONG_FOLDERS = ["remote", "tuning", "mcp", "binary", "oracle", "capture", "stacks", "runs", "counters"];
const TOTALS = /^(\d+) passed, (\d+) failed(?:, (\d+) skipped)?$/m;

const isFull = (file) => file.endsWith(".full.test.ts");
/** The public recordings are no tool. */
const needsTool = (file) => /\brequires\((?!"shared"\))/.test(readFileSync(file, "utf8"));
/** The editor takes two cores by itself, and other work changes where the samples of the skid scores fall. */
const needsIdleMachine = (file) =>
  file.startsWith("test/editor/") || file === "test/oracle/skid.full.test.ts";
const SELECTIONS = new Map([
  [undefined, (file) => !isFull(file)],
  ["--full", () => true],
  ["--tool-free", (file) => !isFull(file) && !needsTool(file)],
]);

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
  if (isQuiet) process.stdout.write(output);
  const [passed, failed, skipped] = [1, 2, 3].map((group) => Number(TOTALS.exec(output)?.[group] ?? 0));
  return { passed, failed: Math.max(failed, Number(status !== 0)), skipped };
}

async function runInLanes(groups) {
  const waiting = groups.filter((files) => files.length > 0);
  const runs = [];
  async function lane() {
    for (let files; (files = waiting.shift());) runs.push(await mocha(files, true));
  }
  await Promise.all(Array.from({ length: LANES }, lane));
  return runs;
}

async function runAll(files) {
  const alone = files.filter(needsIdleMachine);
  const inLanes = files.filter((file) => !needsIdleMachine(file));
  const long = LONG_FOLDERS.map((folder) => inLanes.filter((file) => file.startsWith(`test/${folder}/`)));
  const others = inLanes.filter((file) => !long.flat().includes(file));
  const runs = await runInLanes([others, ...long]);
  if (alone.length > 0) runs.push(await mocha(alone));
  const [passed, failed, skipped] = ["passed", "failed", "skipped"].map((count) =>
    runs.reduce((total, run) => total + run[count], 0),
  );
  console.log(`\nIn all:\n${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}`);
  return { failed };
}

function testFiles() {
  const names = readdirSync("test", { recursive: true }).filter((name) => name.endsWith(".test.ts"));
  return names.map((name) => `test/${name}`).sort();
}

const args = process.argv.slice(2);
const isSelected = args.length <= 1 && SELECTIONS.get(args[0]);
const { failed } = await (isSelected ? runAll(testFiles().filter(isSelected)) : mocha(args));
process.exitCode = Number(failed > 0);
