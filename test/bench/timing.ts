// Times whole processes, which take turns so that a busy moment hits all of them.

import fs from "node:fs";
import path from "node:path";
import { scratch } from "../support/files";
import { run } from "../support/tools";

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export function race(title: string, commands: Record<string, string[]>, runs = 5) {
  const rounds = Array.from({ length: runs }, () => Object.values(commands).map(measure));
  console.log(`${title} (median of ${runs})`);
  for (const [index, name] of Object.keys(commands).entries()) {
    const [seconds, mebibytes] = ["seconds", "mebibytes"].map((field) =>
      median(rounds.map((round) => round[index][field])),
    );
    console.log(
      `  ${name.padEnd(26)} ${seconds.toFixed(2).padStart(6)} s ${mebibytes.toFixed(0).padStart(5)} MiB`,
    );
  }
  const ratios = rounds.map(([first, second]) => second.seconds / first.seconds).sort((a, b) => a - b);
  const [low, middle, high] = [0.25, 0.5, 0.75].map((rank) => ratios[Math.floor(runs * rank)].toFixed(2));
  console.log(
    `  The first is ${middle} times as fast; the middle half of the rounds gave ${low} to ${high}.`,
  );
}

/** Each run gets a new home, so that no cache of ours or of perf's is warm. The page cache is. */
function measure(command: string[]) {
  const home = scratch();
  const report = path.join(home, "time.txt");
  const env = { PATH: process.env.PATH, HOME: home, DEBUGINFOD_URLS: "" };
  const start = performance.now();
  run("time", ["-o", report, "-f", "%M", ...command], {
    cwd: home,
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  return {
    seconds: (performance.now() - start) / 1000,
    mebibytes: Number(fs.readFileSync(report, "utf8")) / 1024,
  };
}
