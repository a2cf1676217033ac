// The words for limits in the user's own code.

import { countOf, formatCount, formatShare, listSome } from "../../base/text";
import { missSentence } from "../findings/measured";
import { cite } from "../findings/phrases";
import { cyclesText } from "../listing/loops";
import { accumulatorIn, arrayIn, conditionIn, divisorIn } from "./names";
import { type AnswerOf, type AnswerWords, blameSentence, code, inLanguage, sizeText } from "./phrases";

const MAX_CITED = 4;

const MEMORY = {
  chase: "It waits for memory, one miss after another: each address comes from the load before.",
  strided: "It waits for memory: each iteration skips to another cache line, and uses little of it.",
  search: "It waits for memory: each item that it tests lies in another cache line.",
  scattered: "It waits for memory: its addresses jump about in more data than the nearest caches hold.",
  stream: "It streams through memory faster than memory can follow.",
};

function memoryFix(answer: AnswerOf<"memory">): string {
  const data = arrayIn(answer) ?? "the data";
  return {
    chase:
      "Walk over fewer items, keep them in an array in the order that they are visited, or follow several chains at once.",
    strided: answer.limit.isNested
      ? `Visit ${data} in the order that it is stored: swap or tile the loops, or keep this field in an array of its own.`
      : `Keep what this loop reads of ${data} in an array of its own, or do the work for neighbouring items in the same pass.`,
    search: "Keep the field that is tested in an array of its own, or beside the pointer to its item.",
    scattered: `Make ${data} smaller, keep what is read together in one place, or group the accesses by address.`,
    stream: "Move fewer bytes: use smaller types, or do all the work on each block while it is in the cache.",
  }[answer.limit.pattern];
}

export function memory(answer: AnswerOf<"memory">): AnswerWords {
  const { pattern, part, stride, footprint, misses, routine } = answer.limit;
  return {
    summary:
      answer.certainty !== "unsure"
        ? MEMORY[pattern]
        : "It seems to wait for memory: one load takes most of its time.",
    fix: memoryFix(answer),
    evidence: [
      routine === undefined
        ? blameSentence(answer, part, "such accesses")
        : `The time is on an access in ${code(routine)}.`,
      misses && missSentence(misses),
      footprint &&
        `Its sampled addresses range over about ${sizeText(footprint.bytes)}, which overflows the cache of ${sizeText(footprint.cacheBytes)}.`,
      pattern === "strided" &&
        stride !== undefined &&
        `It moves by about ${formatCount(Math.abs(stride))} bytes in each iteration.`,
      !misses && !footprint && "Neither its misses nor its addresses were recorded.",
    ],
  };
}

function branchFix(answer: AnswerOf<"branch">): string | undefined {
  const condition = conditionIn(answer) ?? "the condition";
  return {
    select: `Work out both sides, and choose by ${condition} with arithmetic or a select, so that no branch depends on the data.`,
    indirect: "Handle items of one kind together, so that the target repeats.",
    exit: undefined,
    many: "Make fewer such decisions: visit fewer items, or turn the tests that only choose a value into selects.",
    other:
      answer.gain &&
      `Decide without a branch on ${condition}: look the result up in a table, or combine the tests with \`&\` and select.`,
  }[answer.limit.shape];
}

const GUESSES = {
  select: "which way a branch goes",
  other: "which way a branch goes",
  many: "which way its many branches on the data go",
  indirect: "where an indirect jump or call goes",
  exit: "when a loop ends",
};

export function branch(answer: AnswerOf<"branch">): AnswerWords {
  const { part, shape, misses, targets } = answer.limit;
  return {
    summary: `The core often guesses wrong ${GUESSES[shape]}, and starts again.`,
    evidence: [
      targets
        ? `It calls ${listSome(targets.map(code), MAX_CITED)} through one pointer.`
        : blameSentence(answer, part, "such branches"),
      misses
        ? missSentence(misses)
        : `${answer.certainty === "unsure" ? "Its data is in the first cache, which leaves its branches" : "Samples pile up where the pipeline refills after it"}. Mispredictions were not counted.`,
    ],
    fix: branchFix(answer),
  };
}

const CHAINS = {
  floatSum: "A floating-point sum is added up in order, so each iteration waits for the last.",
  memory: "Each iteration waits to load what the last one stored.",
  table: "It updates the same few entries of a table again and again, and each update waits for the last.",
  forwarding: "A load needs more than the store before it wrote, and waits until that has reached the cache.",
  copy: "It copies a value in wide pieces just after that was written in narrow ones, and waits for those stores.",
  loads: "Each load waits for the one before to give its address, though they hit the cache.",
  other: "Each iteration waits for a result of the last.",
};

export function chain(answer: AnswerOf<"chain">): AnswerWords {
  const {
    limit: { kind, instructions, cycles },
    language,
  } = answer;
  const flags = inLanguage(language, {
    c: ", or allow that with `-O3 -fassociative-math -fno-signed-zeros -fno-trapping-math`",
    rust: "",
    go: "",
  });
  const fixes = {
    floatSum: `Split ${accumulatorIn(answer) ?? "the sum"} into four or more partial sums, and add them up at the end${flags}. The rounding will differ.`,
    memory: "Carry the value in a local variable, instead of reading it back.",
    table: "Update four copies of the table in turn, and combine them at the end.",
    forwarding: "Put the value together in a register, or store it at the width at which it is read.",
    copy: "Build the value in the place where it is kept, or pass its fields one by one, so that it is not copied.",
    loads:
      "Make the walk shorter: keep a pointer to where it ends, or find items through an index. " +
      "If there are independent walks, take a step of several in one loop.",
    other:
      "If there are independent items, work on several in one loop. Otherwise take steps out of the chain.",
  };
  return {
    summary: CHAINS[kind],
    evidence: [
      kind === "copy"
        ? `The time is on ${listSome(instructions.map(cite), MAX_CITED)}, from memory that is in the first cache.`
        : `The chain is ${listSome(instructions.map(cite), MAX_CITED)}.`,
      cycles &&
        `It takes an estimated ${cyclesText(cycles.now)} an iteration, and the other work needs ${cyclesText(cycles.floor)}.`,
      !cycles &&
        kind === "memory" &&
        "Sampled registers show that the load and the store walk the same array.",
    ],
    fix: fixes[kind],
  };
}

export function notVectorised(answer: AnswerOf<"not-vectorised">): AnswerWords {
  const { elementBytes, reloads, earlyExit, errnoCall, wrap, condition } = answer.limit;
  return {
    summary: `It works on one element at a time, where vector instructions would take ${16 / elementBytes} or more.`,
    evidence: [
      "It walks its arrays in order, and no iteration was seen to need an earlier one.",
      errnoCall && `It must be able to set \`errno\`, by ${cite(errnoCall)}.`,
      condition && `It stores only under a condition, at ${cite(condition)}.`,
      wrap && `An index wraps around, at ${cite(wrap)}.`,
      earlyExit && `It may leave early, at ${cite(earlyExit)}.`,
      mayAlias(answer) &&
        `It loads ${listSome(reloads.map(cite), MAX_CITED)} again in each iteration, as if its store could change that.`,
    ],
    fix: vectorFix(answer),
  };
}

/** Rust's references never overlap. */
function mayAlias({ limit, language }: AnswerOf<"not-vectorised">): boolean {
  return limit.reloads.length > 0 && language !== "rust";
}

function vectorFix(answer: AnswerOf<"not-vectorised">): string {
  if (answer.limit.errnoCall)
    return "Build with `-O3 -fno-math-errno`, unless the program reads `errno` after a square root.";
  if (answer.limit.condition)
    return "Store in every iteration, and choose between the old value and the new, if no other thread uses that element.";
  if (answer.limit.wrap)
    return "Split the loop where the index wraps, so that each part walks a plain range.";
  if (answer.limit.earlyExit)
    return "Take the exit out of the loop: check bounds before it, or gather the condition in a flag and test that after each block of elements.";
  if (mayAlias(answer))
    return "Copy the pointers, the length and the other fields into local variables before the loop, and build with `-O3`.";
  return answer.language === "rust"
    ? "Iterate over slices with `iter` and `zip`, and build with `opt-level = 3`."
    : "Build with `-O3`, and mark pointers that never overlap as `__restrict`. " +
        "`-fopt-info-vec-missed` (gcc) or `-Rpass-analysis=loop-vectorize` (clang) says what else is in the way.";
}

const DIVIDES = {
  integer: "an integer division",
  float: "a floating-point division",
  squareRoot: "a square root",
};
function fixedDivisorFix(answer: AnswerOf<"divider">): string {
  const divisor = divisorIn(answer) ?? "the divisor";
  if (answer.limit.kind === "float")
    return `Work out the reciprocal of ${divisor} once, and multiply by it. The rounding will differ.`;
  const library = inLanguage(answer.language, {
    c: "as libdivide does",
    rust: "as the crate `strength_reduce` does",
    go: "and multiply with `bits.Mul64`",
  });
  return `Make ${divisor} a constant, or a power of two and use a mask. Otherwise work out its reciprocal once, ${library}.`;
}

export function divider(answer: AnswerOf<"divider">): AnswerWords {
  const { part, kind, isDivisorFixed } = answer.limit;
  return {
    summary: `It waits for ${DIVIDES[kind]}.`,
    evidence: [
      blameSentence(answer, part, "the divider"),
      isDivisorFixed && "The divisor does not change in the loop.",
    ],
    fix: isDivisorFixed ? fixedDivisorFix(answer) : undefined,
  };
}

const RECURSION: AnswerWords = {
  summary: "It is a small function that calls itself, and each call costs about as much as its work.",
  evidence: ["Its samples have the function itself as their caller."],
  fix: "Make fewer calls: use a loop, or keep results that are needed again.",
};

export function calls({ limit: { callees, instructions, kind }, language }: AnswerOf<"calls">): AnswerWords {
  if (kind === "recursive") return RECURSION;
  const isIndirect = kind === "indirect";
  const names = listSome(callees.map(code), MAX_CITED);
  const inlining = inLanguage(language, {
    c: "Let the compiler inline it: define it in a header, or build with `-flto`.",
    rust: "Let the compiler inline it: mark it `#[inline]`, or set `lto = true`.",
    go: "Let the compiler inline it. `go build -gcflags=-m=2` says what prevents that.",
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
  even: "No one instruction holds this code up, so only less work helps.",
  floats: "It is busy with floating-point arithmetic, so only fewer or wider operations help.",
  interpreter: "It dispatches among many small steps, as an interpreter does, and none of them holds it up.",
};
const INTERPRETER_FIX =
  "Run fewer steps: tune what is interpreted, or join steps that often follow each other. " +
  "A profile-guided build often helps such code too.";

export function instructions({ limit, certainty, language }: AnswerOf<"instructions">): AnswerWords {
  if (limit.kind !== "loop")
    return {
      summary: SPREAD_WORK[limit.kind],
      evidence: [
        `Its time is spread as if evenly over ${countOf(limit.count, "instruction")}, where a stall would gather it in a few.`,
        certainty === "unsure" &&
          "Much of it is on loads and branches, so many small stalls are not ruled out.",
      ],
      fix: limit.kind === "interpreter" ? INTERPRETER_FIX : undefined,
    };
  const { isVector, busiest, cycles, overhead } = limit;
  const verb = certainty === "measured" ? "runs at the core's limit" : "seems to keep the core busy";
  return {
    summary: `This ${isVector ? "vector " : ""}loop ${verb}, so only less work helps.`,
    evidence: [
      certainty !== "measured" &&
        "No miss, misprediction, divide or chain of results was found to hold it up.",
      `It is limited by ${busiest}, for an estimated ${cyclesText(cycles)} an iteration.`,
      overhead &&
        `Among its ${countOf(overhead.of, "instruction")}, it has ${countOf(overhead.count, OVERHEADS[overhead.kind])}.`,
    ],
    fix: overhead && (overhead.kind === "spills" ? SPILL_FIX : inLanguage(language, BOUNDS_CHECK_FIXES)),
  };
}

const OVERHEADS = { boundsChecks: "bounds check", spills: "stack operation" };
const SPILL_FIX = "It keeps more values than there are registers. Split it in two, or unroll it less.";
const BOUNDS_CHECK_FIXES = {
  c: "Check the bounds once, before the loop, and index without a check inside it.",
  rust: "Iterate with `iter` and `zip`, or cut each slice to the loop's length first (`&a[..n]`), so that the checks go.",
  go: "Cut each slice to the loop's length first (`a = a[:n]`), so that the checks go. `-gcflags=-d=ssa/check_bce` lists those that stay.",
};

const COUNTERS =
  "Record on a machine with hardware counters, where cache misses and mispredictions are sampled too.";
const UNKNOWNS = {
  fewSamples: ["It has too few samples.", "Record for longer."],
  noCode: [
    "Its code is not at hand, or has no symbol.",
    "Name the folder that holds its binary with `--binaries`.",
  ],
  noMissEvents: ["No single cause stands out in where its time falls.", COUNTERS],
  spread: [
    "No single cause stands out in its time or its misses.",
    "Count its stalls with `asmheat stat`, and read its listing.",
  ],
  noTime: [
    "SPE saw no misses or mispredictions that stand out here, and it does not measure time.",
    "Record in the mode `auto`, which samples cycles beside SPE.",
  ],
  offTheSamples: [
    "This time has no samples: it went to the kernel, or to waiting.",
    "Record with `asmheat record`, which tells those apart.",
  ],
};

export function unknown({ limit: { reason, parts, callees = [] }, at }: AnswerOf<"unknown">): AnswerWords {
  if (reason === "callees")
    return {
      summary: `Its time is in the functions that it calls, chiefly ${listSome(callees.map(code))}. Profile those.`,
      evidence: [at && `Most of it comes by way of ${cite(at)}.`],
    };
  const [why, next] = UNKNOWNS[reason];
  return {
    summary: `asmheat cannot tell what limits this. ${next}`,
    evidence: [
      why,
      parts &&
        `An estimated ${formatShare(parts.loads, 0)} of it is on loads and ${formatShare(parts.branches, 0)} on branches.`,
      parts && at && `The costliest instruction is ${cite(at)}.`,
    ],
  };
}
