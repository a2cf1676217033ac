// The words for instructions whose work another could do along with its own.

import type { FindingOf } from "../../api/analysis";
import type { ExtensionFacts } from "../../api/facts";
import { idiomsOf } from "./idioms";
import { cite, type FindingWords, sentences } from "./phrases";

export function addressMode({ facts }: FindingOf<"address-mode">): FindingWords {
  if (facts.kind !== "arithmetic")
    return {
      summary: "This access could step its own pointer, which saves one instruction.",
      evidence:
        `${cite(facts.step)} steps it, and nothing between the two uses it. ` +
        "The core still does the add, so the gain is in fetch and decode.",
      fix: {
        assembly: `Use a ${facts.kind}:`,
        source:
          "Step the pointer where it is used, as in `*p++`, or use one index for all the loop's arrays.",
      },
    };
  const { folded, isGlobal } = facts;
  const saved = folded.length === 1 ? "one instruction" : `${folded.length} instructions`;
  return {
    summary: `This access could work out its own address, which saves ${saved}.`,
    evidence: `Nothing but its address needs ${folded.map(cite).join(" and ")}.`,
    fix: {
      assembly: "Let the address mode do the arithmetic:",
      source: isGlobal
        ? "This is a global or a constant. Keep it in a local variable, so that hot code needs no address for it."
        : "Index the array where it is used, as `a[i]` with a `size_t` index, and do not build the pointer first. " +
          'In inline assembly, pass the element as an `"m"` operand.',
    },
  };
}

export function fusableMultiply({ at, facts, target }: FindingOf<"fusable-multiply">): FindingWords {
  return {
    summary: `A multiply and this \`${at.mnemonic}\` could be one \`${facts.replacement}\`.`,
    evidence: sentences(
      `Nothing else uses the product of ${cite(facts.multiply)}.`,
      facts.isFloat && "The fused form rounds once, not twice, so results can differ in their last bits.",
    ),
    fix: {
      assembly: "Fuse the two:",
      source: facts.isFloat
        ? `If the change in rounding is acceptable, ${idiomsOf(target).fuse(target.architecture === "x86-64")}.`
        : "Write the product and the sum as one expression of one type, such as `a + b * c`.",
    },
  };
}

export function redundantExtension({ facts }: FindingOf<"redundant-extension">): FindingWords {
  const { load, loaded, wanted, isNeedless } = facts;
  const isDone = loaded.fromBits === wanted.fromBits && loaded.signedTo === wanted.signedTo;
  const does = loaded.signedTo
    ? `sign-extends ${loaded.fromBits} bits to ${loaded.signedTo}`
    : `clears all but the low ${loaded.fromBits} bits`;
  return {
    summary: isDone
      ? "This extends a value that its load has already extended."
      : "The load could do this extension itself.",
    evidence: `${cite(load)} ${does}, ${isNeedless ? "so this changes nothing" : "and nothing else uses its result"}.`,
    fix: {
      assembly: isNeedless ? "Delete it." : "Delete it, and make the load:",
      source: extensionInSource(wanted),
    },
  };
}

function extensionInSource({ fromBits, signedTo }: ExtensionFacts): string {
  const type = (bits: number): string => `\`${signedTo ? "" : "u"}int${bits}_t\``;
  const wide = type(signedTo ?? Math.max(32, fromBits * 2));
  return `Read the ${type(fromBits)} straight into a variable of type ${wide}, with no cast or mask after it.`;
}

export function immediateOperand({ facts }: FindingOf<"immediate-operand">): FindingWords {
  return {
    summary: "This instruction needs no register for its constant.",
    evidence: `${cite(facts.producer)} fills a register that nothing else reads.`,
    fix: {
      assembly: "Delete that, and write:",
      source: facts.isVector
        ? "Use the literal `0`, or an intrinsic that compares with zero, such as `vceqzq_u8`."
        : 'Make the value a literal or a compile-time constant where it is used. In inline assembly, pass it as an `"i"` operand.',
    },
  };
}
