// The words for chains of results from one iteration into the next, whether the program needs them or not.

import type { FindingOf, Target } from "../../api/analysis";
import type { FalseDependencyFacts, RecurrenceFacts } from "../../api/facts";
import { listSome } from "../../base/text";
import { idiomsOf } from "./idioms";
import { cite, type FindingWords, type Fix, gainSentence, inCycles, sentences } from "./phrases";

type Recurrence<Kind> = Extract<RecurrenceFacts, { kind: Kind }>;
type Chained = FindingOf<"loop-carried-chain">;

export function loopCarriedChain(finding: Chained): FindingWords {
  const { chain, recurrence, mayOverstate } = finding.facts;
  const words =
    recurrence.kind === "reduction"
      ? reductionWords(recurrence, finding)
      : recurrence.kind === "memory"
        ? memoryWords(recurrence, finding)
        : recurrenceWords(recurrence, finding);
  const span = chain.iterations > 1 ? `, spans ${chain.iterations} iterations,` : "";
  const evidence = sentences(
    `The chain runs through ${listSome(chain.instructions.map(cite), 4)}${span} and`,
    `takes an estimated ${inCycles(chain.cycles)} an iteration on ${finding.target.core.name}.`,
    words.evidence,
    mayOverstate &&
      "The hardware can take a multiply-add's addend later than this estimate does, so the gain may be smaller.",
  );
  return { ...words, evidence };
}

function reductionWords(reduction: Recurrence<"reduction">, { gain, target }: Chained): FindingWords {
  const { name, accumulators, chains, isFloat, isStored } = reduction;
  const each = chains > 1 ? ` for each of the ${chains} that it has` : "";
  return {
    summary: `A running ${name} bounds this loop, as each step waits for the one before.`,
    evidence: sentences(gainSentence(gain)),
    fix: {
      assembly: `Spread the steps over at least ${accumulators} accumulators${each}, unrolling as needed, and combine them after the loop.`,
      source: sentences(
        `Keep ${accumulators} partial results that take the elements in turn, and combine them at the end.`,
        isFloat &&
          `That changes the order of floating-point operations, so ${idiomsOf(target).fastMath("-fassociative-math")}.`,
        isStored && "Keep the partial results in local variables, and store the result after the loop.",
      ),
    },
  };
}

function memoryWords(
  { store, load, place, mayBeRenamed }: Recurrence<"memory">,
  { gain, target }: Chained,
): FindingWords {
  const { orNoAliasing } = idiomsOf(target);
  const inSource = {
    moving: `Carry the earlier element in a local variable${orNoAliasing}.`,
    stack:
      "The variable lives on the stack. Compile with optimisation, " +
      "work on a local copy whose address is not taken, or keep fewer values live in the loop.",
    fixed:
      `Work on a local variable and write it back after the loop${orNoAliasing}. ` +
      "If it is a local already, compile with optimisation.",
  };
  return {
    summary: "A value goes through memory from one iteration to the next, and that bounds this loop.",
    evidence: sentences(
      `${cite(load)} loads what ${store.index === load.index ? "it stored before" : `${cite(store)} stored`}.`,
      gainSentence(gain),
      mayBeRenamed && "Some recent x86 cores hide most of this cost.",
    ),
    fix: {
      assembly:
        place === "moving"
          ? "Keep the stored value in a register for the iteration that needs it, in place of loading it again."
          : "Keep the value in a register: load it before the loop and store it after, if nothing else in the loop touches it.",
      source: inSource[place],
    },
  };
}

function recurrenceWords(
  { restCycles, usedBy, divide }: Recurrence<"other">,
  { facts }: Chained,
): FindingWords {
  const why = usedBy ? `${cite(usedBy)} needs each running value` : "This is not a plain sum or the like";
  const first = (advice: string): string | undefined =>
    divide && `Most of the chain is ${cite(divide)}, so ${advice} first.`;
  return {
    summary: "Each iteration waits for a result of the one before, and that bounds this loop.",
    evidence: `The rest of the work would fit in ${inCycles(restCycles)}. ${why}, so it cannot simply be split.`,
    fix: {
      assembly: sentences(
        first("try a multiply by the reciprocal"),
        "Shorten the chain by moving off it whatever does not need the carried value,",
        `or interleave up to ${Math.ceil(facts.chain.cycles / restCycles)} independent runs of the loop.`,
      ),
      source: sentences(
        first("try a constant divisor, or dividing less often,"),
        "Work on several independent inputs in one loop, or rewrite the recurrence to advance several steps at once.",
      ),
    },
  };
}

export function falseDependency(finding: FindingOf<"false-dependency">): FindingWords {
  const { at, facts, gain, target } = finding;
  if (facts.kind === "overwrite") return overwriteWords(facts, target);
  const writer =
    facts.writer.index === at.index ? "its own result from the iteration before" : cite(facts.writer);
  return {
    summary:
      "This waits for the old value of a register that nothing needs, which chains the iterations together.",
    evidence: sentences(
      facts.kind === "destination"
        ? `On older Intel cores \`${at.mnemonic}\` waits for its destination, here for ${writer}.`
        : `It merges its result into the register, so on ${target.core.name} it waits for ${writer}.`,
      gainSentence(gain) ??
        "By our estimate other work hides the wait for now, so expect a gain only once that is faster.",
    ),
    fix:
      facts.remedy.kind === "widen"
        ? widenFix(facts.remedy.whole, finding)
        : clearFix(facts.remedy.kind, target),
  };
}

function clearFix(remedy: "clear" | "otherSource", { architecture }: Target): Fix {
  return {
    assembly:
      remedy === "clear"
        ? "Clear the register first."
        : "Name a register that the loop does not write as the second operand.",
    source:
      architecture === "aarch64"
        ? "Start the vector from zero or from a broadcast (`vdupq_n`, or SVE's `_z` forms), not from its last value."
        : "Compilers break this dependency when they optimise for speed and for this core: try `-O2 -mtune=native`.",
  };
}

function widenFix(whole: string, { rewrite }: FindingOf<"false-dependency">): Fix {
  return {
    assembly: rewrite
      ? "Write the whole register, as nothing in this function reads its upper bytes."
      : `Write the whole of \`${whole}\`, or clear it earlier in the iteration.`,
    source: "Hold the value in an `int` or `unsigned`, not in a `char` or `short`.",
  };
}

function overwriteWords(
  facts: Extract<FalseDependencyFacts, { kind: "overwrite" }>,
  target: Target,
): FindingWords {
  return {
    summary: "This has to wait for a slower, earlier write to the same register.",
    evidence:
      `${target.core.name} does not rename registers, so ${cite(facts.writer)} must finish first. ` +
      `That is an estimated ${inCycles(facts.waitCycles)} of the ${inCycles(facts.loopCycles)} in an iteration.`,
    fix: {
      assembly:
        "Give one of the two results another register, or drop the earlier instruction where its result is not used.",
      source: `Compute the earlier value only where it is needed, or compile ${idiomsOf(target).forThisCore}.`,
    },
  };
}
