// A wait for a value that is not needed, of a kind that this core does not rename away.

import { maxBy } from "../../../base/collections";
import type { CoreModel } from "../../../isa/cores/model";
import type { RegisterOperand } from "../../../isa/effects";
import { withClear, withZeroExtension } from "../../../isa/rewrite/wholeWrites";
import { generalName } from "../../../isa/x86/operands";
import { cite } from "../../cite";
import type { Op } from "../../code";
import type { Iteration } from "../../iterations";
import { slowestChain } from "../../pipeline/chains";
import type { Dependency } from "../../pipeline/dependencies";
import type { Hazard, Rule, Scope } from "../rule";
import {
  estimatedLoops,
  floorOf,
  gainSentence,
  inCycles,
  timeGoesElsewhere,
  WORTHWHILE_GAIN,
} from "./bounds";
import { isFalseLink } from "./partialWrites";

/** How many false links of one loop are followed up, slowest first. */
const MAX_LINKS = 8;

export const falseDependency: Rule = {
  id: "false-dependency",
  family: "loop",
  place: 1,
  firesOn:
    "A needless merge (`cvtsi2sd`, a byte write, a lane insert), `popcnt` on older Intel cores, or " +
    "WAW in order",
  quietOn: "What this core renames; kept bytes that are read",
  find: (scope) =>
    estimatedLoops(scope).flatMap((iteration) => [
      ...falseChains(scope, iteration),
      ...(scope.measured ? [] : latentChains(scope, iteration)),
      ...overwrites(scope, iteration),
    ]),
};

/** Cuts false links out of the slowest chain for as long as it has any, to see what the loop would take without them. */
function falseChains(scope: Scope, iteration: Iteration): Hazard[] {
  const { nodes, chain: slowest } = iteration.estimate;
  const floor = floorOf(scope.core, iteration);
  const cut = new Set<Dependency>();
  let chain = slowest;
  while (chain.cycles > floor && cut.size < MAX_LINKS) {
    const link = chain.links.find(isFalseLink);
    if (!link) break;
    chain = slowestChain(nodes, cut.add(link));
  }
  const then = Math.max(floor, chain.cycles);
  if (slowest.cycles < then * WORTHWHILE_GAIN || timeGoesElsewhere(scope, iteration, slowest.ops)) return [];
  return [...cut].map((link) => hazardOf(scope, iteration, link, gainSentence(slowest.cycles, then)));
}

/** With no recording to say what matters, a chain is worth knowing of even while other work hides it. */
function latentChains(scope: Scope, iteration: Iteration): Hazard[] {
  const closesChain = ({ from, to, register, trips }: Dependency): boolean =>
    trips > 0 && register !== undefined && (from === to || from.effects.reads.includes(register));
  const links = iteration.estimate.nodes.flatMap(({ inputs }) => inputs.filter(closesChain));
  const outlook =
    "By our estimate other work hides the wait for now, so expect a gain only once that is faster.";
  return links.filter(isFalseLink).map((link) => hazardOf(scope, iteration, link, outlook));
}

function hazardOf({ core }: Scope, { path }: Iteration, link: Dependency, outlook: string): Hazard {
  return {
    at: link.to.op,
    related: [link.from.op],
    touches: path,
    summary:
      "This waits for the old value of a register that nothing needs, which chains the iterations together.",
    evidence: `${causeOf(core, link)} ${outlook}`,
    ...remedyFor(link),
  };
}

function causeOf({ name }: CoreModel, { from, to }: Dependency): string {
  const writer = from === to ? "its own result from the iteration before" : cite(from.op);
  return to.effects.merges.length === 0
    ? `On older Intel cores \`${to.op.mnemonic}\` waits for its destination, here for ${writer}.`
    : `It merges its result into the register, so on ${name} it waits for ${writer}.`;
}

function remedyFor({ to: { op, effects }, register }: Dependency): Pick<Hazard, "fix" | "rewrite"> {
  const result = effects.operands[0] as RegisterOperand;
  const rewrite = { replaces: [op], code: withClear(op.code.architecture, op) };
  const assembly = "Clear the register first.";
  if (op.code.architecture === "aarch64") {
    const source =
      "Start the vector from zero or from a broadcast (`vdupq_n`, or SVE's `_z` forms), not from its last value.";
    return { fix: { assembly, source }, rewrite };
  }
  const source =
    "Compilers break this dependency when they optimise for speed and for this core: try `-O2 -mtune=native`.";
  if (result.laneBits) {
    if (register !== result.register)
      return {
        fix: { assembly: "Name a register that the loop does not write as the second operand.", source },
      };
    return { fix: { assembly, source }, rewrite };
  }
  const whole = generalName(result.register, 32);
  if (effects.merges.length === 0) return { fix: { assembly, source }, rewrite };
  return narrowRemedy(op, whole);
}

function narrowRemedy(op: Op, whole: string): Pick<Hazard, "fix" | "rewrite"> {
  const source = "Hold the value in an `int` or `unsigned`, not in a `char` or `short`.";
  const code = withZeroExtension(op);
  if (!code)
    return {
      fix: { assembly: `Write the whole of \`${whole}\`, or clear it earlier in the iteration.`, source },
    };
  const rewrite = { replaces: [op], code };
  return {
    fix: { assembly: "Write the whole register, as nothing in this function reads its upper bytes.", source },
    rewrite,
  };
}

/** An in-order core has no renaming, so results must reach a register in order. */
function overwrites(scope: Scope, iteration: Iteration): Hazard[] {
  const { stalls, cycles } = iteration.estimate;
  const worst = maxBy(stalls, (stall) => (stall.cause === "overwrite" ? stall.cycles : -Infinity));
  if (!worst || worst.cycles < 1 || timeGoesElsewhere(scope, iteration, [worst.on, worst.op])) return [];
  const hazard: Hazard = {
    at: worst.op,
    related: [worst.on],
    touches: iteration.path,
    summary: "This has to wait for a slower, earlier write to the same register.",
    evidence:
      `${scope.core.name} does not rename registers, so ${cite(worst.on)} must finish first. ` +
      `That is an estimated ${inCycles(worst.cycles)} of the ${inCycles(cycles)} in an iteration.`,
    fix: {
      assembly:
        "Give one of the two results another register, or drop the earlier instruction where its result is not used.",
      source: `Compute the earlier value only where it is needed, or compile ${scope.code.idioms.forThisCore}.`,
    },
  };
  return [hazard];
}
