// A constant or an address that is built anew in each iteration, where it could be built once before the loop.

import type { Facts } from "../../../api/facts";
import { sumBy } from "../../../base/collections";
import type { Register } from "../../../isa/effects";
import { classOf, isGeneral } from "../../../isa/registers";
import { canReadAnother, continuesValue, SPARE_REGISTERS } from "../../../isa/rewrite/registers";
import type { Op } from "../../code";
import type { EstimatedLoop } from "../../diagnosis";
import type { Block } from "../../flow/blocks";
import { isInLoop, type Loop } from "../../flow/loops";
import { refOf } from "../../ref";
import { mayRead, mayWrite, onlyProducer } from "../../values/defUse";
import { consumersOf, livenessAfter } from "../../values/liveness";
import { setsLiveFlags, touches } from "../neighbours";
import { BUSY_CORE, type Hazard, type Rule } from "../rule";
import { isUsual } from "./bounds";

/** A fix must save at least this share of an iteration's instructions. */
const SAVED_SHARE = 0.05;
const MAX_LOOP_INSTRUCTIONS = 400;

export const loopInvariant: Rule<"loop-invariant"> = {
  id: "loop-invariant",
  family: "loop",
  place: 6,
  firesOn: "A constant or address that is rebuilt in each iteration",
  quietOn: "No free register; a call that may change it",
  bearsOn: BUSY_CORE,
  find: ({ loops }) => loops.flatMap(hazardsOf),
};

/** Instructions of one block that build a value in one register, and those that use it. */
interface Build {
  ops: Op[];
  register: Register;
  users: Op[];
  /** Code outside the function may read it there too. */
  escapes: boolean;
}

function hazardsOf(diagnosis: EstimatedLoop): Hazard<"loop-invariant">[] {
  const { loop, path } = diagnosis;
  const all = loop.ops();
  const isEntered = ({ isEntry, predecessors }: Block): boolean =>
    isEntry || predecessors.some(({ last }) => !isInLoop(last, loop));
  if (all.length > MAX_LOOP_INSTRUCTIONS || loop.blocks.filter(isEntered).length > 1) return [];
  // Beside a call, one instruction is not worth a register that must be saved.
  const least = path.some(({ callsOut }) => callsOut) ? 2 : 1;
  const taken = new Set<Register>();
  const hoists = path
    .flatMap((op) => buildFrom(op, all) ?? [])
    .filter(({ ops }) => ops.length >= least && isUsual(diagnosis, ops))
    .flatMap((build) => {
      const home = homeFor(build, loop, all, taken);
      if (home) taken.add(home);
      return home ? [{ build, home }] : [];
    });
  if (sumBy(hoists, ({ build }) => build.ops.length) < path.length * SAVED_SHARE) return [];
  return hoists.map(({ build, home }) => hazardOf(build, home, diagnosis));
}

function buildFrom(first: Op, all: Op[]): Build | undefined {
  const register = first.effects?.writes[0];
  const isFixed = (source: Register): boolean => !all.some((op) => mayWrite(op, source));
  if (!register || !startsValue(first) || !first.effects?.reads.every(isFixed)) return undefined;
  const ops = [first];
  for (let last = first; !setsLiveFlags(last);) {
    const { ops: users, beyond } = consumersOf(last, register);
    if (users.length === 0 || users.some((user) => onlyProducer(user, register) !== last)) return undefined;
    const [next] = users;
    const continues = users.length === 1 && next.block === first.block && continuesValue(next, register);
    if (!continues) return { ops, register, users, escapes: beyond !== "dead" };
    ops.push((last = next));
  }
  return undefined;
}

function startsValue({ effects }: Op): boolean {
  if (!effects || effects.accesses.length > 0) return false;
  // A zero or a copy costs next to nothing, and mostly starts a variable off.
  if (effects.constant !== undefined) return effects.constant !== 0n;
  if (effects.sum) return effects.operation !== "move";
  const isCopy = effects.operation === "move" && effects.reads.length > 0;
  return (
    (effects.opcode === "fill" || effects.opcode === "moveFloat") && !isCopy && !isGeneral(effects.writes[0])
  );
}

/** A register that can hold the value all through the loop: its own, or else a spare one. */
function homeFor(
  { ops, register, users, escapes }: Build,
  loop: Loop,
  all: Op[],
  taken: Set<Register>,
): Register | undefined {
  const keepsOwn = all.every((op) => ops.includes(op) || !mayWrite(op, register));
  if (keepsOwn && isDeadAt(loop.header.first, register)) return register;
  const { architecture } = loop.first.code;
  const canMove = (user: Op): boolean =>
    isInLoop(user, loop) && !user.callsOut && canReadAnother(architecture, user, register);
  if (escapes || !users.every(canMove)) return undefined;
  const isFree = (spare: Register): boolean =>
    !taken.has(spare) && !all.some((op) => touches(op, spare)) && isDeadAt(loop.header.first, spare);
  return SPARE_REGISTERS[architecture][classOf(register)]?.find(isFree);
}

function isDeadAt(op: Op, register: Register): boolean {
  if (mayRead(op, register)) return false;
  return op.effects?.writes.includes(register) === true || livenessAfter(op, register) === "dead";
}

function hazardOf(
  { ops, register, users }: Build,
  home: Register,
  { path, estimate }: EstimatedLoop,
): Hazard<"loop-invariant"> {
  const [first] = ops;
  const facts: Facts["loop-invariant"] = {
    builds: first.opcode === "address" ? "address" : first.effects?.reads.length === 0 ? "constant" : "value",
    instructions: ops.map(refOf),
    users: users.map(refOf),
    home,
    isMoved: home !== register,
    loopLength: path.length,
    isLatencyBound: estimate.bound === "latency",
  };
  return { at: first, related: ops, facts, gain: { instructions: ops.length } };
}
