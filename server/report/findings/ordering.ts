// The words for atomics and barriers that could be cheaper.

import type { FindingOf } from "../../api/analysis";
import { cite, type FindingWords } from "./phrases";

type Release = FindingOf<"barrier-for-release">;

const RELEASE_IN_SOURCE =
  "If the fence is there only to publish this store, make the two one release store: " +
  "`atomic_store_explicit(p, v, memory_order_release)`, or `smp_store_release` in Linux.";

export function exclusiveAtomic({ at, facts, rewrite, target }: FindingOf<"exclusive-atomic">): FindingWords {
  const { store, replacement, needsLoop } = facts;
  const advice = needsLoop
    ? "No LSE instruction makes this change, so load the value once and loop on"
    : "Use";
  return {
    summary: `This atomic uses \`${at.mnemonic}\` and \`${store.mnemonic}\`, where ${target.core.name} has \`${replacement}\`.`,
    evidence:
      `${cite(store)} fails if another core takes the cache line after the load, and the work starts again. ` +
      "An LSE instruction loads and stores in one step, which gains most under contention.",
    fix: {
      assembly: `${advice} \`${replacement}\`${rewrite ? ":" : "."}`,
      source:
        `Compile with \`-march=armv8.1-a\` or \`-mcpu=${target.core.id}\`, or with \`-moutline-atomics\` if older cores must run it too. ` +
        "Rust takes `-C target-feature=+lse`. No flag changes inline assembly: use the `__atomic` builtins there.",
    },
  };
}

export function redundantBarrier({
  at,
  facts: { covers, side },
}: FindingOf<"redundant-barrier">): FindingWords {
  const other = covers.length === 1 ? cite(covers[0]) : `A barrier such as ${cite(covers[0])}`;
  const strength = covers.every(({ text }) => text === at.text)
    ? "the same accesses"
    : "all that this one does";
  return {
    summary: `This \`${at.text}\` orders nothing that the barrier ${side} it does not.`,
    evidence: `${other} comes ${side} it on every path, with no memory access between them, and orders ${strength}.`,
    fix: {
      assembly: `Remove ${cite(at)}.`,
      source:
        "Keep only the stronger fence. They often come from two macros or inlined functions, " +
        "one ending with a fence and the next starting with one.",
    },
  };
}

export function barrierForRelease(finding: Release): FindingWords {
  const { remedy } = finding.facts;
  if (remedy.kind === "release") return releaseWords(remedy.replacement, remedy.mayBeDevice, finding);
  return remedy.kind === "exchange" ? exchangeWords(finding) : needlessFenceWords(finding);
}

function releaseWords(name: string, mayBeDevice: boolean, { at, facts, rewrite }: Release): FindingWords {
  const conditions = [
    !facts.isFenced && "no later access relies on the barrier",
    mayBeDevice && "the store is not to a device",
  ].filter(Boolean);
  const lead = conditions.length > 0 ? `If ${conditions.join(", and ")}, drop` : "Drop";
  return {
    summary: `A barrier and a store do the work of one \`${name}\`.`,
    evidence:
      `\`${at.text}\` holds up later accesses until the earlier ones are seen. ` +
      `\`${name}\` would make only ${cite(facts.store)} wait.`,
    fix: {
      assembly: `${lead} the barrier and store with \`${name}\`${rewrite ? ":" : ", which takes its whole address in one register."}`,
      source: RELEASE_IN_SOURCE,
    },
  };
}

function exchangeWords({ facts, rewrite }: Release): FindingWords {
  return {
    summary: "A store and `mfence` do the work of one `xchg`.",
    evidence:
      `${cite(facts.store)} is the last store before this fence. ` +
      "`xchg` with memory orders ordinary accesses just as fully, and is quicker on most cores.",
    fix: {
      assembly: `Drop the fence and store with \`xchg\`${rewrite ? ":" : ", from a register that may be overwritten."}`,
      source:
        "Use `atomic_exchange`, or a sequentially consistent `atomic_store`. " +
        "If no later load has to wait for the store, a release store needs no fence at all.",
    },
  };
}

function needlessFenceWords({ facts }: Release): FindingWords {
  return {
    summary: "A release store needs no fence before it on x86.",
    evidence:
      `${cite(facts.store)} already stays behind every earlier load and store. ` +
      "The fence only adds that later loads wait for earlier stores.",
    fix: {
      assembly: facts.isFenced
        ? "Remove this fence. The one after the store does the rest."
        : "If no later load relies on that, remove the fence.",
      source: RELEASE_IN_SOURCE,
    },
  };
}
