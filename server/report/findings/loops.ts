// The words for what bounds a loop, other than a chain.

import type { FindingOf, Target } from "../../api/analysis";
import type { Facts } from "../../api/facts";
import { formatAddress } from "../../base/address";
import { countOf, listSome } from "../../base/text";
import { idiomsOf } from "./idioms";
import { cite, type FindingWords, type Fix, gainSentence, inCycles, sentences } from "./phrases";

export function dividerPressure({ facts, target }: FindingOf<"divider-pressure">): FindingWords {
  const { divides, squareRoots, unit, restCycles, first } = facts;
  const counts = [
    divides > 0 && countOf(divides, "divide"),
    squareRoots > 0 && countOf(squareRoots, "square root"),
  ];
  return {
    summary: "The divider bounds this loop, as it cannot start a new operation every cycle.",
    evidence:
      `With ${counts.filter(Boolean).join(" and ")}, an iteration needs ${unit.name} ` +
      `of ${target.core.name} for an estimated ${inCycles(unit.cycles)}. ` +
      `The rest of the work would fit in ${inCycles(restCycles)}, so unrolling will not help.`,
    fix: first.kind === "integer" ? integerDivideFix(first) : floatDivideFix(first, target),
  };
}

type Divide = Facts["divider-pressure"]["first"];

function integerDivideFix({ isWide, hasFixedDivisor }: Divide): Fix {
  if (hasFixedDivisor)
    return {
      assembly:
        "The divisor does not change in the loop. Work out its fixed-point reciprocal once, then multiply and shift.",
      source:
        "Make the divisor a compile-time constant, mask if it is a power of two, or precompute a multiplier as libdivide does. " +
        "Step a remainder with a compare and subtract where you can.",
    };
  return {
    assembly: `Divide less often${isWide ? ", or in 32 bits where the values fit" : ""}.`,
    source: `Compare products in place of quotients, or look up reciprocals of common divisors${isWide ? ", or use 32-bit types" : ""}.`,
  };
}

function floatDivideFix({ kind, isWide, hasFixedDivisor }: Divide, target: Target): Fix {
  if (hasFixedDivisor)
    return {
      assembly:
        "The divisor does not change in the loop. Take its reciprocal before the loop, and multiply by that.",
      source: `Compute \`1 / d\` once and multiply. That can change the last bit, so ${idiomsOf(target).fastMath("-freciprocal-math")}.`,
    };
  const estimates =
    target.architecture === "aarch64" ? "`frecpe` or `frsqrte`" : "`rcpps` or `rsqrtps` in single precision";
  const fewer =
    kind === "squareRoot"
      ? "Compare squares in place of roots where you can"
      : "Put fractions over a common denominator to divide less often";
  return {
    assembly: `If less precision will do, use an estimate (${estimates}) with Newton steps.`,
    source: `${fewer}${isWide ? ", or use 32-bit floats if they are precise enough" : ""}.`,
  };
}

export function loadUse({
  facts: { load, cycles, filler },
  gain,
  target,
}: FindingOf<"load-use">): FindingWords {
  const summary = "This uses a loaded value before it is ready, and holds up everything behind it.";
  const inOrder = `${target.core.name} runs instructions in order`;
  const compile = `Compile ${idiomsOf(target).forThisCore}`;
  // Only a wait in a loop has a gain.
  if (!gain && filler)
    return {
      summary,
      evidence: `${inOrder}, and ${cite(load)} takes ${inCycles(cycles)}.`,
      fix: { assembly: `Schedule ${cite(filler)} between the load and its use.`, source: `${compile}.` },
    };
  const first = filler
    ? `Schedule independent work, such as ${cite(filler)}, between the load and its use`
    : "Unroll and schedule all the loads first";
  return {
    summary,
    evidence: sentences(
      `${inOrder}, so it waits ${inCycles(cycles)} here for ${cite(load)}.`,
      gainSentence(gain),
    ),
    fix: {
      assembly: `${first}, or load the next iteration's value before using this one's (software pipelining).`,
      source: `${compile}, and unroll the loop so that it loads several elements before it uses the first.`,
    },
  };
}

export function storeForwarding({ facts, target }: FindingOf<"store-forwarding">): FindingWords {
  const when = facts.isFromEarlierIteration ? "in the iteration before" : "just before";
  const isWider = facts.loadedBytes > facts.storedBytes;
  const loaded = countOf(facts.loadedBytes, "byte");
  const how = isWider ? "is wider than a recent store to the same bytes" : "lies partly over a recent store";
  return {
    summary: `This load ${how}, so it cannot take its value from the store.`,
    evidence:
      `It loads ${loaded}, of which ${cite(facts.store)} wrote only some ${when}. ` +
      `On ${target.core.name} it may have to wait until the store has reached the cache.`,
    fix: {
      assembly: isWider
        ? `Put the ${loaded} together in a register and store them at once, or load the parts as they were stored.`
        : "Load the bytes as they were stored, and shift them together in registers.",
      source:
        "Build the whole value in a variable before you store it, " +
        "or read it back field by field. Watch for unions, `memcpy` and copies of a struct just written.",
    },
  };
}

export function loopInvariant({ facts, target }: FindingOf<"loop-invariant">): FindingWords {
  const { builds, instructions, users, home, isMoved, loopLength, isLatencyBound } = facts;
  const move = `Move ${listSome(instructions.map(cite))} before the loop`;
  const them = instructions.length > 1 ? "them" : "it";
  return {
    summary: `The same ${builds} is built again in every iteration.`,
    evidence: sentences(
      "Nothing that it is made from changes in the loop.",
      `It takes ${instructions.length} of the ${loopLength} instructions in an iteration.`,
      isLatencyBound && "The loop is bound by latency, so expect little until that is mended.",
    ),
    fix: {
      assembly: isMoved
        ? `${move}, and have ${them} build it in \`${home}\`, which is free. Read that in ${listSome(users.map(cite), 3)}.`
        : `${move}. Nothing else in the loop writes \`${home}\`.`,
      source: `Put the ${builds} in a local variable before the loop. If the compiler still rebuilds it, ${idiomsOf(target).pinValue}.`,
    },
  };
}

export function loopOverhead({ facts, gain, target }: FindingOf<"loop-overhead">): FindingWords {
  const { overhead, loopLength, unroll, hasRunningValue } = facts;
  return {
    summary: "This loop does so little in an iteration that counting and branching are much of its work.",
    evidence: sentences(
      `${overhead} of its ${loopLength} instructions only run the loop.`,
      gainSentence(gain) ?? "Unrolled, its neighbouring accesses could merge into wider ones.",
    ),
    fix: {
      assembly:
        `If it runs many iterations at a time, unroll it ${unroll} times with one counter update and one ` +
        `branch${hasRunningValue ? ", and a running value for each copy" : ""}.`,
      source: idiomsOf(target).unroll(unroll),
    },
  };
}

export function loopAlignment({ at, facts, target }: FindingOf<"loop-alignment">): FindingWords {
  const { bytes, fetchBytes, cyclesAcross, cyclesAligned } = facts;
  return {
    summary: `This short loop crosses a ${fetchBytes}-byte fetch boundary that it need not.`,
    evidence:
      `Its ${bytes} bytes from ${formatAddress(at.address)} lie in two blocks, and would fit in one. ` +
      `At one block a cycle on ${target.core.name}, ` +
      `an iteration can take ${inCycles(cyclesAcross)} in place of an estimated ${inCycles(cyclesAligned)}.`,
    fix: {
      assembly: `Put \`.p2align ${Math.log2(fetchBytes)}\` before the loop.`,
      source: `${idiomsOf(target).alignLoops(fetchBytes)}, and measure: a cache of decoded instructions may hide the cost.`,
    },
  };
}
