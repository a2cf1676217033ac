// Gets the compiler's remarks on the file that a function was compiled from: the way in to this folder.

import path from "node:path";
import type { Language } from "../../api/language";
import { memoized } from "../../base/collections";
import { orRefusal, unlessDamaged, UserError } from "../../base/errors";
import { realPath } from "../../base/inputFile";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { ElfFile, SectionType } from "../../read/binary/elf";
import { SymbolTable, SymbolType } from "../../read/binary/symbolTable";
import { fromCommand, guessedReplays } from "./cFamily";
import { compileCommandsFor } from "./compileCommands";
import { crateReplay } from "./crates";
import { parseRemarks, type PrintedRemark } from "./parse";
import { isInside, nearestWith, projectOf } from "../project";
import { type Replay, replayed } from "./replay";

/** A file as it was compiled. Its paths are real ones on this machine. */
export interface CompiledFile {
  architecture: "x86-64" | "aarch64" | "arm";
  producer: string;
  /** The file that the compiler was given. For Go, the function's own. */
  file: string;
  /** The name by which it was given, which may be relative. */
  givenName?: string;
  headers: string[];
  binary: string;
}

/** One function of such a file. */
export interface Compiled extends CompiledFile {
  language: Language;
  symbol: string;
  bytes: number;
}

/** The files of the remarks are real paths. */
interface Replayed {
  remarks: PrintedRemark[];
  problems: Problem[];
}

const TARGETS = {
  "x86-64": { node: "x64", go: "amd64", gnu: "x86_64-linux-gnu" },
  aarch64: { node: "arm64", go: "arm64", gnu: "aarch64-linux-gnu" },
  arm: { node: "arm", go: "arm", gnu: "arm-linux-gnueabihf" },
};
/** A project may build one file many times over. */
const MAX_COMMANDS = 4;
export const DATABASE_ADVICE =
  "Give the project a compile_commands.json, with CMake's -DCMAKE_EXPORT_COMPILE_COMMANDS=ON or with `bear -- make`.";

/** This runs the project's compiler, and so its build scripts and macros. `folder` is anywhere in the project. */
export async function printedRemarksOn(compiled: Compiled, folder: string, task: Task): Promise<Replayed> {
  const { language, file, binary } = compiled;
  const project = projectOf(folder);
  if (language === "c") return ofCFamily(compiled, project, task);
  if (language === "assembly")
    throw new UserError("It is written in assembly, so no compiler has remarks on it.");
  requireInside(project, file);
  const replay = language === "go" ? goReplay(compiled) : await crateReplay(file, project, binary, task);
  return { remarks: await replayed(replay, task, (text) => remarksIn(text, replay)), problems: [] };
}

function requireInside(project: string, file: string): void {
  if (!isInside(project, file))
    throw new UserError(
      `${file} is not in ${project}, and no build there compiles it. Ask from the folder of its project.`,
    );
}

/** Go's cache prints a package's remarks again, and the build leaves nothing else behind. */
function goReplay({ file, architecture }: Compiled): Replay {
  const directory = path.dirname(file);
  const subject = nearestWith("go.mod", directory) ? "." : file;
  const env = { GOOS: "linux", GOARCH: TARGETS[architecture].go };
  return { directory, env, command: (output) => ["go", "build", "-gcflags=-m=2", "-o", output, subject] };
}

async function ofCFamily(compiled: Compiled, project: string, task: Task): Promise<Replayed> {
  const [failures, others]: [UserError[], PrintedRemark[][]] = [[], []];
  const replays = await cReplays(compiled, project, task);
  for (const replay of replays) {
    const result = await orRefusal(() =>
      replayed(replay, task, (text, output) => ({
        text,
        isSame: functionSizesIn(output).get(compiled.symbol) === compiled.bytes,
      })),
    );
    if (result instanceof UserError) failures.push(result);
    else if (result.isSame) return { remarks: remarksIn(result.text, replay), problems: [] };
    else if (!replay.isGuess) others.push(remarksIn(result.text, replay));
  }
  const name = path.basename(compiled.file);
  const message = `Compiled by itself, ${name} gives other code than was profiled, as it does with LTO or after a change of flags.`;
  if (others.length > 0)
    return { remarks: others[0], problems: [{ code: "remarks-of-other-code", message }] };
  if (!replays[0].isGuess) throw failures[0];
  const why =
    failures.length === replays.length ? failures[0].message : "The flags in its debug info give other code.";
  throw new UserError(`No build of ${name} was found in ${project}. ${why} ${DATABASE_ADVICE}`);
}

/** The ways to compile a file, likeliest first. */
async function cReplays(compiled: CompiledFile, project: string, task: Task): Promise<Replay[]> {
  const listed = await listedReplays(compiled, project, task);
  if (listed.length === 0) requireInside(project, compiled.file);
  return listed.length > 0 ? listed : guessesFor(compiled, project);
}

export async function listedReplays(
  { file, producer, binary }: CompiledFile,
  project: string,
  task: Task,
): Promise<Replay[]> {
  const commands = await compileCommandsFor(file, project, binary, task);
  return commands.slice(0, MAX_COMMANDS).map((command) => fromCommand(command, producer));
}

/** None for a file outside the project. */
export function guessesFor(
  { file, headers, producer, architecture }: CompiledFile,
  project: string,
): Replay[] {
  const { node, gnu } = TARGETS[architecture];
  return isInside(project, file)
    ? guessedReplays(file, headers, project, producer, node === process.arch ? undefined : gnu)
    : [];
}

/** By symbol. Linking keeps a function's size, and nearly any other flag or edit changes it. */
export function functionSizesIn(file: string): Map<string, number> {
  const elf = ElfFile.tryOpen(file);
  const section = elf?.sections.find(({ type }) => type === SectionType.symbols);
  const functions = elf
    ? unlessDamaged(
        () => SymbolTable.read(elf, section).ofTypes([SymbolType.function]),
        () => [],
      )
    : [];
  elf?.close();
  return new Map(functions.map(({ name, size }) => [name, size]));
}

function remarksIn(text: string, { directory }: Replay): PrintedRemark[] {
  const resolved = memoized((file) => realPath(path.resolve(directory, file)));
  return parseRemarks(text).map((remark) => ({ ...remark, file: resolved(remark.file) }));
}
