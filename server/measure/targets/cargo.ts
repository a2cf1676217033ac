// The programs, examples, tests and benchmarks of a Cargo workspace.

import fs from "node:fs";
import path from "node:path";
import * as v from "valibot";
import type { Launch } from "../../api/measuring";
import { UserError } from "../../base/errors";
import { realPath } from "../../base/inputFile";
import type { Task } from "../../base/task";
import { splitLines } from "../../base/text";
import { writeWhole } from "../../base/wholeFile";
import { commandLine } from "../capture/host/shell";
import { printedBy } from "../capture/tools";
import { textOf } from "../project";
import { cargoMetadata, choiceOf, type Crate, type Package } from "./cargoMetadata";
import { casesIn, CRITERION_ARGUMENTS, modulesDeclaredIn } from "./cases";
import { buildFolderFor, type BuildRequest, crossToolsFor, reachableFrom, type Unit } from "./unit";

/** A crate, with its source files. Each has the path of its module, and the folder of the modules that it declares. */
interface Read {
  owner: Package;
  crate: Crate;
  files: Map<string, { modules: string[]; folder: string }>;
}

type Command = "build" | "test" | "bench";

const OWN_UNITS: Partial<Record<string, { kind: Unit["kind"]; command: Command }>> = {
  bin: { kind: "program", command: "build" },
  example: { kind: "example", command: "build" },
  test: { kind: "test", command: "test" },
  bench: { kind: "benchmark", command: "bench" },
};
const PROFILE_SETTINGS = Object.fromEntries(
  ["RELEASE", "BENCH"].flatMap((profile) => [
    [`CARGO_PROFILE_${profile}_DEBUG`, "true"],
    [`CARGO_PROFILE_${profile}_STRIP`, "false"],
  ]),
);
const LOCK_FILE = "Cargo.lock";

const ArtifactSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ executable: v.string(), target: v.object({ src_path: v.string() }) }),
);

export async function cargoUnits(folder: string, task: Task): Promise<Unit[]> {
  const { workspace_root: root, packages } = await cargoMetadata(folder, task);
  const crates = packages.flatMap((owner) =>
    owner.targets
      .filter(({ kind }) => !kind.includes("custom-build") && !kind.includes("proc-macro"))
      .map((crate) => ({ owner, crate, files: filesOf(crate) })),
  );
  return crates.flatMap((read) => unitsOf(realPath(root), read, crates));
}

function filesOf({ src_path: top }: Crate): Read["files"] {
  const files: Read["files"] = new Map([[realPath(top), { modules: [], folder: path.dirname(top) }]]);
  for (const [file, { modules, folder }] of files) {
    for (const declared of modulesDeclaredIn(textOf(file) ?? "")) {
      const inner = path.join(folder, ...declared);
      const found = [`${inner}.rs`, path.join(inner, "mod.rs")].find((each) => fs.existsSync(each));
      if (found && !files.has(realPath(found)))
        files.set(realPath(found), { modules: [...modules, ...declared], folder: inner });
    }
  }
  return files;
}

/** The tests inside a program or a library are built as another program. */
function unitsOf(project: string, read: Read, all: Read[]): Unit[] {
  const { owner, crate, files } = read;
  const cases = [...files].flatMap(([file, { modules }]) =>
    casesIn(file, textOf(file) ?? "", modules).map((each) => ({ ...each, file })),
  );
  const unit = (name: string, kind: Unit["kind"], command: Command): Unit => ({
    ...{ name, kind, project, system: "cargo", qualifier: `${crate.kind[0]} of ${owner.name}` },
    fileName: command === "build" ? crate.name : crate.name.replaceAll("-", "_"),
    args: command === "bench" ? ["--bench", ...(usesCriterion(crate) ? CRITERION_ARGUMENTS : [])] : [],
    cases: command === "build" ? [] : cases,
    holds: (file) =>
      reachableFrom(read, (each) => librariesOf(each, all)).some((each) => each.files.has(file)),
    build: (request) => build(project, read, command, request),
  });
  const own = OWN_UNITS[crate.kind[0]];
  const hasInnerTests = cases.length > 0 && (own?.command ?? "build") === "build";
  return [
    ...(own ? [unit(crate.name, own.kind, own.command)] : []),
    ...(hasInnerTests ? [unit(`${crate.name}.test`, "test", "test")] : []),
  ];
}

function usesCriterion({ src_path: top }: Crate): boolean {
  return /\bcriterion_main!/.test(textOf(top) ?? "");
}

function librariesOf({ owner }: Read, all: Read[]): Read[] {
  const names = [owner.name, ...owner.dependencies.flatMap(({ name, path: folder }) => (folder ? name : []))];
  return all.filter((each) => !(each.crate.kind[0] in OWN_UNITS) && names.includes(each.owner.name));
}

async function build(
  project: string,
  { owner, crate }: Read,
  command: Command,
  request: BuildRequest,
): Promise<Launch> {
  const { architecture, flags, onOutput, task } = request;
  const folder = await buildFolderFor(project, "cargo", flags?.rust);
  const features = crate["required-features"];
  const words = [
    ...[
      "cargo",
      command,
      ...(command === "build" ? [] : ["--no-run"]),
      ...(command === "bench" ? [] : ["--release"]),
    ],
    ...["--manifest-path", owner.manifest_path, ...choiceOf(crate), "--target-dir", folder],
    ...(features.length > 0 ? ["--features", features.join(",")] : []),
    ...(architecture ? ["--target", `${architecture}-unknown-linux-gnu`] : []),
    "--message-format=json-render-diagnostics",
  ];
  const env = { ...PROFILE_SETTINGS, ...crossLinkerOf(architecture), ...wrapperOf(flags?.rust, folder) };
  const messages = await keepingLockFile(project, (lock) =>
    printedBy([...words, ...lock], project, task, { env, onOutput, stream: "stdout" }),
  );
  const artifacts = splitLines(messages).map((line) => v.safeParse(ArtifactSchema, line));
  const made = artifacts.flatMap(({ success, output }) =>
    success && output.target.src_path === crate.src_path ? output : [],
  );
  if (made.length === 0) throw new UserError(`Cargo built no program for ${crate.name}.`);
  const home = path.dirname(owner.manifest_path);
  // Criterion would keep its results in the project.
  const runEnv = {
    CARGO_MANIFEST_DIR: home,
    ...(usesCriterion(crate) && { CRITERION_HOME: path.join(folder, "criterion") }),
  };
  return {
    program: made[made.length - 1].executable,
    args: [],
    cwd: command === "build" ? project : home,
    env: runEnv,
  };
}

function crossLinkerOf(architecture: string | undefined): Record<string, string> {
  const name = `CARGO_TARGET_${architecture?.toUpperCase()}_UNKNOWN_LINUX_GNU_LINKER`;
  const prefix = architecture && !process.env[name] && crossToolsFor(architecture);
  return prefix ? { [name]: `${prefix}gcc` } : {};
}

/** `RUSTFLAGS` would take the place of the flags in the project's own configuration, and a wrapper adds to them. */
function wrapperOf(flags: string[] | undefined, folder: string): Record<string, string> {
  if (!flags) return {};
  const wrapper = path.join(folder, "rustc-with-flags");
  writeWhole(wrapper, `#!/bin/sh\nexec "$@" ${commandLine(flags)}\n`);
  fs.chmodSync(wrapper, 0o700);
  return { RUSTC_WRAPPER: wrapper };
}

/**
 * A lock file of the project's is left as it is. Where there is none, Cargo insists on writing one. It is kept in our own
 * folder between builds, so that two builds differ in no dependency's version.
 */
async function keepingLockFile(project: string, work: (args: string[]) => Promise<string>): Promise<string> {
  const [lock, kept] = [project, await buildFolderFor(project, "cargo lock")].map((folder) =>
    path.join(folder, LOCK_FILE),
  );
  if (!fs.existsSync(lock)) {
    if (fs.existsSync(kept)) fs.copyFileSync(kept, lock);
    return work([]).finally(() => {
      if (fs.existsSync(lock)) fs.copyFileSync(lock, kept);
      fs.rmSync(lock, { force: true });
    });
  }
  return work(["--locked"]).catch((error: unknown) => {
    if (!(error instanceof UserError) || !error.message.includes("--locked")) throw error;
    throw new UserError(
      `${lock} is out of date, and asmheat changes no file of the project's. Run "cargo check" once.`,
    );
  });
}
