// Annotates the bundled example: recorded live where perf and a C compiler work, or else from a stored recording.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const EXAMPLE = path.resolve("examples/grid");
const CLI = path.resolve("dist/cli.js");
const FUNCTION = "sum_by_columns";
const COMPILE_FLAGS = ["-O2", "-g", "-fno-tree-vectorize"];

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "asmheat-demo-"));
const asmheat = (args, options) =>
  spawnSync(process.execPath, [CLI, ...args], { cwd: folder, stdio: "inherit", ...options });

/** Returns why it could not, if it could not. */
function recordLive() {
  if (process.platform !== "linux") return "Recording needs Linux.";
  const compile = (compiler) =>
    spawnSync(compiler, [...COMPILE_FLAGS, "grid.c", "-o", "grid"], { cwd: folder }).status === 0;
  if (!["cc", "gcc", "clang"].some(compile)) return "No working C compiler was found.";
  const { status, stderr } = asmheat(["record", "--", "./grid"], { stdio: "pipe", encoding: "utf8" });
  if (status !== 0) return stderr.trim().replace(/^error: /, "");
  console.log("Recorded examples/grid live, with: asmheat record -- ./grid");
  process.stdout.write(stderr);
  return undefined;
}

try {
  for (const source of ["grid.c", "mix.h"])
    fs.copyFileSync(path.join(EXAMPLE, source), path.join(folder, source));
  const obstacle = recordLive();
  if (obstacle) {
    console.log(`Cannot record here. ${obstacle}`);
    console.log(
      "Using a bundled recording of examples/grid instead: a real one, made on x86-64 with the timer.",
    );
    fs.cpSync(path.join(EXAMPLE, "recorded"), folder, { recursive: true });
  }
  for (const args of [
    ["top", "perf.data"],
    ["annotate", "perf.data", "--function", FUNCTION],
  ]) {
    console.log(`\n$ asmheat ${args.join(" ")}`);
    process.exitCode ||= asmheat(args).status ?? 1;
  }
} finally {
  fs.rmSync(folder, { recursive: true, force: true });
}
