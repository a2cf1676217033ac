// What can be checked before perf starts. perf's own messages for these mistakes are far less clear.

import fs from "node:fs";
import path from "node:path";
import type { Launch, Workload } from "../../api/measuring";
import { causeOf, UserError } from "../../base/errors";
import { unlessUnreadable } from "../../base/inputFile";
import type { Remedy } from "../../base/remedy";
import { ElfFile, Machine } from "../../read/binary/elf";
import type { Facts } from "./facts";

const UNAME_ARCHITECTURES: Partial<Record<number, string>> = {
  [Machine.x86_64]: "x86_64",
  [Machine.aarch64]: "aarch64",
};

const BUILD: Remedy = { kind: "build" };
const EDIT_PROGRAM: Remedy = { kind: "edit-target", field: "program" };

/** For a workload on this machine. */
export function checkWorkload(workload: Workload): void {
  if ("pid" in workload) checkProcess(workload.pid);
  else checkLaunch({ ...workload, cwd: workload.cwd || "." });
}

export function checkUpload(program: string, { architecture }: Facts): void {
  if (!statsOf(program)?.isFile())
    throw new UserError(
      `The program to upload, ${program}, does not exist. Build it, or correct its path.`,
      BUILD,
    );
  const elf = ElfFile.tryOpen(program);
  elf?.close();
  const builtFor = elf && UNAME_ARCHITECTURES[elf.machine];
  if (builtFor && builtFor !== architecture) {
    throw new UserError(
      `${program} is built for ${builtFor}, but the host is ${architecture}. ` +
        `Cross-compile it, for example with ${architecture}-linux-gnu-gcc.`,
      BUILD,
    );
  }
}

function checkLaunch({ program, cwd, env, stdin }: Launch): void {
  if (!statsOf(cwd)?.isDirectory()) {
    throw new UserError(
      `The working folder ${cwd} does not exist. Create it, or correct the target's "cwd".`,
      { kind: "edit-target", field: "cwd" },
    );
  }
  if (stdin !== undefined) checkInput(path.resolve(cwd, stdin));
  if (!program.includes("/")) {
    const folders = (env.PATH ?? process.env.PATH ?? "").split(path.delimiter);
    if (folders.some((folder) => isRunnable(path.resolve(cwd, folder, program)))) return;
    const fix = statsOf(path.join(cwd, program))
      ? `To run the one in this folder, write ./${program}.`
      : "Give its path.";
    throw new UserError(`The program ${program} was not found on PATH. ${fix}`, EDIT_PROGRAM);
  }
  const file = path.resolve(cwd, program);
  if (!statsOf(file))
    throw new UserError(`The program ${file} does not exist. Build it, or correct its path.`, BUILD);
  if (!statsOf(file)?.isFile())
    throw new UserError(
      `${file} is a folder, not a program. Give the path of the built program.`,
      EDIT_PROGRAM,
    );
  if (!isRunnable(file))
    throw new UserError(
      `The program ${file} is not executable: permission denied. Run chmod +x on it.`,
      EDIT_PROGRAM,
    );
}

/** A pipe would be used up by the first of several runs, and a device may never end. */
export function checkInput(file: string): void {
  const stats = statsOf(file);
  const isReadable = unlessUnreadable(() => fs.accessSync(file, fs.constants.R_OK) ?? true);
  if (isReadable && (stats?.isFile() || file === "/dev/null")) return;
  const cause = !stats
    ? "does not exist"
    : isReadable
      ? "is not a regular file"
      : "cannot be read: permission denied";
  throw new UserError(`The input file ${file} ${cause}. Correct --stdin, or the target's "stdin".`, {
    kind: "edit-target",
    field: "stdin",
  });
}

function checkProcess(pid: number): void {
  if (!statsOf(`/proc/${pid}`))
    throw new UserError(`There is no process ${pid}. Look up its id with ps.`, { kind: "run-again" });
}

export function checkOutput(output: string): void {
  if (statsOf(output)?.isFile() === false) {
    throw new UserError(`${output} is not a regular file. Name a file to write the recording to.`);
  }
  try {
    fs.accessSync(path.dirname(output), fs.constants.W_OK);
  } catch (error) {
    throw new UserError(
      `Cannot write to ${path.dirname(output)}: ${causeOf(error)}. Choose another place for the recording.`,
    );
  }
}

function isRunnable(file: string): boolean {
  const check = (): boolean => {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  };
  return unlessUnreadable(check) ?? false;
}

function statsOf(file: string): fs.Stats | undefined {
  return unlessUnreadable(() => fs.statSync(file));
}
