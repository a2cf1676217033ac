// A wait for a value that is not needed, of a kind that this core does not rename away.

import type { FalseLinkRemedy } from "../../../api/facts";
import { maxBy } from "../../../base/collections";
import type { RegisterOperand } from "../../../isa/effects";
import { withClear, withZeroExtension } from "../../../isa/rewrite/wholeWrites";
import { generalName } from "../../../isa/x86/operands";
import type { EstimatedLoop } from "../../diagnosis";
import { slowestChain } from "../../pipeline/chains";
import type { Dependency } from "../../pipeline/dependencies";
import { refOf } from "../../ref";
import { BUSY_CORE, type Hazard, type Rule, type Scope } from "../rule";
import { estimatedLoops, timeGoesElsewhere, worthwhileGain } from "./bounds";
import { isFalseLink } from "./partialWrites";

type Found = Hazard<"false-dependency">;

/** How many false links of one loop are followed up, slowest first. */
const MAX_LINKS = 8;

export const falseDependency: Rule<"false-dependency"> = {
  id: "false-dependency",
  family: "loop",
  place: 1,
  firesOn:
    "A needless merge (`cvtsi2sd`, a byte write, a lane insert), `popcnt` on older Intel cores, or " +
    "WAW in order",
  quietOn: "What this core renames; kept bytes that are read",
  bearsOn: ["chain", "divider", ...BUSY_CORE],
  find: (scope) =>
    estimatedLoops(scope).flatMap((diagnosis) => [
      ...falseChains(scope, diagnosis),
      ...(scope.measured ? [] : latentChains(diagnosis)),
      ...overwrites(scope, diagnosis),
    ]),
};

/** Cuts false links out of the slowest chain for as long as it has any, to see what the loop would take without them. */
function falseChains(scope: Scope, diagnosis: EstimatedLoop): Found[] {
  const { nodes, chain: slowest } = diagnosis.estimate;
  const floor = diagnosis.floor;
  const cut = new Set<Dependency>();
  let chain = slowest;
  while (chain.cycles > floor && cut.size < MAX_LINKS) {
    const link = chain.links.find(isFalseLink);
    if (!link) break;
    chain = slowestChain(nodes, cut.add(link));
  }
  const gain = worthwhileGain(slowest.cycles, Math.max(floor, chain.cycles));
  if (!gain || timeGoesElsewhere(scope, diagnosis, slowest.ops)) return [];
  return [...cut].map((link) => ({ ...hazardOf(diagnosis, link), gain, supersedes: ["loop-carried-chain"] }));
}

/** With no recording to say what matters, a chain is worth knowing of even while other work hides it. */
function latentChains(diagnosis: EstimatedLoop): Found[] {
  const closesChain = ({ from, to, register, iterations }: Dependency): boolean =>
    iterations > 0 && register !== undefined && (from === to || from.effects.reads.includes(register));
  const links = diagnosis.estimate.nodes.flatMap(({ inputs }) => inputs.filter(closesChain));
  return links.filter(isFalseLink).map((link) => ({ ...hazardOf(diagnosis, link), confidence: "low" }));
}

function hazardOf({ path }: EstimatedLoop, link: Dependency): Found {
  const { from, to } = link;
  const { remedy, code } = remedyFor(link);
  return {
    at: to.op,
    related: [from.op],
    touches: path,
    facts: { kind: to.effects.merges.length > 0 ? "merge" : "destination", writer: refOf(from.op), remedy },
    rewrite: code && { replaces: [to.op], code },
  };
}

function remedyFor({ to: { op, effects }, register }: Dependency): {
  remedy: FalseLinkRemedy;
  code?: string[];
} {
  const { architecture } = op.code;
  const result = effects.operands[0] as RegisterOperand;
  if (architecture === "x86-64" && result.laneBits && register !== result.register)
    return { remedy: { kind: "otherSource" } };
  if (architecture === "x86-64" && !result.laneBits && effects.merges.length > 0)
    return {
      remedy: { kind: "widen", whole: generalName(result.register, 32) },
      code: withZeroExtension(op),
    };
  return { remedy: { kind: "clear" }, code: withClear(architecture, op) };
}

/** An in-order core has no renaming, so results must reach a register in order. */
function overwrites(scope: Scope, diagnosis: EstimatedLoop): Found[] {
  const { stalls, cycles } = diagnosis.estimate;
  const worst = maxBy(stalls, (stall) => (stall.cause === "overwrite" ? stall.cycles : -Infinity));
  if (!worst || worst.cycles < 1 || timeGoesElsewhere(scope, diagnosis, [worst.on, worst.op])) return [];
  const facts = {
    kind: "overwrite",
    writer: refOf(worst.on),
    waitCycles: worst.cycles,
    loopCycles: cycles,
  } as const;
  return [{ at: worst.op, related: [worst.on], touches: diagnosis.path, facts }];
}
