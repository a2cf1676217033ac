// How a recording was made: on what machine, of what command, and at what rate.

import { AttributeFlag } from "./attribute";
import type { Metadata } from "./metadata";

export interface Setup {
  hostName?: string;
  /** As `uname -m` prints it. */
  architecture?: string;
  cpuName?: string;
  /** What perf started. Empty if it started nothing, and undefined if the file does not say. */
  command?: string[];
  /** It watched what was already running, for a time that the work did not decide. */
  isAttached: boolean;
  /** perf was told to leave out some of the program's time, threads or CPUs. */
  isPartial: boolean;
  /** By recorded event. */
  events: EventSetup[];
}

export interface EventSetup {
  /** In samples a second. Absent where the period was fixed. */
  frequency?: number;
  excludesKernel: boolean;
  excludesUser: boolean;
}

/** The options of `perf record` that take their value from the next argument. */
const SHORT_WITH_VALUE = "cCDeFGjkmoprtu";
const LONG_WITH_VALUE = new Set(
  (
    "affinity branch-filter call-graph cgroup clang-opt clang-path clockid control count cpu delay event filter " +
    "freq max-size mmap-flush mmap-pages num-thread-synthesize output pid proc-map-timeout realtime " +
    "switch-max-files switch-output-event synth tid uid vmlinux ldlat type"
  ).split(" "),
);
/** The short options whose value is optional, and so is joined to them. */
const SHORT_WITH_JOINED_VALUE = "ISz";
const ATTACHING = ["p", "t", "u", "pid", "tid", "uid"];
const LEAVING_OUT = [
  "D",
  "delay",
  "control",
  "C",
  "cpu",
  "i",
  "no-inherit",
  "per-thread",
  "overwrite",
  "switch-output",
];
const SYSTEM_WIDE = ["a", "C", "all-cpus", "cpu"];

export function setupOf({ hostName, architecture, cpuName, perfArguments, attributes }: Metadata): Setup {
  const events = attributes.map(({ frequency, flags }) => ({
    frequency,
    excludesKernel: (flags & AttributeFlag.excludeKernel) !== 0,
    excludesUser: (flags & AttributeFlag.excludeUser) !== 0,
  }));
  const words = perfArguments ?? [];
  const isPartial = readCommandLine(words)?.options.some((name) => LEAVING_OUT.includes(name)) ?? false;
  return { hostName, architecture, cpuName, events, isPartial, ...workloadOf(words) };
}

/** `words` is perf's own command line. */
export function workloadOf(words: string[]): Pick<Setup, "command" | "isAttached"> {
  const given = readCommandLine(words);
  if (!given) return { isAttached: false };
  const { options, command } = given;
  const has = (names: string[]): boolean => options.some((name) => names.includes(name));
  const isTimed = command.length === 0 || /(^|\/)sleep$/.test(command[0]);
  return { command, isAttached: has(ATTACHING) || (has(SYSTEM_WIDE) && isTimed) || command.length === 0 };
}

/** The names of the options of `perf record`, and what follows them. */
function readCommandLine(words: string[]): { options: string[]; command: string[] } | undefined {
  let next = words.indexOf("record") + 1;
  if (next === 0) return undefined;
  const options: string[] = [];
  while (next < words.length && words[next].startsWith("-")) {
    const word = words[next++];
    if (word === "--") break;
    const { names, takesNext } = readOption(word);
    options.push(...names);
    if (takesNext) next++;
  }
  return { options, command: words.slice(next) };
}

function readOption(word: string): { names: string[]; takesNext: boolean } {
  if (word.startsWith("--")) {
    const [name] = word.slice(2).split("=");
    return { names: [name], takesNext: !word.includes("=") && LONG_WITH_VALUE.has(name) };
  }
  const letters = word.slice(1).split("");
  const last = letters.findIndex((letter) => (SHORT_WITH_VALUE + SHORT_WITH_JOINED_VALUE).includes(letter));
  if (last < 0) return { names: letters, takesNext: false };
  return {
    names: letters.slice(0, last + 1),
    takesNext: last === letters.length - 1 && SHORT_WITH_VALUE.includes(letters[last]),
  };
}
