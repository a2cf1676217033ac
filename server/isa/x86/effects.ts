// What an x86-64 instruction reads and writes, from its text and the tables beside this file.

import { lazy, memoized } from "../../base/collections";
import type { Access, Effects, Operand, Operation, Register } from "../effects";
import type { Instruction } from "../instruction";
import { expand } from "../mnemonics";
import { isGeneral } from "../registers";
import type { Form, TableEntry } from "./form";
import { GENERAL_TABLE, STRING_TABLE, wideningForm } from "./generalForms";
import { conditionOf, extensionOf, opcodeOf } from "./opcodes";
import { type Operands, parseOperands, widthOf, type X86Memory, type X86Operand } from "./operands";
import { valueOf } from "./values";
import { laneBitsOf, MASK_TABLE, vectorTable } from "./vectorForms";

const byMnemonic = (entries: TableEntry[]): Map<string, Form> =>
  new Map(
    entries.flatMap(([mnemonics, form]) => expand(mnemonics).map((mnemonic) => [mnemonic, form] as const)),
  );
const scalarForms = lazy(() => byMnemonic([...GENERAL_TABLE, ...MASK_TABLE]));
const vectorForms = lazy(() => byMnemonic(vectorTable()));
const formInTables = memoized((mnemonic): Form | undefined => {
  const scalar = scalarForms().get(mnemonic);
  const vector = scalar ? undefined : vectorForms().get(mnemonic);
  return vector ? { ...vector, laneBits: laneBitsOf(mnemonic) } : scalar;
});
const stringForms = lazy(() => byMnemonic(STRING_TABLE));

const WIDENING = new Set(["mul", "imul", "div", "idiv"]);
/** The width of what has no operand to tell it, where that is not 64 bits. */
const IMPLIED_BITS: Record<string, number | undefined> = { cbw: 16, cwd: 16, cwde: 32, cdq: 32 };

export function effectsOf(instruction: Instruction): Effects | undefined {
  const prefixes = instruction.mnemonic.split(" ");
  const mnemonic = prefixes.pop() ?? "";
  const operands = parseOperands(instruction);
  // Segment, control and debug registers have no name among ours. Braces hold a rounding mode.
  if (operands.list.some(({ kind, text }) => kind === "other" && !text.startsWith("{"))) return undefined;

  const namesVector = operands.list.some(({ text }) => text.startsWith("xmm") && !text.startsWith("xmmword"));
  const stringForm = namesVector ? undefined : stringForms().get(mnemonic);
  if (stringForm)
    return stringEffects(
      stringForm,
      operands,
      prefixes.some((prefix) => prefix.startsWith("rep")),
    );

  const form = formOf(mnemonic, operands.list);
  if (!form) return undefined;
  const effects = applyForm(form, operands);
  effects.bits = IMPLIED_BITS[mnemonic] ?? effects.bits;
  if (prefixes.includes("lock") || (mnemonic === "xchg" && effects.accesses.length > 0)) makeAtomic(effects);
  effects.opcode = opcodeOf(mnemonic);
  effects.condition = conditionOf(mnemonic);
  effects.extension = extensionOf(mnemonic, operands.list);
  const { constant, sum } = valueOf(mnemonic, operands.list);
  if (constant !== undefined) effects.constant = constant;
  if (sum) effects.sum = sum;
  return effects;
}

/** The table's form, adjusted for the few mnemonics whose operands change what they do. */
function formOf(mnemonic: string, operands: X86Operand[]): Form | undefined {
  const [first, second] = operands;
  if (operands.length === 1 && WIDENING.has(mnemonic)) return wideningForm(mnemonic, widthOf(first));
  const form = formInTables(mnemonic);
  if (!form) return undefined;
  if (mnemonic === "imul" && operands.length === 3) return { ...form, first: "write" };
  if (form.first === "merge" && form.copies && second.kind === "memory") return { ...form, first: "write" };
  if (form.first === "mergeSecond" && first.kind === "memory") return { ...form, copies: true };
  if (form.first === "merge" && first.kind === "memory") return { ...form, first: "write", copies: true };
  if (mnemonic === "xchg" && first.text === "ax" && second.text === "ax") return formInTables("nop");
  return form;
}

function applyForm(form: Form, { list, mask, isZeroing }: Operands): Effects {
  const uses = new Uses();
  if (form.first !== "ignore")
    list.forEach((operand, position) => useOperand(uses, form, list, operand, position));
  if (mask) useMask(uses, list[0], mask, !isZeroing && !form.blends);
  if (form.operation === "gather" || form.operation === "scatter")
    uses.writes.add(mask ?? registerOf(list[2]));
  for (const register of form.reads ?? []) uses.sources.add(register);
  for (const register of form.writes ?? []) uses.writes.add(register);
  for (const register of form.merges ?? []) uses.kept.add(register);
  if (form.access) uses.accesses.push({ ...form.access });

  const merges = [...uses.kept].filter((register) => !uses.sources.has(register));
  const operands = list.map((operand) => withLanes(operand, form.laneBits));
  const effects: Effects = {
    operation: operationOf(form, list),
    opcode: "other",
    condition: undefined,
    extension: undefined,
    operands,
    sources: operands.filter((_, position) => ["read", "update"].includes(roleAt(form, list, position))),
    reads: [...uses.sources, ...merges],
    writes: [...uses.writes],
    merges,
    accesses: uses.accesses,
    bits: dataWidth(list),
  };
  if (form.laneBits) effects.laneBits = form.laneBits;
  return effects;
}

class Uses {
  readonly sources = new Set<Register>();
  readonly kept = new Set<Register>();
  readonly writes = new Set<Register>();
  readonly accesses: Access[] = [];
}

function useOperand(uses: Uses, form: Form, list: X86Operand[], operand: X86Operand, position: number): void {
  const role = roleAt(form, list, position);
  if (operand.kind === "memory") return useMemory(uses, form, operand, role);
  if (operand.kind !== "register") return;
  const { register, bits } = operand;
  if (role === "keep" || role === "merge") uses.kept.add(register);
  if ((role === "read" || role === "update") && !isIdiom(form, list)) uses.sources.add(register);
  if (role === "read" || role === "keep") return;
  uses.writes.add(register);
  if (bits < 32) uses.kept.add(register);
}

/** "keep" is a source that only fills the lanes which the instruction does not compute. */
type OperandRole = "read" | "write" | "update" | "merge" | "keep";

function roleAt({ first }: Form, list: X86Operand[], position: number): OperandRole {
  if (first === "exchange") return "update";
  if (first === "writeTwo") return position < 2 ? "write" : "read";
  if (first === "mergeSecond")
    return (["write", list.length > 2 ? "keep" : "read"] as const)[position] ?? "read";
  return position === 0 && first !== "ignore" ? first : "read";
}

function isIdiom(form: Form, list: X86Operand[]): boolean {
  return form.isIdiom === true && list[list.length - 1].text === list[list.length - 2].text;
}

function useMemory(uses: Uses, form: Form, { address, bytes }: X86Memory, role: OperandRole): void {
  if (address.base && isGeneral(address.base)) uses.sources.add(address.base);
  if (address.index) uses.sources.add(address.index);
  if (form.addressOnly && form.operation !== "prefetch") return;
  const access: Access = {
    loads: role !== "write" && !form.addressOnly,
    stores: role !== "read",
    ...address,
  };
  if (bytes && !form.isUnsized) access.bytes = form.bytes ?? bytes;
  uses.accesses.push(access);
}

function useMask(uses: Uses, target: X86Operand, mask: Register, keepsLanes: boolean): void {
  uses.sources.add(mask);
  // A compare clears the bits that its mask leaves out.
  if (target.kind === "register" && target.register.startsWith("v") && keepsLanes)
    uses.sources.add(target.register);
  for (const access of uses.accesses) delete access.bytes;
}

function operationOf({ operation, first, copies }: Form, list: X86Operand[]): Operation {
  if (!copies) return operation;
  const position = list.findIndex(({ kind }) => kind === "memory");
  if (position >= 0) return position === 0 && first !== "read" ? "store" : "load";
  const [to, from] = list.map(fileOf);
  return to && from && to !== from ? "transfer" : operation;
}

function fileOf(operand: X86Operand): string | undefined {
  return operand.kind === "register" ? operand.register[0] : undefined;
}

function registerOf(operand: X86Operand): Register {
  return operand.kind === "register" ? operand.register : operand.text;
}

function dataWidth(list: X86Operand[]): number {
  const widest = (kind: string): number => Math.max(0, ...list.filter((it) => it.kind === kind).map(widthOf));
  return widest("register") || widest("memory") || 64;
}

function withLanes(operand: X86Operand, laneBits: number | undefined): Operand {
  return operand.kind === "register" && laneBits && !isGeneral(operand.register)
    ? { ...operand, laneBits }
    : operand;
}

function makeAtomic(effects: Effects): void {
  effects.operation = "atomic";
  for (const access of effects.accesses) access.isOrdered = true;
}

/** Steps assume that the direction flag is clear, as the calling convention has it. */
function stringEffects(form: Form, operands: Operands, repeats: boolean): Effects {
  const pointers = operands.list.flatMap((operand) =>
    operand.kind === "memory" ? [operand.address.index ?? operand.address.base ?? []].flat() : [],
  );
  const counter = repeats ? ["rcx"] : [];
  const effects = applyForm(
    { ...form, reads: counter, writes: [...(form.writes ?? []), ...pointers, ...counter] },
    operands,
  );
  if (repeats) effects.operation = "string";
  for (const access of effects.accesses) {
    if (repeats) delete access.bytes;
    else access.step = access.bytes;
  }
  return effects;
}
