// Tells what a chain between iterations computes, which decides what can be done about it.

import type { Reduction } from "../../../api/facts";
import { groupBy } from "../../../base/collections";
import { addendOf } from "../../../isa/cores/timing";
import {
  type Condition,
  isAddressOf,
  isPlainRegister,
  isRegister,
  type Opcode,
  type Register,
} from "../../../isa/effects";
import type { Op } from "../../code";
import type { EstimatedLoop } from "../../diagnosis";
import type { Chain } from "../../pipeline/chains";
import type { Dependency, GraphNode } from "../../pipeline/dependencies";
import { mayRead } from "../../values/defUse";

export type Recurrence =
  | { kind: "induction" } // A counter or a pointer that steps by a fixed amount.
  | { kind: "chase" } // An address depends on what was loaded through it.
  | { kind: "memory"; store: Op; load: Op }
  | { kind: "reduction"; name: Reduction; isFloat: boolean; isStored: boolean }
  | { kind: "other"; usedBy?: Op };

/** Which input may be the running value. */
type Position = "any" | "minuend" | "addend";

/** The operations that give the same result in any order, apart from rounding. */
const REDUCERS: Partial<Record<Opcode, [Reduction, Position]>> = {
  add: ["sum", "any"],
  step: ["sum", "any"],
  stepConditionally: ["sum", "any"],
  address: ["sum", "any"],
  subtract: ["sum", "minuend"],
  addWidening: ["sum", "minuend"],
  accumulate: ["sum", "addend"],
  multiplySubtract: ["sum", "addend"],
  multiply: ["product", "any"],
  and: ["bitwise AND", "any"],
  or: ["bitwise OR", "any"],
  xor: ["bitwise XOR", "any"],
  minimum: ["minimum", "any"],
  maximum: ["maximum", "any"],
};
const ORDERINGS: (Condition | undefined)[] = ["lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "mi"];

export class Recurrences {
  private readonly uses: Map<GraphNode, Dependency[]>;
  private readonly offPath: Op[];

  constructor(private readonly diagnosis: EstimatedLoop) {
    const dependencies = diagnosis.estimate.nodes.flatMap(({ inputs }) => inputs);
    this.uses = groupBy(dependencies, ({ from }) => from);
    const onPath = new Set(diagnosis.path);
    this.offPath = diagnosis.loop.ops().filter((op) => !onPath.has(op));
  }

  of(chain: Chain): Recurrence {
    const { links } = chain;
    if (links.some(({ to, register }) => !to.isWriteback && isAddressOf(to.effects, register)))
      return { kind: "chase" };
    const stored = links.find(({ register }) => register === undefined);
    if (stored) return { kind: "memory", store: stored.from.op, load: stored.to.op };
    const members = new Set(links.map(({ to }) => to));
    const users = [...members]
      .flatMap((node) => this.uses.get(node) ?? [])
      .filter(({ to }) => !members.has(to));
    if (
      users.length > 0 &&
      links.every(({ to, register = "" }) => this.diagnosis.values.stepsEvenly(to.op, register))
    )
      return { kind: "induction" };
    const name = chain.iterations === 1 ? reductionName(links, members) : undefined;
    if (!name) return { kind: "other" };
    const usedBy = users.find((use) => !this.storesInOnePlace(use))?.to.op ?? this.offPathUser(links);
    if (usedBy) return { kind: "other", usedBy };
    const isFloat = links.some(
      ({ to }) => to.effects.operation.startsWith("float") || to.effects.operation === "reduce",
    );
    return { kind: "reduction", name, isFloat, isStored: users.length > 0 };
  }

  private storesInOnePlace({ to, register }: Dependency): boolean {
    if (to.effects.operation !== "store" || isAddressOf(to.effects, register)) return false;
    return this.diagnosis.values.strides().get(to.op) === 0;
  }

  private offPathUser(links: Dependency[]): Op | undefined {
    const registers = [...new Set(links.flatMap(({ register }) => register ?? []))];
    return this.offPath.find((op) => registers.some((register) => mayRead(op, register)));
  }
}

function reductionName(links: Dependency[], members: Set<GraphNode>): Reduction | undefined {
  const working = links.filter(({ to }) => to.effects.operation !== "move");
  const names = new Set(
    working.map((link, at) => nameOfStep(link, working[at + 1], working[at - 1], members)),
  );
  return names.size === 1 ? [...names][0] : undefined;
}

function nameOfStep(
  link: Dependency,
  next: Dependency | undefined,
  previous: Dependency | undefined,
  members: Set<GraphNode>,
): Reduction | undefined {
  const { to, register } = link;
  if (picksExtreme(to, next?.to) || picksExtreme(previous?.to, to)) return "minimum or maximum";
  if (!register || to.inputs.filter(({ from }) => members.has(from)).length > 1) return undefined;
  const [name, position] = REDUCERS[to.effects.opcode] ?? [];
  return position && isRunningValue(to, register, position) ? name : undefined;
}

/** A compare of two registers, and a select between the same two. */
function picksExtreme(compare: GraphNode | undefined, select: GraphNode | undefined): boolean {
  if (
    compare?.effects.opcode !== "compare" ||
    select?.effects.opcode !== "select" ||
    !ORDERINGS.includes(select.effects.condition)
  )
    return false;
  const { reads, accesses } = compare.effects;
  const producerFor = ({ inputs }: GraphNode, name: Register): GraphNode | undefined =>
    inputs.find(({ register }) => register === name)?.from;
  const isSame = (name: Register): boolean =>
    select.effects.reads.includes(name) && producerFor(compare, name) === producerFor(select, name);
  return reads.length === 2 && accesses.length === 0 && reads.every(isSame);
}

function isRunningValue({ op, effects }: GraphNode, register: Register, position: Position): boolean {
  if (position === "addend") return addendOf(op.instruction, effects) === register;
  if (effects.opcode === "address")
    return effects.sum?.terms.find((term) => term.register === register)?.factor === 1;
  const [own, another] = effects.sources
    .filter(isRegister)
    .filter((operand) => operand.register === register);
  return isPlainRegister(own) && !another && (position === "any" || effects.sources[0] === own);
}
