// The words for code that runs more instructions than it needs: scalar loops, small calls, and a busy core.

import { buildFixOf } from "../../api/buildFix";
import type { Answer, LimitOf } from "../../api/explain";
import type { Language } from "../../api/language";
import { countOf, formatShare, listSome } from "../../base/text";
import { cite } from "../findings/phrases";
import { cyclesText } from "../listing/loops";
import { type AnswerOf, type AnswerWords, code, inLanguage, MAX_CITED } from "./phrases";

type ScalarLoop = Extract<LimitOf<"not-vectorised">, { kind: "loop" }>;

export function notVectorised({ limit, language, at }: AnswerOf<"not-vectorised">): AnswerWords {
  if (limit.kind === "loop") return scalarLoop(limit, language);
  return {
    summary: "It takes its vectors apart, works on one lane at a time, and puts them together again.",
    evidence: [
      `It moves a single value to or from a vector register in ${limit.moves} places${at ? `, such as ${cite(at)}` : ""}.`,
    ],
    fix:
      language === "java"
        ? undefined
        : "Write this step with intrinsics that work on the whole vector, such as a packed conversion.",
  };
}

function scalarLoop(limit: ScalarLoop, language: Language): AnswerWords {
  const { elementBytes, reloads, earlyExit, errnoCall, wrap, condition } = limit;
  return {
    summary: `It works on one element at a time, where vector instructions would take ${16 / elementBytes} or more.`,
    evidence: [
      "It walks its arrays in order, and no iteration was seen to need an earlier one.",
      errnoCall && `It must be able to set \`errno\`, by ${cite(errnoCall)}.`,
      condition && `It stores only under a condition, at ${cite(condition)}.`,
      wrap && `An index wraps around, at ${cite(wrap)}.`,
      earlyExit && `It may leave early, at ${cite(earlyExit)}.`,
      mayAlias(limit, language) &&
        `It loads ${listSome(reloads.map(cite), MAX_CITED)} again in each iteration, as if its store could change that.`,
    ],
    fix: vectorFix(limit, language),
  };
}

/** Rust's references never overlap. */
function mayAlias(limit: ScalarLoop, language: Language): boolean {
  return limit.reloads.length > 0 && language !== "rust";
}

function reloadedText({ reloads }: ScalarLoop): string {
  const names = reloads.flatMap(({ access }) => (access ? code(access) : []));
  return names.length === reloads.length
    ? listSome([...new Set(names)])
    : "the pointers, the length and the other fields";
}

function vectorFix(limit: ScalarLoop, language: Language): string {
  if (language === "csharp")
    return ".NET does not vectorise loops. Write this one with `Vector<T>`, or call a method of `TensorPrimitives` or `MemoryExtensions` that does its work.";
  if (language === "java")
    return "Count with an `int` over arrays in local variables, with no branch or call in the loop. Failing that, use `jdk.incubator.vector`.";
  if (limit.errnoCall)
    return "Build with `-O3 -fno-math-errno`, unless the program reads `errno` after a square root.";
  if (limit.condition)
    return "Store in every iteration, and choose between the old value and the new, if no other thread uses that element.";
  if (limit.wrap) return "Split the loop where the index wraps, so that each part walks a plain range.";
  if (limit.earlyExit)
    return "Take the exit out of the loop: check bounds before it, or gather the condition in a flag and test that after each block of elements.";
  if (mayAlias(limit, language))
    return `Copy ${reloadedText(limit)} into local variables before the loop, and build with \`-O3\`.`;
  return language === "rust"
    ? "Iterate over slices with `iter` and `zip`, and build with `opt-level = 3`."
    : "Build with `-O3`, and mark pointers that never overlap as `__restrict`. " +
        "`-fopt-info-vec-missed` (gcc) or `-Rpass-analysis=loop-vectorize` (clang) says what else is in the way.";
}

const RECURSION: AnswerWords = {
  summary: "It is a small function that calls itself, and each call costs about as much as its work.",
  evidence: ["Its samples have the function itself as their caller."],
  fix: "Make fewer calls: use a loop, or keep results that are needed again.",
};

const FORCED_INLINING = {
  c: "Have it inlined: define it in its caller's file or a header, as `inline __attribute__((always_inline))`.",
  rust: "Have it inlined: mark it `#[inline(always)]`.",
  go: "Have it inlined: build with a profile (`go build -pgo`), which lets longer functions be, or write its body out.",
  csharp: "Have it inlined: mark it `[MethodImpl(MethodImplOptions.AggressiveInlining)]`.",
  java: "Have it inlined. `-XX:+UnlockDiagnosticVMOptions -XX:+PrintInlining` says what prevents that.",
};

export function calls({
  limit: { callees, instructions, kind, part = 0, places },
  language,
}: AnswerOf<"calls">): AnswerWords {
  if (kind === "recursive") return RECURSION;
  if (kind === "entries")
    return {
      summary: "It is called very often, and much of its time goes to entering and leaving it.",
      evidence: [
        `${formatShare(part, 0)} of its samples are on its first instruction, on saving and restoring registers, and on returning.`,
      ],
      fix: "Handle its commonest case in the caller, or in a small inline function that calls the rest only when needed.",
    };
  const [isIndirect, isVisible] = [kind === "indirect", kind === "visible"];
  const names = listSome(callees.map(code), MAX_CITED);
  if (kind === "repeated")
    return {
      summary: `It calls ${names} at ${places} places, so the compiler cannot share or interleave their work.`,
      evidence: [`The called code has no loop and no call, and ${instructions} instructions.`],
      fix: inLanguage(language, FORCED_INLINING),
    };
  const inlining = inLanguage(language, {
    c: isVisible
      ? "Let the compiler inline it: make it `static inline`, with no `noinline`, and build with `-O2`. " +
        "Under `-fPIC`, a function that is exported is not inlined."
      : "Let the compiler inline it: define it in a header, or build with `-flto`.",
    rust: isVisible
      ? "Let the compiler inline it: mark it `#[inline]`, and not `#[inline(never)]`."
      : "Let the compiler inline it: mark it `#[inline]`, or set `lto = true`.",
    go: "Let the compiler inline it. `go build -gcflags=-m=2` says what prevents that.",
    csharp: "Let the JIT compiler inline it: mark it `[MethodImpl(MethodImplOptions.AggressiveInlining)]`.",
    java: "Let the JIT compiler inline it. `-XX:+UnlockDiagnosticVMOptions -XX:+PrintInlining` says what prevents that.",
  });
  return {
    summary: `It calls ${names}${isIndirect ? " through a pointer" : ""}, and the call costs about as much as the work.`,
    evidence: [`The called code has no loop, and at most ${instructions} instructions.`],
    fix: isIndirect
      ? "Call it directly, by its concrete type, or move the loop into the called function."
      : inlining,
  };
}

const SPREAD_WORK = {
  even: "No one instruction holds this code up, so look for ways to run fewer of them.",
  floats: "It is busy with floating-point arithmetic, so look for fewer or wider operations.",
  interpreter: "It dispatches among many small steps, as an interpreter does, and none of them holds it up.",
};
const WORK_OR_STALLS =
  "No one instruction holds this code up. It has much to do, or many small misses and mispredictions, and only hardware counters can tell which.";
const INTERPRETER_FIX =
  "Run fewer steps: tune what is interpreted, or join steps that often follow each other. " +
  "A profile-guided build often helps such code too.";

function avxFix(answer: Answer): string | undefined {
  const fix = buildFixOf(answer);
  return (
    fix &&
    `Build with ${code(fix.label)}, which fuses multiplies with adds and needs fewer copies, ` +
      "if the program runs only on cores with AVX2. The rounding will differ."
  );
}

export function instructions(answer: AnswerOf<"instructions">): AnswerWords {
  const { limit, certainty, language } = answer;
  if (limit.kind !== "loop")
    return {
      summary: limit.kind === "even" && certainty === "unsure" ? WORK_OR_STALLS : SPREAD_WORK[limit.kind],
      evidence: [
        `Its time is spread as if evenly over ${countOf(limit.count, "instruction")}, where a stall would gather it in a few.`,
        limit.kind === "floats" && "Over a third of it is on floating-point instructions.",
        certainty === "unsure" && "It has loads that may miss, or branches that go both ways.",
      ],
      fix: limit.kind === "interpreter" ? INTERPRETER_FIX : avxFix(answer),
    };
  const { isVector, busiest, cycles, overhead } = limit;
  const verb = certainty === "measured" ? "runs at the core's limit" : "seems to keep the core busy";
  return {
    summary: `This ${isVector ? "vector " : ""}loop ${verb}, ${overhead ? `partly with ${OVERHEADS[overhead.kind]}s` : "so only less work helps"}.`,
    evidence: [
      certainty !== "measured" &&
        "No miss, misprediction, divide or chain of results was found to hold it up.",
      `It is limited by ${busiest}, for an estimated ${cyclesText(cycles)} an iteration.`,
      overhead &&
        `Among its ${countOf(overhead.of, "instruction")}, it has ${countOf(overhead.count, OVERHEADS[overhead.kind])}.`,
    ],
    fix:
      overhead &&
      (overhead.kind === "boundsChecks"
        ? inLanguage(language, BOUNDS_CHECK_FIXES)
        : OVERHEAD_FIXES[overhead.kind]),
  };
}

const OVERHEADS = {
  boundsChecks: "bounds check",
  spills: "stack operation",
  reloads: "repeated field operation",
};
const OVERHEAD_FIXES = {
  spills: "It keeps more values than there are registers. Split it in two, or unroll it less.",
  reloads:
    "It loads or stores the same fields in every iteration. Copy them into local variables before the loop, and store those that changed after it.",
};
const BOUNDS_CHECK_FIXES = {
  c: "Check the bounds once, before the loop, and index without a check inside it. `-DNDEBUG` removes those that are `assert`s.",
  rust: "Iterate with `iter` and `zip`, or cut each slice to the loop's length first (`&a[..n]`), so that the checks go.",
  go: "Cut each slice to the loop's length first (`a = a[:n]`), so that the checks go. `-gcflags=-d=ssa/check_bce` lists those that stay.",
  csharp:
    "Slice each `Span<T>` to the loop's length first, and count up to its `Length`, so that the checks go.",
  java: "Count with an `int`, and index by the counter plus a fixed offset, so that the checks move out of the loop.",
};
