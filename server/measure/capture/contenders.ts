// What each side of an experiment runs, as shell code, and the files that have to be copied for it.

import path from "node:path";
import { split } from "shlex";
import type { Launch } from "../../api/measuring";
import { UserError } from "../../base/errors";
import { baseName, printable } from "../../base/text";
import type { Side } from "../ab/experiment";
import { commandLine, quote, quotePath } from "./host/shell";
import { JOB_FOLDER } from "./host/supervisor";
import { enter, refuse } from "./workloadJob";

/** A file on this machine, and the name that it needs where it runs. */
export interface Copy {
  from: string;
  name: string;
}

export interface Contender extends Launch {
  /** What messages call it, at the start of a sentence. */
  label: string;
  /** A line of shell code, which runs in place of `program` and `args`. */
  line?: string;
  /** These run in place of `program` and of the libraries with the same names, as the kept copy of an old build does.
   * `folders` are where the program's other libraries are. */
  standIns?: { program?: string; libraries: Copy[]; folders?: string[] };
}

/** Without these, a line is one command, and the shell need not stay to wait for it. */
const SHELL_OPERATOR = /[;&|(){}\n`]/;
const ASSIGNMENT = /^\s*\w+=/;
const QUOTED = /'[^']*'|"[^"]*"|\\.|\d?>&\d/g;
const INPUT_NAME = ".input";

export type Surroundings = Pick<Launch, "cwd" | "env" | "stdin" | "upload">;

/** A line whose program is uploaded is only split into words, since its program's path has to be replaced. */
export function contenderOf(
  name: string,
  line: string,
  { cwd, env, stdin, upload }: Surroundings,
): Contender {
  const label = `${name} (${printable(line)})`;
  if (!upload) return { label, line, program: "", args: [], cwd, env, stdin };
  const [program, ...args] =
    (isOneProgram(line) && !/[<>]/.test(line.replace(QUOTED, "")) && wordsOf(line)) || [];
  if (!program)
    throw new UserError(
      `${label} cannot be uploaded. Give one program and its arguments, and its input with --stdin.`,
    );
  return { label, program: path.resolve(program), args, cwd, env, stdin, upload };
}

/** They go to the folder of its side, inside the job's. */
export function copiesOf(contender: Contender): Copy[] {
  const { program, upload, stdin } = contender;
  const from = localProgramOf(contender);
  return [
    ...(from === undefined ? [] : [{ from, name: baseName(program) }]),
    ...librariesOf(contender),
    ...(upload && stdin !== undefined ? [{ from: stdin, name: INPUT_NAME }] : []),
  ];
}

export function localProgramOf({ program, upload, standIns }: Contender): string | undefined {
  return standIns?.program ?? (upload ? program : undefined);
}

function librariesOf({ upload, libraries = [], standIns }: Contender): Copy[] {
  const uploaded = upload ? libraries.map((from) => ({ from, name: baseName(from) })) : [];
  return [
    ...new Map([...uploaded, ...(standIns?.libraries ?? [])].map((copy) => [copy.name, copy])).values(),
  ];
}

/** Enters the working folder and sets the environment, before the stopwatch starts. */
export function setupScript(contender: Contender, side: Side): string {
  const { upload, cwd, stdin, standIns: { folders = [] } = {} } = contender;
  const input = stdin === undefined ? "" : upload ? inFolder(side, INPUT_NAME) : quotePath(stdin);
  const noInput = refuse(`The input file ${stdin} cannot be read. Correct --stdin, or the target's "stdin".`);
  const noPreload = refuse(
    "The loader cannot preload libraries from a folder with a space or a colon in its path. Set TMPDIR to another one.",
  );
  return [
    upload && !cwd ? `cd ${inFolder(side, ".")}` : "",
    enter(contender),
    folders.length > 0
      ? `export LD_LIBRARY_PATH="\${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}"${quote(folders.join(":"))}`
      : "",
    input && `[ -r ${input} ] && [ ! -d ${input} ] || ${noInput}\nexec < ${input}`,
    librariesOf(contender).length > 0 ? `case ${JOB_FOLDER} in *[\\ :]*) ${noPreload} ;; esac` : "",
  ].join("\n");
}

/** The script that is timed. It ends as the program itself, so that the stopwatch sees that one wait for a CPU. */
export function timedScript(contender: Contender, side: Side): string {
  const { line, program, args } = contender;
  if (line !== undefined)
    return isOneProgram(line) ? `exec ${ASSIGNMENT.test(line) ? "env " : ""}${line}` : line;
  // Only preloading wins over a path that was linked into the program.
  const preloads = librariesOf(contender).map(({ name }) => inFolder(side, name));
  const file =
    localProgramOf(contender) === undefined ? quotePath(program) : inFolder(side, baseName(program));
  const preload =
    preloads.length > 0 ? `export LD_PRELOAD=${preloads.join(":")}"\${LD_PRELOAD:+:$LD_PRELOAD}"\n` : "";
  return `${preload}exec ${file} ${commandLine(args)}`;
}

/** The shell's own commands, such as `exit`, cannot take its place. */
function isOneProgram(line: string): boolean {
  return (
    !SHELL_OPERATOR.test(line.replace(QUOTED, "")) && !/^\s*(exit|exec|eval|cd|read|[.:!])(\s|$)/.test(line)
  );
}

export function wordsIn({ line, program, args }: Contender): string[] {
  return line === undefined ? [program, ...args] : (wordsOf(line) ?? []);
}

/** Matches the paths in the commands, which a program may print. It may be started through another, such as `taskset`. */
export function namesOf(contenders: Contender[]): RegExp {
  const paths = contenders
    .flatMap(wordsIn)
    .filter((word) => /^[^\s%]*[a-z][^\s%]*$/i.test(word) && !word.startsWith("-"));
  const escaped = paths
    .filter((each) => each.includes("/"))
    .flatMap((each) => [each, path.posix.resolve(each)])
    .sort((a, b) => b.length - a.length)
    .map((each) => each.replace(/[^\w/]/g, "\\$&"));
  return new RegExp([String.raw`(?<!\S)\S*/asmheat-run-\w+/[ab]/[^\s:]+`, ...escaped].join("|"), "g");
}

function wordsOf(line: string): string[] | undefined {
  try {
    return split(line);
  } catch {
    return undefined;
  }
}

function inFolder(side: Side, name: string): string {
  return `${JOB_FOLDER}/${side}/${quote(name)}`;
}
