// The fixes that are only a build flag, and so can be tried with no edit.

import type { Ab } from "./ab";
import type { Answer, MissingInstruction, Range } from "./explain";
import { isManaged, type Language } from "./language";
import type { BuildFlags } from "./targets";

export interface BuildFix {
  /** As the user would write it. */
  label: string;
  flags: BuildFlags;
  /** The fix is to optimise at all, so it is held against the user's own build. */
  isOptimising?: boolean;
  /** What the answer said that it would gain. */
  promised?: Range;
}

export interface TriedFix {
  fix: BuildFix;
  /** B has the fix. */
  result: Ab;
}

type FlagWords = Partial<Record<keyof BuildFlags, string[]>>;

const X86_64_V3 = { c: ["-march=x86-64-v3"], rust: ["-C", "target-cpu=x86-64-v3"], go: ["GOAMD64=v3"] };
/** rustc never fuses a multiply with an add by itself. */
const FUSING = { c: X86_64_V3.c, go: X86_64_V3.go };
const ENABLING: Record<MissingInstruction, FlagWords> = {
  bitCount: { c: ["-mpopcnt"], rust: ["-C", "target-feature=+popcnt"] },
  rounding: { c: ["-msse4.1"], rust: ["-C", "target-feature=+sse4.1"] },
  fusedMultiplyAdd: { c: ["-mfma"], rust: ["-C", "target-feature=+fma"] },
};
const REORDERED_SUMS = ["-O3", "-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math"];
/** The first that fits says what a flag changes besides speed. */
const CHANGED_RESULTS: [RegExp, string][] = [
  [
    /-Ofast|fast-math|unsafe-math|finite-math|ffp-model=fast/,
    "It changes floating-point results, and breaks code that needs NaN or infinity.",
  ],
  [/associative-math|reciprocal-math|fp-contract=fast/, "It changes how floating-point results are rounded."],
  [/no-math-errno/, "Maths functions then no longer set errno."],
  [
    /-march=(native|x86-64-v[34])|-mfma|\+fma|GOAMD64=v[34]/,
    "It can fuse multiplies with adds, which changes rounding, and the program then needs such a core.",
  ],
];
const SIDE_EFFECTS: [RegExp, string][] = [
  ...CHANGED_RESULTS,
  [
    /-march|-mcpu|-mpopcnt|-mavx|-msse|target-(cpu|feature)|GOA[MR]\w+=/,
    "The program then needs a core with those instructions.",
  ],
];

/** Undefined unless a flag alone may mend it. */
export function buildFixOf(answer: Answer): BuildFix | undefined {
  const { limit, language, gain: promised } = answer;
  if (!answer.function || language === "assembly" || isManaged(language)) return undefined;
  if (limit.cause === "build" && limit.kind === "unoptimised") {
    const label = language === "c" ? "-O2" : "an optimised build";
    return { label, flags: language === "c" ? { c: ["-O2"] } : {}, isOptimising: true, promised };
  }
  const words = flagsFor(answer)?.[language];
  return words && { ...fixOfWords(words, language), promised };
}

/** The user's own `flags`, or else the fix of the first answer that has one. */
export function fixAmong(answers: Answer[], flags: string[] | undefined): BuildFix | undefined {
  const language = answers.find((answer) => answer.function)?.language ?? "c";
  return flags
    ? fixOfWords(flags, flagLanguageOf(language))
    : answers.flatMap((answer) => buildFixOf(answer) ?? []).at(0);
}

/** Assembly is built as C is. The user's flags for a managed program can only be for native code that it calls. */
export function flagLanguageOf(language: Language): keyof BuildFlags {
  return language === "rust" || language === "go" ? language : "c";
}

/** For Go, each word is `NAME=VALUE`. */
export function fixOfWords(words: string[], language: keyof BuildFlags): BuildFix {
  const settings = Object.fromEntries(words.map((word) => word.split(/=(.*)/s, 2) as [string, string]));
  return { label: words.join(" "), flags: { [language]: language === "go" ? settings : words } };
}

export function sideEffectOf({ label }: BuildFix): string | undefined {
  return SIDE_EFFECTS.find(([flag]) => flag.test(label))?.[1];
}

export function changesResults({ label }: BuildFix): boolean {
  return CHANGED_RESULTS.some(([flag]) => flag.test(label));
}

function flagsFor({ limit }: Answer): FlagWords | undefined {
  switch (limit.cause) {
    case "build":
      return limit.kind === "missingInstruction" ? ENABLING[limit.instruction] : X86_64_V3;
    case "contention":
      return limit.kind === "atomic" && limit.lacksLse
        ? { c: ["-march=armv8.1-a"], rust: ["-C", "target-feature=+lse"] }
        : undefined;
    case "instructions":
      return limit.kind === "floats" && limit.lacksAvx ? FUSING : undefined;
    case "chain":
      return limit.kind === "floatSum" ? { c: REORDERED_SUMS } : undefined;
    case "calls":
      return limit.kind === "direct" ? { c: ["-flto"] } : undefined;
    case "not-vectorised":
      if (limit.kind !== "loop") return undefined;
      if (limit.errnoCall) return { c: ["-O3", "-fno-math-errno"] };
      return (limit.condition ?? limit.wrap ?? limit.earlyExit ?? limit.reloads.at(0))
        ? undefined
        : { c: ["-O3"] };
    default:
      return undefined;
  }
}
