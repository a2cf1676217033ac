// Tells a function that was built with no optimisation by its code, since most compilers do not record their flags.
// Such code keeps every variable in its frame, and so has no use for the registers that survive a call.

import { isManaged } from "../../api/language";
import type { Register } from "../../isa/effects";
import { classOf } from "../../isa/registers";
import type { Code, Op } from "../code";
import { producerInBlock } from "../values/defUse";
import { FRAME_REGISTERS } from "../values/frame";

/** Of its instructions, this part must use the frame, and this part must load from it for no need. */
const LEAST_SHARES = { slots: 0.15, reloads: 0.05 };
/** An unoptimised function may still keep one result across a call. */
const MOST_PRESERVED = 2;
const MANY_RELOADS = 32;
const PROLOGUE_LENGTH = 32;
const TELLING_LENGTH = 2000;
/** A slot's last use is looked for among this many instructions. */
const MAX_DISTANCE = 32;

export function isUnoptimised(code: Code): boolean {
  // Its runtime says how far it has optimised it.
  if (isManaged(code.language)) return false;
  // Most optimised functions are told by the registers that they save first, which spares decoding the rest.
  const first = code.ops.slice(0, PROLOGUE_LENGTH).flatMap(({ effects }) => effects?.reads ?? []);
  if (preservesMany(code, new Set(first))) return false;
  // So is a very long function by its start.
  const start = code.ops.slice(0, TELLING_LENGTH);
  if (start.filter(usesSlot).length < LEAST_SHARES.slots * start.length) return false;
  if (code.language === "assembly" || preservesMany(code, code.usedRegisters() ?? [])) return false;
  return (
    (reloadsOften(start, code) || code.loops.some((loop) => updatesSlots(loop.ops(), code))) &&
    code.loops.every((loop) => !carriesRegister(loop.header.ops))
  );
}

/** In a function with a loop, one slot alone may just be `volatile`, unless it is read again and again. */
function reloadsOften(ops: Op[], { loops }: Code): boolean {
  const reloads = ops.filter(isNeedlessReload);
  const slots = new Set(reloads.map(slotOf));
  return (
    reloads.length >= LEAST_SHARES.reloads * ops.length &&
    (slots.size > 1 || loops.length === 0 || reloads.length >= MANY_RELOADS)
  );
}

function preservesMany({ convention }: Code, used: Iterable<Register>): boolean {
  const isKept = (register: Register): boolean =>
    convention.preserved.includes(register) && !FRAME_REGISTERS.includes(register);
  return [...used].filter(isKept).length > MOST_PRESERVED;
}

function usesSlot({ effects, transfer, opcode }: Op): boolean {
  const access = effects?.accesses.at(0);
  return (
    !transfer &&
    opcode !== "movePair" &&
    access !== undefined &&
    access.step === undefined &&
    !access.index &&
    FRAME_REGISTERS.includes(access.base ?? "")
  );
}

/**
 * Whether it loads a slot that was just stored or loaded, with no call between. An optimiser would use a register. It may
 * well run out of vector registers, though, so of those only an argument counts.
 */
function isNeedlessReload(load: Op): boolean {
  if (!load.loads || !usesSlot(load)) return false;
  const earlier = new Set(load.previous);
  for (const op of earlier) {
    if (op.callsOut || earlier.size > MAX_DISTANCE) continue;
    if (op !== load && usesSlot(op) && slotOf(op) === slotOf(load))
      return (isGeneral(op) && isGeneral(load)) || (op.block.isEntry && storesArgument(op));
    op.previous.forEach((each) => earlier.add(each));
  }
  return false;
}

/**
 * Whether a loop keeps a variable up to date in its frame, and a second one or an argument there too. One alone may just
 * be `volatile`. What has no register that survives a call must be there anyway: floats, and in Go everything.
 */
function updatesSlots(ops: Op[], code: Code): boolean {
  const makesCall = ops.some(({ callsOut }) => callsOut);
  const mustSpill = (op: Op): boolean => makesCall && (code.language === "go" || !isGeneral(op));
  const slotsOf = (some: Op[]): string[] => some.filter((op) => usesSlot(op) && !mustSpill(op)).map(slotOf);
  const loaded = slotsOf(ops.filter(({ loads }) => loads));
  const reloaded = (stores: Op[]): string[] => slotsOf(stores).filter((slot) => loaded.includes(slot));
  const updated = reloaded(ops.filter(({ stores }) => stores));
  const homed = reloaded(code.blocks[0].ops.filter(storesArgument));
  return updated.length > 0 && new Set([...updated, ...homed]).size > 1;
}

function storesArgument(op: Op): boolean {
  const isArgument = (register: Register): boolean =>
    op.code.convention.arguments.includes(register) && !producerInBlock(op, register);
  return op.stores && op.effects?.reads.some(isArgument) === true;
}

function isGeneral({ effects }: Op): boolean {
  const registers = [...(effects?.reads ?? []), ...(effects?.writes ?? [])];
  return registers.every((register) => ["general", "flags"].includes(classOf(register)));
}

function slotOf({ effects }: Op): string {
  const { base, offset, bytes } = effects?.accesses[0] ?? {};
  return `${base} ${offset} ${bytes}`;
}

/** Whether a block reads a register, other than the frame's, before it writes it. */
function carriesRegister(ops: Op[]): boolean {
  const written = new Set(FRAME_REGISTERS);
  for (const { effects, callsOut } of ops) {
    if (callsOut) return false;
    if (effects?.reads.some((register) => !written.has(register) && !effects.merges.includes(register)))
      return true;
    effects?.writes.forEach((register) => written.add(register));
  }
  return false;
}
