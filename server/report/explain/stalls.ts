// The words for code that waits: for memory, after a wrong guess, for an earlier result, or for the divider.

import { FEW_TRIPS } from "../../api/explain";
import { isManaged } from "../../api/language";
import { formatCount, listSome } from "../../base/text";
import { missSentence } from "../findings/measured";
import { cite } from "../findings/phrases";
import { cyclesText } from "../listing/loops";
import { accumulatorIn, arrayIn, conditionIn, divisorIn, fieldIn } from "./names";
import {
  type AnswerOf,
  type AnswerWords,
  blameSentence,
  code,
  inLanguage,
  MAX_CITED,
  sizeText,
} from "./phrases";

/** Data that is this many times a cache's size mostly misses it, and can hardly be made to fit. */
const FAR_FACTOR = 2;

const MEMORY = {
  chase: "It waits for memory, one miss after another: each address comes from the load before.",
  strided: "It waits for memory: each iteration skips to another cache line, and uses little of it.",
  search: "It waits for memory: each item that it tests lies in another cache line.",
  scattered: "It waits for memory: its addresses jump about in more data than the nearest caches hold.",
  stream: "It streams through memory faster than memory can follow.",
};

const UNSURE_OF_MEMORY = "It waits for its loads, which may miss the caches.";

/** A prefetch pays only for a long wait. Go and Java have none, and C# only in unsafe code. */
function scatteredFix({ limit: { footprint }, language }: AnswerOf<"memory">, data: string): string {
  const together = "keep what is read together in one place";
  if (!footprint || footprint.bytes < FAR_FACTOR * footprint.cacheBytes)
    return `Make ${data} ${footprint ? `fit in ${sizeText(footprint.cacheBytes)}` : "smaller"}, ${together}, or group the accesses by address.`;
  const canPrefetch = language !== "go" && !isManaged(language);
  const prefetch = canPrefetch ? " If the next items are known well ahead, prefetch them." : "";
  return `Group the accesses to ${data} by address, ${together}, or make its items smaller.${prefetch}`;
}

function memoryFix(answer: AnswerOf<"memory">): string {
  const [data, field] = [arrayIn(answer) ?? "the data", fieldIn(answer)];
  const flat = {
    csharp: " An array of structs holds its items in place.",
    java: " Arrays of primitives hold their items in place.",
  };
  const isOfObjects = answer.limit.pattern === "chase" || answer.limit.pattern === "search";
  return (
    {
      chase:
        "Walk over fewer items, keep them in an array in the order that they are visited, or follow several chains at once.",
      strided: answer.limit.isNested
        ? `Visit ${data} in the order that it is stored: swap or tile the loops, or keep ${field ?? "this field"} in an array of its own.`
        : `Keep ${field ?? "what this loop reads"} of ${data} in an array of its own, or do the work for neighbouring items in the same pass.`,
      search: `Keep ${field ?? "the field that is tested"} in an array of its own, or beside the pointer to its item.`,
      scattered: scatteredFix(answer, data),
      stream:
        "Move fewer bytes: use smaller types, or do all the work on each block while it is in the cache.",
    }[answer.limit.pattern] + (isOfObjects && isManaged(answer.language) ? flat[answer.language] : "")
  );
}

export function memory(answer: AnswerOf<"memory">): AnswerWords {
  const { pattern, part, stride, footprint, misses, routine } = answer.limit;
  return {
    summary: answer.certainty === "unsure" ? UNSURE_OF_MEMORY : MEMORY[pattern],
    fix: memoryFix(answer),
    evidence: [
      routine === undefined
        ? blameSentence(answer, part, "such accesses")
        : `The time is on an access in ${code(routine)}.`,
      misses && missSentence(misses),
      footprint &&
        `Its sampled addresses range over about ${sizeText(footprint.bytes)}, which overflows the cache of ${sizeText(footprint.cacheBytes)}.`,
      footprint &&
        !misses &&
        answer.certainty === "unsure" &&
        "If only a small part of that is in use at a time, they hit.",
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
    exit: "Leave less often at a place that the data decides: test a word or a vector of items in one step, or run a fixed number of trips and mask the rest.",
    many: undefined,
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
      misses ? missSentence(misses) : `${uncountedSign(answer.certainty)}. Mispredictions were not counted.`,
    ],
    fix: branchFix(answer),
  };
}

const CHAINS = {
  floatSum: "A floating-point sum is added up in order, so each iteration waits for the last.",
  memory: "Each iteration waits to load what the last one stored.",
  cursor:
    "It keeps its place in memory, so each iteration waits to load the pointer that the last one stored.",
  table: "It updates the same few entries of a table again and again, and each update waits for the last.",
  forwarding: "A load needs more than the store before it wrote, and waits until that has reached the cache.",
  copy: "It copies a value in wide pieces just after that was written in narrow ones, and waits for those stores.",
  loads: "Each load waits for the one before to give its address, though they hit the cache.",
  lookup: "It seems to wait for a lookup in several steps, where each load gives the address of the next.",
  other: "Each iteration waits for a result of the last.",
};

const SEVERAL_SUMS =
  "Work out several sums in one loop: those of neighbouring rows or channels, or else parts of this one, which changes its rounding.";

export function chain(answer: AnswerOf<"chain">): AnswerWords {
  const {
    limit: { kind, instructions, cycles },
    language,
  } = answer;
  const flags = inLanguage(language, {
    c: ", or allow that with `-O3 -fassociative-math -fno-signed-zeros -fno-trapping-math`",
    rust: "",
    go: "",
    csharp: "",
    java: "",
  });
  const fixes = {
    floatSum:
      answer.certainty === "unsure"
        ? SEVERAL_SUMS
        : `Split ${accumulatorIn(answer) ?? "the sum"} into four or more partial sums, and add them up at the end${flags}. The rounding will differ.`,
    memory: "Carry the value in a local variable, instead of reading it back.",
    cursor:
      "Take many items in one step, or keep the pointer in a local variable and store it back at the end.",
    table: "Update four copies of the table in turn, and combine them at the end.",
    forwarding: "Put the value together in a register, or store it at the width at which it is read.",
    copy: "Build the value in the place where it is kept, or pass its fields one by one, so that it is not copied.",
    loads:
      "Make the walk shorter: keep a pointer to where it ends, or find items through an index. " +
      "If there are independent walks, take a step of several in one loop.",
    lookup:
      "Take steps out of the lookup: give the commonest keys a table of their own, or keep its result where it is used again.",
    other:
      (answer.pace?.trips ?? Infinity) < FEW_TRIPS
        ? "This loop is short. If the items of the loop around it are independent, work on several of those at once."
        : "If there are independent items, work on several in one loop. Otherwise take steps out of the chain.",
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

const DIVIDES = {
  integer: "an integer division",
  float: "a floating-point division",
  squareRoot: "a square root",
};
const SQUARE_ROOT_FIX = "If the root is only compared with another, compare the squares.";

function fixedDivisorFix(answer: AnswerOf<"divider">): string {
  const divisor = divisorIn(answer) ?? "the divisor";
  if (answer.limit.kind === "float")
    return `Work out the reciprocal of ${divisor} once, and multiply by it. The rounding will differ.`;
  const library = inLanguage(answer.language, {
    c: "as libdivide does",
    rust: "as the crate `strength_reduce` does",
    go: "and multiply with `bits.Mul64`",
    csharp: "and multiply with `Math.BigMul`",
    java: "and multiply with `Math.multiplyHigh`",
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
    fix: isDivisorFixed ? fixedDivisorFix(answer) : kind === "squareRoot" ? SQUARE_ROOT_FIX : undefined,
  };
}

function uncountedSign(certainty: AnswerOf<"branch">["certainty"]): string {
  return certainty === "unsure"
    ? "Its data is in the first cache, which leaves its branches"
    : "Samples pile up where the pipeline refills after it";
}
