// The replays of a C or C++ file, with gcc or clang.

import path from "node:path";
import type { CompileCommand } from "./compileCommands";
import { isInside } from "../project";
import type { Replay } from "./replay";

const REMARK_FLAGS = {
  gcc: ["-fopt-info-vec-inline-optimized-missed"],
  clang: [
    "-Rpass=loop-vectorize",
    "-Rpass-missed=loop-vectorize|inline",
    "-Rpass-analysis=loop-vectorize",
    "-fno-caret-diagnostics",
  ],
};
/** With LTO, a compiler leaves vectorising to the linker. The last of two flags that disagree wins. */
const PLAIN_FLAGS = ["-fno-lto", "-fdiagnostics-color=never", "-fmessage-length=0", "-Wno-error", "-c"];

/** A cache would keep the result, and could answer with no remarks. */
const LAUNCHER = /^(ccache|sccache|distcc|icecc)$/;
/** These write files that `-o` does not move, or keep the remarks from us. Those in the first set have their value next. */
const OUTPUT_OPTIONS = [
  "-o",
  "--output",
  "-MF",
  "-MT",
  "-MQ",
  "-MJ",
  "--serialize-diagnostics",
  "-aux-info",
  "-dumpdir",
  "-dumpbase",
];
const OUTPUT_FLAG =
  /^-(o.|-output=|M|Wp,-M|-?save-temps|Wa,-a|f(dump-|opt-info|time-trace|diagnostics-format|deps-|module-output|(save-)?optimization-record)|w$)/;

/** A binary may come from anywhere, so of the flags that it lists only those that can name no file or plugin are passed on. */
const HARMLESS_FLAG =
  /^-(O\w*|std=[\w+]+|m(?!llvm)[\w+-]+(=[\w.+-]+)?|f(?!plugin|pass|dump|opt-info|profile|module|deps)[\w-]+(=(\d+|fast|off|on|hidden|full|none|standard))?)$/;
/** clang lists no flags. */
const USUAL_LEVELS = ["-O2", "-O3", "-O0"];

export function fromCommand({ directory, words }: CompileCommand, producer: string): Replay {
  const start = words.findIndex((word) => !LAUNCHER.test(path.basename(word)));
  const kept = words
    .slice(start)
    .filter(
      (word, index, all) =>
        !OUTPUT_OPTIONS.includes(word) && !OUTPUT_OPTIONS.includes(all[index - 1]) && !OUTPUT_FLAG.test(word),
    );
  return replayOf(kept, directory, producer);
}

/** With no command from the build, the debug info has enough for a file that needs no `-D`. `headers` are those it used. */
export function guessedReplays(
  file: string,
  headers: string[],
  project: string,
  producer: string,
  target?: string,
): Replay[] {
  const listed = producer.split(" ").filter((word) => HARMLESS_FLAG.test(word));
  const levels = isClang(producer) && listed.length === 0 ? USUAL_LEVELS.map((level) => [level]) : [listed];
  // A header may be included by any part of its path, and one that has only macros is not listed.
  const parents = new Set([file, ...headers].flatMap((each) => foldersAbove(each, project)));
  const includes = [...parents].flatMap((parent) => [
    "-idirafter",
    parent,
    "-idirafter",
    path.join(parent, "include"),
  ]);
  return compilersFor(producer, file, target).flatMap((compiler) =>
    levels.map((flags) => ({
      ...replayOf([...compiler, "-g", ...flags, ...includes, file], path.dirname(file), producer),
      isGuess: true,
    })),
  );
}

function foldersAbove(file: string, project: string): string[] {
  const folder = path.dirname(file);
  return folder !== file && isInside(project, folder) ? [folder, ...foldersAbove(folder, project)] : [];
}

/** Under the name with its version, and then under the plain one. `target` is set for another architecture than ours. */
function compilersFor(producer: string, file: string, target?: string): string[][] {
  const isCpp = !file.endsWith(".c");
  const version = /\b(\d+)\.\d+\.\d+/.exec(producer)?.[1];
  const names = (name: string): string[] => (version ? [`${name}-${version}`, name] : [name]);
  if (isClang(producer))
    return names(isCpp ? "clang++" : "clang").map((name) => (target ? [name, `--target=${target}`] : [name]));
  return names(`${target ? `${target}-` : ""}${isCpp ? "g++" : "gcc"}`).map((name) => [name]);
}

function replayOf(words: string[], directory: string, producer: string): Replay {
  const flags = [...REMARK_FLAGS[isClang(producer) ? "clang" : "gcc"], ...PLAIN_FLAGS];
  // ccache may also stand in for the compiler under that one's own name.
  const env = { CCACHE_DISABLE: "1" };
  return { directory, env, command: (output) => [...words, ...flags, "-o", output] };
}

function isClang(producer: string): boolean {
  return producer.includes("clang");
}
