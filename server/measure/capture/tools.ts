// Runs a compiler or a build tool on this machine.

import path from "node:path";
import { causeOf, UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { printable } from "../../base/text";
import { run, type RunOptions } from "./process";

interface ToolOptions extends Pick<RunOptions, "env" | "onOutput"> {
  /** Only this stream is kept. `onOutput` then gets only the other. */
  stream?: "stdout";
}

/** The remarks on a large C++ file are a few megabytes. */
const MAX_OUTPUT_LENGTH = 2 ** 28;
/** The first line that names an error, as compilers, linkers and Go write them. CMake gives the cause below it. */
const FIRST_ERROR = /^CMake Error.*(?:\n +\S.*)*|^.*(?:\berror\b|undefined reference|\.go:\d+:\d+:).*$/m;

/** Throws a `UserError` if the tool cannot be started, or fails. */
export async function printedBy(
  [tool, ...args]: string[],
  cwd: string,
  task: Task,
  { env, stream, onOutput }: ToolOptions = {},
): Promise<string> {
  const name = path.basename(tool);
  task.report?.(`Running ${printable(name)}`);
  let [text, errors] = ["", ""];
  const take: RunOptions["onOutput"] = (more, from) => {
    if (from !== stream) onOutput?.(more, from);
    if (text.length + errors.length >= MAX_OUTPUT_LENGTH) return;
    if (from === (stream ?? from)) text += more;
    else errors += more;
  };
  const options = { cwd, env: { LC_ALL: "C", ...env }, onOutput: take, stop: task.signal };
  const exit = await run(tool, args, "", options).catch((error: unknown) => {
    throw new UserError(
      `${name} cannot be run in ${cwd}: ${causeOf(error)}. Install it, or put it on the PATH.`,
    );
  });
  task.signal?.throwIfAborted();
  if (exit.code === 0) return text;
  const said = FIRST_ERROR.exec(stream ? errors : text)?.[0] ?? exit.errors.trim().split("\n").at(-1) ?? "";
  const remedy = onOutput && ({ kind: "show-output" } as const);
  throw new UserError(
    `${name} failed in ${cwd}: ${said.trim().replace(/\s+/g, " ").replace(/\.?$/, ".")}`,
    remedy,
  );
}
