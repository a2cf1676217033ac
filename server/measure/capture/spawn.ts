// Starts a process whose arguments, folder or environment may hold bytes that are not UTF-8.

import { type ChildProcess, spawn, type SpawnOptions } from "node:child_process";
import { hasRawBytes } from "../../base/rawNames";
import { commandLine, quote } from "./host/shell";

/** Node.js can pass only UTF-8, so where that is not enough a shell passes the bytes, and then becomes the process. */
export function spawnRaw(
  command: string,
  args: string[],
  options: SpawnOptions & { cwd?: string },
): ChildProcess {
  const { cwd = "", env = process.env } = options;
  const variables = Object.entries(env)
    .map(([name, value = ""]) => `${name}=${value}`)
    .filter((variable) => /^[A-Za-z_]\w*=/.test(variable) && hasRawBytes(variable));
  if (![command, ...args, cwd, ...variables].some(hasRawBytes)) return spawn(command, args, options);
  const steps = [
    ...variables.map((variable) => `export ${quote(variable)}`),
    ...(cwd ? [`CDPATH= cd -P -- ${quote(cwd)}`] : []),
    `exec ${commandLine([command, ...args])}`,
  ];
  return spawn("/bin/sh", ["-c", steps.join(" && ")], { ...options, cwd: undefined });
}
