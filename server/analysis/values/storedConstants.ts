// Finds a constant that may have come through memory: from a literal pool, a push, or a local of unoptimised code.

import { type Access, isPlainMove, type Register } from "../../isa/effects";
import type { Code, Op } from "../code";
import { type BuiltConstant, constantIn } from "./constants";
import { mayWrite, onlyProducer } from "./defUse";
import { FRAME_REGISTERS, isFrameRegister } from "./frame";

/** A literal this near to the function is in the code, and not a variable. */
const POOL_REACH = 256;
/** How many instructions back to look for the store that set a local. */
const LOCAL_REACH = 200;

/** The value of the last operand of `op`. */
export function lastOperandOf(op: Op): BuiltConstant | undefined {
  const operand = op.effects?.operands.at(-1);
  if (operand?.kind !== "register") return loadedBy(op);
  return constantIn(op, operand.register) ?? loadedInto(op, operand.register);
}

function loadedInto(op: Op, register: Register): BuiltConstant | undefined {
  const load = onlyProducer(op, register);
  if (load?.effects?.writes[0] !== register || load.effects.merges.length > 0) return undefined;
  const constant = load.opcode === "pop" ? pushedBefore(load) : isPlainMove(load.effects) && loadedBy(load);
  return constant ? { ...constant, ops: [...constant.ops, load] } : undefined;
}

/** `push 10` and `pop rcx` are the shortest way to a small constant. */
function pushedBefore({ previous: [push, other] }: Op): BuiltConstant | undefined {
  const operand = push?.opcode === "push" && !other ? push.effects?.operands[0] : undefined;
  return operand?.kind === "immediate" ? { value: operand.value, ops: [push] } : undefined;
}

function loadedBy(load: Op): BuiltConstant | undefined {
  const [access] = load.effects?.accesses ?? [];
  if (!access?.bytes || access.index) return undefined;
  return access.base ? inLocal(load, access) : inPool(load.code, access);
}

/** `ldr w1, =1000` loads from a pool in the code, which cannot change. */
function inPool({ image, ops }: Code, { offset, bytes = 0 }: Access): BuiltConstant | undefined {
  const data = image.read(offset, bytes);
  const isNear = offset >= ops[0].address - POOL_REACH && offset <= ops[ops.length - 1].address + POOL_REACH;
  if (!isNear || data.length < bytes) return undefined;
  return { value: BigInt(`0x${Buffer.from(data).reverse().toString("hex")}`), ops: [] };
}

/** Unoptimised code keeps a local on the stack. */
function inLocal(load: Op, slot: Access): BuiltConstant | undefined {
  const { offset, bytes = 0 } = slot;
  const store =
    isFrameRegister(load, slot.base) && load.code.isFrameHidden() ? onlyStoreTo(slot, load) : undefined;
  const [stored] = store?.effects?.accesses ?? [];
  if (!store || stored.offset !== offset || stored.bytes !== bytes || store.opcode !== "move")
    return undefined;
  const operand = store.effects?.operands.find(({ kind }) => kind !== "memory");
  if (operand?.kind === "immediate") return { value: BigInt.asUintN(bytes * 8, operand.value), ops: [store] };
  const constant = operand?.kind === "register" ? constantIn(store, operand.register) : undefined;
  return constant && { value: BigInt.asUintN(bytes * 8, constant.value), ops: [...constant.ops, store] };
}

/** The one instruction that, on every path to `load`, last wrote any of a slot. */
function onlyStoreTo({ base = "", offset, bytes = 0 }: Access, load: Op): Op | undefined {
  // The stack pointer and the frame pointer may name one slot.
  const mayOverwrite = (access: Access): boolean =>
    access.base === base
      ? access.offset < offset + bytes && offset < access.offset + (access.bytes ?? Infinity)
      : FRAME_REGISTERS.includes(access.base ?? "");
  const stores = new Set<Op>();
  const reached = new Set([load]);
  for (const op of reached) {
    const isOpen = op.previous.length === 0 || (op.block.isEntry && op === op.block.first);
    if (isOpen || reached.size > LOCAL_REACH || op.previous.some((before) => mayWrite(before, base)))
      return undefined;
    for (const before of op.previous) {
      const accesses = before.transfer === "call" ? [] : (before.effects?.accesses ?? []);
      (accesses.some((access) => access.stores && mayOverwrite(access)) ? stores : reached).add(before);
    }
  }
  const [store, other] = stores;
  return !other && store?.effects?.accesses[0].base === base ? store : undefined;
}
