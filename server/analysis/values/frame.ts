// Tells which registers point into a function's own stack frame.

import type { Register } from "../../isa/effects";
import type { Op } from "../code";
import { onlyProducer } from "./defUse";

/** The stack pointers and frame pointers of both architectures. */
export const FRAME_REGISTERS = ["sp", "x29", "rsp", "rbp"];

/** Code without a frame pointer uses that register like any other. */
export function isFrameRegister(op: Op, register: Register = ""): boolean {
  const { stackPointer } = op.code.set;
  if (register === stackPointer) return true;
  const producer = FRAME_REGISTERS.includes(register) ? onlyProducer(op, register) : undefined;
  return producer?.effects?.sum?.terms[0]?.register === stackPointer;
}

/** Whether it may make a pointer into the frame, or index into it. */
export function exposesFrame({ effects }: Op): boolean {
  if (!effects) return true;
  const isFrame = (register?: Register): boolean => FRAME_REGISTERS.includes(register ?? "");
  if (effects.accesses.length > 0) return effects.accesses.some(({ base, index }) => isFrame(base) && index);
  return effects.reads.some(isFrame) && effects.writes.length > 0 && !isFrame(effects.writes[0]);
}
