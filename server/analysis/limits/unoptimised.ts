// Tells a function that was built with no optimisation by its code, since most compilers do not record their flags.
// Such code keeps every variable in its frame, and so has no use for the registers that survive a call.

import { isManaged } from "../../api/language";
import type { Register } from "../../isa/effects";
import type { Code, Op } from "../code";
import { producerInBlock } from "../values/defUse";
import { FRAME_REGISTERS } from "../values/frame";

const LEAST_FRAME_SHARE = 0.2;
/** An unoptimised function may still keep one result across a call. */
const MOST_PRESERVED = 2;
const PROLOGUE_LENGTH = 32;
const TELLING_LENGTH = 2000;

export function isUnoptimised(code: Code): boolean {
  // Its runtime says how far it has optimised it.
  if (isManaged(code.language)) return false;
  // Most optimised functions are told by the registers that they save first, which spares decoding the rest.
  const first = code.ops.slice(0, PROLOGUE_LENGTH).flatMap(({ effects }) => effects?.reads ?? []);
  if (preservesMany(code, new Set(first))) return false;
  // So is a very long function by its start.
  if (
    code.ops.length > TELLING_LENGTH &&
    code.ops.slice(0, TELLING_LENGTH).filter(usesSlot).length < (LEAST_FRAME_SHARE * TELLING_LENGTH) / 2
  )
    return false;
  if (preservesMany(code, code.usedRegisters() ?? [])) return false;
  const slots = code.ops.filter(usesSlot);
  return (
    code.language !== "assembly" &&
    slots.length >= LEAST_FRAME_SHARE * code.ops.length &&
    (slots.some(reloadsAtOnce) || code.loops.some((loop) => updatesSlots(loop.ops(), code))) &&
    code.loops.every((loop) => !carriesRegister(loop.header.ops))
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
    access?.step === undefined &&
    FRAME_REGISTERS.includes(access?.base ?? "")
  );
}

/** Whether it loads a slot that its own block stored, with no call between. An optimiser would use the register. */
function reloadsAtOnce(load: Op): boolean {
  const before = load.block.ops.filter(({ index }) => index < load.index);
  const sinceCall = before.slice(before.findLastIndex(({ callsOut }) => callsOut) + 1);
  return load.loads && sinceCall.some((op) => op.stores && usesSlot(op) && slotOf(op) === slotOf(load));
}

/**
 * Whether a loop with no call keeps a variable up to date in its frame, and a second one or an argument there too. One
 * alone may just be `volatile`.
 */
function updatesSlots(ops: Op[], code: Code): boolean {
  const slotsOf = (some: Op[]): string[] => some.filter(usesSlot).map(slotOf);
  const loaded = slotsOf(ops.filter(({ loads }) => loads));
  const reloaded = (stores: Op[]): string[] => slotsOf(stores).filter((slot) => loaded.includes(slot));
  const updated = reloaded(ops.filter(({ stores }) => stores));
  const homed = reloaded(code.blocks[0].ops.filter(storesArgument));
  return (
    updated.length > 0 && new Set([...updated, ...homed]).size > 1 && !ops.some(({ callsOut }) => callsOut)
  );
}

function storesArgument(op: Op): boolean {
  const isArgument = (register: Register): boolean =>
    op.code.convention.arguments.includes(register) && !producerInBlock(op, register);
  return op.stores && op.effects?.reads.some(isArgument) === true;
}

function slotOf({ effects }: Op): string {
  return `${effects?.accesses[0].base} ${effects?.accesses[0].offset}`;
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
