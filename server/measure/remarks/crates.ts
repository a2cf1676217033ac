// The replay of a Rust crate. rustc gives remarks only with one codegen unit, which may change the code a little.

import path from "node:path";
import { UserError } from "../../base/errors";
import { realPath } from "../../base/inputFile";
import type { Task } from "../../base/task";
import { isInside, nearestWith } from "../project";
import { cargoMetadata, choiceOf } from "../targets/cargoMetadata";
import type { Replay } from "./replay";

const REMARK_FLAGS = ["-Cremark=loop-vectorize", "-Cremark=inline", "-Ccodegen-units=1", "-Cdebuginfo=1"];

/** `root` is the crate's first file, and `binary` the program that was profiled. */
export async function crateReplay(
  root: string,
  project: string,
  binary: string,
  task: Task,
): Promise<Replay> {
  const folder = nearestWith("Cargo.toml", path.dirname(root));
  if (!folder || !isInside(project, folder))
    return {
      directory: path.dirname(root),
      command: (output) => [
        "rustc",
        "-O",
        "--edition=2021",
        "--emit=obj",
        ...REMARK_FLAGS,
        "-o",
        output,
        root,
      ],
    };
  const { workspace_root: directory, packages } = await cargoMetadata(folder, task);
  for (const { manifest_path: manifest, targets } of packages) {
    const target = targets.find(({ src_path }) => realPath(src_path) === root);
    if (!target) continue;
    const build = [
      "cargo",
      "rustc",
      "--locked",
      "--color=never",
      "--manifest-path",
      manifest,
      "--profile",
      profileOf(binary),
    ];
    return {
      directory,
      command: (output) => [...build, ...choiceOf(target), "--target-dir", output, "--", ...REMARK_FLAGS],
    };
  }
  throw new UserError(`No target of the Cargo package in ${folder} starts at ${root}.`);
}

/** Cargo names the folder of a program after its profile. */
function profileOf(binary: string): string {
  const name = /\/target\/(?:[^/]+-linux-[^/]+\/)?(\w[\w-]*)\//.exec(binary)?.[1] ?? "release";
  return name === "debug" ? "dev" : name;
}
