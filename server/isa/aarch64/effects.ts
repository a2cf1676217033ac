// What an AArch64 instruction reads and writes: its form from the tables, applied to its operands.

import { lazy, sumBy } from "../../base/collections";
import {
  type Access,
  type Effects,
  isRegister,
  type Operand,
  type Operation,
  type Register,
  type RegisterOperand,
} from "../effects";
import type { Spelling } from "../instruction";
import { isGeneral, isVector } from "../registers";
import { addressAmong, isScattered, registersOf } from "./addressing";
import { valueOf } from "./arithmetic";
import { type Form, indexForms, type MemoryForm, type Role } from "./form";
import { GENERAL_TABLE, SPECIAL_CASES } from "./generalTable";
import { MEMORY_TABLE } from "./memoryTable";
import { conditionOf, extensionOf, isCondition, opcodeOf } from "./opcodes";
import { parseOperands, ZERO_REGISTER } from "./operands";
import { VECTOR_TABLE } from "./vectorTable";

const forms = lazy(() => indexForms([...GENERAL_TABLE, ...VECTOR_TABLE, ...MEMORY_TABLE, ...SPECIAL_CASES]));

/** SME's tiles, which share mnemonics with SVE. */
const MATRIX = /\bza(\d|\[|$)/;
const ZEROES_BLOCK = /^g?zva$/;
const GENERAL_BITS = 64;

/** The registers that take the form's role, and the memory that is touched. */
interface Targets {
  results: RegisterOperand[];
  accesses: Access[];
}

export function effectsOf({ mnemonic, operands: text }: Spelling): Effects | undefined {
  if (MATRIX.test(text)) return undefined;
  const operands = parseOperands(text);
  const form = formOf(mnemonic, operands);
  const targets = form && targetsOf(mnemonic, form, operands);
  if (!form || !targets) return undefined;
  const registers = dataRegistersOf(operands);
  const laneBits = registers.find((operand) => operand.laneBits)?.laneBits;
  const role = roleOf(mnemonic, form, operands);
  const { reads, writes, merges } = dataflowOf(form, role, operands, targets);
  const effects: Effects = {
    operation: operationOf(form, registers, targets.accesses),
    opcode: opcodeOf(mnemonic),
    condition: conditionOf(mnemonic, operands),
    extension: extensionOf(mnemonic, operands),
    operands,
    sources: sourcesOf(mnemonic, role === "update" ? [] : targets.results, operands),
    reads,
    writes,
    merges,
    accesses: targets.accesses,
    bits: widthOf(registers),
  };
  if (laneBits) effects.laneBits = laneBits;
  return Object.assign(effects, valueOf(mnemonic, operands));
}

/** SVE's `divr` and `subr` take their sources the other way round. */
function sourcesOf(mnemonic: string, results: Operand[], operands: Operand[]): Operand[] {
  const isSource = (operand: Operand): boolean =>
    isRegister(operand)
      ? !/\/[mz]$/.test(operand.text) && !results.includes(operand)
      : !isCondition(operand.text);
  const sources = operands.filter(isSource);
  return /(div|sub)r$/.test(mnemonic) ? sources.reverse() : sources;
}

/** A register after an address is no part of the data. */
function dataRegistersOf(operands: Operand[]): RegisterOperand[] {
  const brackets = operands.findIndex(({ kind }) => kind === "memory");
  return (brackets < 0 ? operands : operands.slice(0, brackets)).filter(isRegister);
}

function formOf(mnemonic: string, operands: Operand[]): Form | undefined {
  const special = (operand?: Operand): Form | undefined => forms().get(`${mnemonic}:${operand?.text ?? ""}`);
  return special(operands[0]) ?? special(operands.at(-1)) ?? forms().get(mnemonic);
}

function roleOf(mnemonic: string, { role, memory }: Form, operands: Operand[]): Role {
  const [first, second] = operands;
  if (role !== "write" || !isRegister(first)) return role;
  if (first.lane !== undefined || (!memory && isRegister(second) && second.isMerging)) return "merge";
  const changesBits = (mnemonic === "orr" || mnemonic === "bic") && second?.kind === "immediate";
  return changesBits ? "update" : role;
}

function targetsOf(mnemonic: string, form: Form, operands: Operand[]): Targets | undefined {
  if (form.memory) return memoryTargets(form, form.memory, operands);
  if (form.operation === "string") return blockTargets(operands);
  const [first, second] = operands;
  if (mnemonic === "dc" && ZEROES_BLOCK.test(first.text) && isRegister(second)) {
    const base = second.register === ZERO_REGISTER ? undefined : second.register;
    return {
      results: [],
      accesses: [{ loads: false, stores: true, base, scale: 1, offset: 0, isInexact: true }],
    };
  }
  return { results: form.role !== "read" && isRegister(first) ? [first] : [], accesses: [] };
}

function memoryTargets(
  { role, operation }: Form,
  memory: MemoryForm,
  operands: Operand[],
): Targets | undefined {
  const address = addressAmong(operands);
  if (!address) return undefined;
  const data = dataRegistersOf(operands).filter(
    ({ register }, position) => position === 0 || !register.startsWith("p"),
  );
  const results = role === "read" ? [] : resultsAmong(data, memory);
  // An exclusive store's result is a status, and an atomic's is as wide as its other operands.
  const moved = operation === "load" ? data : data.filter((operand) => !results.includes(operand));
  const { loads, stores, isOrdered } = memory;
  const bytes = bytesOf(moved, memory);
  return {
    results,
    accesses: [{ loads, stores, ...(bytes && { bytes }), ...address, ...(isOrdered && { isOrdered }) }],
  };
}

function resultsAmong(data: RegisterOperand[], { results }: MemoryForm): RegisterOperand[] {
  if (results === "first") return data.slice(0, 1);
  if (results === "firstHalf") return data.slice(0, data.length / 2);
  return results === "last" ? data.slice(-1) : data;
}

function bytesOf(moved: RegisterOperand[], { bytes }: MemoryForm): number | undefined {
  if (bytes === "open" || moved.some(({ text }) => /^[zp]/.test(text))) return undefined;
  if (typeof bytes === "number") return bytes * moved.length;
  return sumBy(moved, ({ bits, laneBits = bits }) => (bytes === "lane" ? laneBits : bits) / 8);
}

/** A copy or fill names its destination, then any source, and updates the count that has a `!`. */
function blockTargets(operands: Operand[]): Targets {
  const addresses = operands.filter((operand) => operand.kind === "memory");
  const counts = operands.filter(isRegister).filter(({ text }) => text.endsWith("!"));
  return {
    results: [...addresses.flatMap(registersOf), ...counts],
    accesses: addresses.map((memory, position) => {
      const base = memory.base?.register;
      return { loads: position > 0, stores: position === 0, base, scale: 1, offset: 0, isInexact: true };
    }),
  };
}

function dataflowOf(
  form: Form,
  role: Role,
  operands: Operand[],
  { results, accesses }: Targets,
): Pick<Effects, "reads" | "writes" | "merges"> {
  const named = operands.flatMap((operand) => (operand.kind === "memory" ? registersOf(operand) : operand));
  const sources = named.filter(isRegister).filter((operand) => !results.includes(operand));
  const written = results.map(({ register }) => register);
  const needed = [...sources.map(({ register }) => register), ...(form.reads ?? [])];
  const stepped = accesses.flatMap(({ base, step }) => (base && step !== undefined ? base : []));
  return {
    reads: distinct(role === "write" ? needed : [...needed, ...written]),
    writes: distinct([...written, ...stepped, ...(form.writes ?? [])]),
    merges: role === "merge" ? distinct(written.filter((register) => !needed.includes(register))) : [],
  };
}

function distinct(registers: Register[]): Register[] {
  return registers.filter(
    (register, position) => register !== ZERO_REGISTER && registers.indexOf(register) === position,
  );
}

function widthOf(registers: RegisterOperand[]): number {
  return registers.length === 0 ? GENERAL_BITS : Math.max(...registers.map(({ bits }) => bits));
}

/** One mnemonic often serves several register files, with different hardware for each. */
function operationOf({ operation }: Form, registers: RegisterOperand[], [access]: Access[]): Operation {
  if (access && isScattered(access) && operation !== "prefetch") return access.loads ? "gather" : "scatter";
  if (access || registers.length === 0) return operation;
  if (registers[0].register.startsWith("p")) return operation === "floatOther" ? operation : "predicate";
  if (!registers.some(({ register }) => isVector(register))) return operation;
  if (operation === "integer") return "vectorInteger";
  if (operation === "multiply") return "vectorMultiply";
  if (operation !== "move" && operation !== "shuffle") return operation;
  if (registers.some(({ register }) => isGeneral(register))) return "transfer";
  const [result, source] = registers;
  const broadcasts = result.text.startsWith("z") && /^[bhsdq]/.test(registers.at(-1)?.text ?? "");
  if (broadcasts || registers.some(({ lane }) => lane !== undefined)) return "shuffle";
  return operation === "move" && source?.register.startsWith("p") ? "vectorInteger" : operation;
}
