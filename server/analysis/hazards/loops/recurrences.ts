// Tells what a chain between trips computes, which decides what can be done about it.

import { groupBy, lazy } from "../../../base/collections";
import { addendOf } from "../../../isa/cores/timing";
import type { Register } from "../../../isa/effects";
import type { Op } from "../../code";
import type { Iteration } from "../../iterations";
import { stridesAlong } from "../../memory";
import type { Chain } from "../../pipeline/chains";
import { type Dependency, isAddressOf, type Task } from "../../pipeline/dependencies";
import { mayRead } from "../../registers";

export type Recurrence =
  | { kind: "induction" } // A counter or a pointer that steps by a fixed amount.
  | { kind: "chase" } // An address depends on what was loaded through it.
  | { kind: "memory"; store: Op; load: Op }
  | { kind: "reduction"; name: string; isFloat: boolean; storedBy?: Op }
  | { kind: "other"; usedBy?: Op };

/** Which input may be the running value. */
type Position = "any" | "minuend" | "addend";

/** Operations that give the same result in any order, apart from rounding. x86 mnemonics are without their `v`. */
const REDUCERS: [name: string, Position, RegExp][] = [
  ["sum", "any", /^(f?add|adds|inc|dec|lea|cinc|fadda|padd[bwdq]|add[sp][sd])$/],
  ["sum", "minuend", /^(f?sub|subs|psub[bwdq]|sub[sp][sd]|[su](add|sub)w[2bt]?)$/],
  ["sum", "addend", /^([su]?m(add|sub)l?|fm(add|sub)|f?ml[as]|f?m(ad|sb)|[su]ml[as]l[2bt]?|(s|u|us)dot)$/],
  ["sum", "addend", /^([su](adalp|abal?[2bt]?|sra)|fn?madd231[sp][sd]|pdp(busd|wssd))$/],
  ["product", "any", /^([fi]?mul|mul[sp][sd]|pmull[wdq])$/],
  ["bitwise AND", "any", /^p?and$/],
  ["bitwise OR", "any", /^(orr|p?or)$/],
  ["bitwise XOR", "any", /^(eor|p?xor)$/],
  ["minimum", "any", /^([suf]min(nm)?|min[sp][sd]|pmin[su][bwdq])$/],
  ["maximum", "any", /^([suf]max(nm)?|max[sp][sd]|pmax[su][bwdq])$/],
];
const COMPARES = /^(f?cmpe?)$/;
const SELECTS_BY_ORDER = /^(f?csel .*, (lt|le|gt|ge|lo|ls|hi|hs|mi)$|cmov[abgl]e? )/;

export class Recurrences {
  private readonly uses: Map<Task, Dependency[]>;
  private readonly offPath: Op[];

  constructor(private readonly iteration: Iteration) {
    const dependencies = iteration.estimate.tasks.flatMap(({ inputs }) => inputs);
    this.uses = groupBy(dependencies, ({ from }) => from);
    const onPath = new Set(iteration.path);
    this.offPath = iteration.loop.ops().filter((op) => !onPath.has(op));
  }

  of(chain: Chain): Recurrence {
    const { links } = chain;
    if (links.some(({ to, register }) => !to.isWriteback && isAddressOf(to.effects, register)))
      return { kind: "chase" };
    const stored = links.find(({ register }) => register === undefined);
    if (stored) return { kind: "memory", store: stored.from.op, load: stored.to.op };
    const members = new Set(links.map(({ to }) => to));
    const users = [...members]
      .flatMap((task) => this.uses.get(task) ?? [])
      .filter(({ to }) => !members.has(to));
    if (users.length > 0 && links.every(stepsEvenly)) return { kind: "induction" };
    const name = chain.trips === 1 ? reductionName(links, members) : undefined;
    if (!name) return { kind: "other" };
    const usedBy = users.find((use) => !this.storesInOnePlace(use))?.to.op ?? this.offPathUser(links);
    if (usedBy) return { kind: "other", usedBy };
    const isFloat = links.some(
      ({ to }) => to.effects.operation.startsWith("float") || to.op.mnemonic === "fadda",
    );
    return { kind: "reduction", name, isFloat, storedBy: users.at(0)?.to.op };
  }

  private storesInOnePlace({ to, register }: Dependency): boolean {
    if (to.effects.operation !== "store" || isAddressOf(to.effects, register)) return false;
    return this.strides().get(to.op) === 0;
  }

  private offPathUser(links: Dependency[]): Op | undefined {
    const registers = [...new Set(links.flatMap(({ register }) => register ?? []))];
    return this.offPath.find((op) => registers.some((register) => mayRead(op, register)));
  }

  readonly strides = lazy(() => stridesAlong(this.iteration.path));
}

/** It adds a constant, or a register that the loop leaves alone. */
export function stepsEvenly({ to, register }: Dependency): boolean {
  const { effects, isWriteback, inputs, op } = to;
  const isCounting = effects.sum?.terms.some((term) => term.register === register && term.factor === 1);
  const isStep = isWriteback || isCounting === true || /^(inc|dec)[bhwd]?$|^addvl$/.test(op.mnemonic);
  return (
    isStep &&
    inputs.every(
      (input) => input.register === register || (input.from.inputs.length === 0 && !input.from.op.loads),
    )
  );
}

function reductionName(links: Dependency[], members: Set<Task>): string | undefined {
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
  members: Set<Task>,
): string | undefined {
  const { to, register } = link;
  if (picksExtreme(to, next?.to) || picksExtreme(previous?.to, to)) return "minimum or maximum";
  if (!register || to.inputs.filter(({ from }) => members.has(from)).length > 1) return undefined;
  const mnemonic = to.op.mnemonic.replace(/^v/, "");
  const [name, position] = REDUCERS.find(([, , pattern]) => pattern.test(mnemonic)) ?? [];
  return position && isRunningValue(to, register, position) ? name : undefined;
}

/** A compare of two registers, and a select between the same two. */
function picksExtreme(compare: Task | undefined, select: Task | undefined): boolean {
  if (!compare || !select || !COMPARES.test(compare.op.mnemonic) || !SELECTS_BY_ORDER.test(select.op.text))
    return false;
  const { reads, accesses } = compare.effects;
  const producerFor = ({ inputs }: Task, name: Register): Task | undefined =>
    inputs.find(({ register }) => register === name)?.from;
  const isSame = (name: Register): boolean =>
    select.effects.reads.includes(name) && producerFor(compare, name) === producerFor(select, name);
  return reads.length === 2 && accesses.length === 0 && reads.every(isSame);
}

function isRunningValue({ op, effects }: Task, register: Register, position: Position): boolean {
  if (position === "addend") return addendOf(op.mnemonic, effects) === register;
  if (op.mnemonic === "lea")
    return effects.sum?.terms.find((term) => term.register === register)?.factor === 1;
  const isTwoAddress = op.code.architecture === "x86-64" && effects.operands.length < 3;
  const sources = effects.operands
    .slice(isTwoAddress ? 0 : 1)
    .filter((operand) => operand.kind !== "register" || !operand.register.startsWith("p"));
  const own = sources.filter((operand) => operand.kind === "register" && operand.register === register);
  if (own.length !== 1 || (own[0].kind === "register" && own[0].modifier)) return false;
  return position === "any" || sources[0] === own[0];
}
