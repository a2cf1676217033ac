// Builds a copy of the profiled program with a fix's flags, away from the user's outputs, and times it against one without.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { AbChoices } from "../../api/ab";
import type { BuildFix, TriedFix } from "../../api/buildFix";
import type { Launch } from "../../api/measuring";
import { UserError } from "../../base/errors";
import { realPath } from "../../base/inputFile";
import { baseName } from "../../base/text";
import type { Contender } from "../../measure/capture/contenders";
import type { Host } from "../../measure/capture/host/host";
import { runPairs } from "../../measure/capture/pairs";
import { rebuild } from "../../measure/remarks/rebuild";
import type { CompiledFile } from "../../measure/remarks/remarks";
import { findTargets } from "../../measure/targets/targets";
import type { BuildRequest, Unit } from "../../measure/targets/unit";
import type { Profile } from "../../profile/profile";
import { ownFrames } from "../../profile/sourceCost";
import { Machine } from "../../read/binary/elf";
import { freshnessOf } from "../../read/locate/source/freshness";
import { type OwnBinary, ownBinariesOf, programAmong } from "./keptBuilds";

export interface FixTrial extends AbChoices, Pick<BuildRequest, "onOutput"> {
  fix: BuildFix;
  /** What the profile recorded. */
  launch: Launch;
  /** It is in the project, whose build the user must trust. */
  folder: string;
}

type Built = Pick<Launch, "program" | "libraries">;
type Builds = { plain: () => Promise<Built>; fixed: () => Promise<Built> };

/** Cargo adds it to the name of a test or a benchmark. */
const CARGO_HASH = /-[0-9a-f]{16}$/;
const SYSTEMS_BY_FLAGS = { c: "cmake", rust: "cargo", go: "go" } as const;
const ARCHITECTURES: Partial<Record<number, CompiledFile["architecture"]>> = {
  [Machine.aarch64]: "aarch64",
  [Machine.arm]: "arm",
};

export async function tryFix(
  profile: Profile,
  host: Host,
  trial: FixTrial,
  request: BuildRequest,
): Promise<TriedFix> {
  const { fix, launch } = trial;
  const program = programAmong(ownBinariesOf(profile), launch);
  if (!program)
    throw new UserError(
      `${baseName(launch.program)} is not a compiled program of the project's that this profile ran, so no copy of it can be built.`,
    );
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "asmheat-fix-"));
  try {
    const unit = await unitOf(program, trial, request);
    const builds = unit
      ? buildsOfUnit(unit, fix, request)
      : await rebuilds(profile, program, trial, scratch, request);
    const contenderOf = (label: string, { program: file, libraries = [] }: Built): Contender => ({
      ...launch,
      label,
      standIns: { program: file, libraries: libraries.map((from) => ({ from, name: baseName(from) })) },
    });
    const a = fix.isOptimising
      ? { ...launch, label: "Your own build" }
      : contenderOf("The copy without the fix", await builds.plain());
    const b = contenderOf(`The copy with ${fix.label}`, await builds.fixed());
    return { fix, result: await runPairs(host, { a, b }, trial, request.task) };
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

/** The one that makes a program of this name. Cargo gives a program and its tests the same one, but for the hash. */
async function unitOf(
  { name }: OwnBinary,
  { fix, folder }: FixTrial,
  { task }: BuildRequest,
): Promise<Unit | undefined> {
  const systems = Object.keys(fix.flags).map(
    (language) => SYSTEMS_BY_FLAGS[language as keyof typeof SYSTEMS_BY_FLAGS],
  );
  const units = new Set((await findTargets(folder, task)).found.map(({ unit }) => unit));
  const named = [...units].filter(({ system, kind, fileName }) => {
    const isHashed = system === "cargo" && (kind === "test" || kind === "benchmark");
    const isSameName = isHashed
      ? CARGO_HASH.test(name) && name.replace(CARGO_HASH, "") === fileName
      : name === fileName;
    return isSameName && (systems.length === 0 || systems.some((each) => each === system));
  });
  if (named.length > 1)
    throw new UserError(
      `Several targets of the project make a program named ${name}, so it is not known which to build.`,
    );
  return named.at(0);
}

function buildsOfUnit(unit: Unit, { flags }: BuildFix, request: BuildRequest): Builds {
  return { plain: () => unit.build(request), fixed: () => unit.build({ ...request, flags }) };
}

async function rebuilds(
  profile: Profile,
  program: OwnBinary,
  { fix, folder }: FixTrial,
  scratch: string,
  { task }: BuildRequest,
): Promise<Builds> {
  const { module, copy, name } = program;
  if (!fix.flags.c)
    throw new UserError(`No Cargo or Go project in ${folder} makes ${name}, so no copy of it can be built.`);
  const original = {
    copy,
    home: path.posix.dirname(module.recorded.path),
    codeId: module.codeId(),
    units: compiledFilesOf(profile, program),
  };
  const { plain, fixed } = await rebuild(original, fix.flags.c, folder, scratch, task);
  return {
    plain: () => Promise.resolve({ program: plain }),
    fixed: () => Promise.resolve({ program: fixed }),
  };
}

function compiledFilesOf({ sources }: Profile, { binary, module, name }: OwnBinary): CompiledFile[] {
  const all = binary.debugInfo?.compilations() ?? [];
  if (all.some(({ givenName }) => givenName === "<artificial>"))
    throw new UserError(
      `${name} was built with LTO, so its files cannot be compiled again one by one. Build it both ways yourself, and use "asmheat ab".`,
    );
  const own = all.filter(({ file }) => ownFrames([{ file, line: 1, symbol: "" }]).length > 0);
  if (own.length === 0)
    throw new UserError(`${name} has no debug info, so its build is not known. Build it with -g.`);
  return own.map(({ file, givenName, producer, files }) => {
    const source = sources.findLocal({ file, line: 1, symbol: "" }, module.recorded);
    if (!source)
      throw new UserError(`${file} was not found on this machine, so it cannot be compiled again.`);
    if (freshnessOf(source, binary, file) !== "compiled")
      throw new UserError(`${source.path} has changed since the build. Build it and record again.`);
    const architecture = ARCHITECTURES[binary.machine] ?? "x86-64";
    return {
      architecture,
      producer,
      givenName,
      file: realPath(source.path),
      headers: files.map((each) => realPath(each)),
      binary: module.recorded.path,
    };
  });
}
