// A divide or a modulo by a register that holds a constant.

import { isRegister, type Opcode, type Register, type RegisterOperand } from "../../isa/effects";
import { armDivision, armMask } from "../../isa/rewrite/division/aarch64";
import { type Division, planOf } from "../../isa/rewrite/division/plan";
import { x86Division } from "../../isa/rewrite/division/x86";
import { spellNumber } from "../../isa/rewrite/spell";
import type { Op } from "../code";
import { refOf } from "../ref";
import { constantIn } from "../values/constants";
import { isUnchangedBetween, onlyProducer } from "../values/defUse";
import { consumersOf, livenessAfter } from "../values/liveness";
import { lastOperandOf } from "../values/storedConstants";
import type { Hazard, Replacement, Rule } from "./rule";
import { scratchAt } from "./scratch";

/** What to do about one divide, and the instructions that take a remainder from it. */
type Remedy = Replacement & { isModulo: boolean; related: Op[] };

export const constantDivision: Rule<"constant-division"> = {
  id: "constant-division",
  family: "job",
  place: 4,
  firesOn: "A divide or modulo by a constant. It gives the multiply and shift, or the mask",
  quietOn: "A 128-bit dividend",
  bearsOn: ["divider", "chain", "unknown"],
  find: ({ ops }) =>
    ops.flatMap((op) => (op.effects?.operation === "divide" && !op.effects.laneBits && hazardAt(op)) || []),
};

function hazardAt(op: Op): Hazard<"constant-division"> | undefined {
  const bits = op.effects?.bits;
  const constant = bits === 32 || bits === 64 ? lastOperandOf(op) : undefined;
  if (!bits || !constant) return undefined;
  const isSigned = op.opcode === "divideSigned";
  const divisor = isSigned ? BigInt.asIntN(bits, constant.value) : BigInt.asUintN(bits, constant.value);
  if (divisor === 0n) return undefined;
  const division = { divisor, bits, isSigned };
  const remedy = op.code.architecture === "aarch64" ? armRemedy(op, division) : x86Remedy(op, division);
  if (!remedy) return undefined;
  const { isModulo, related, rewrite, unlessReturned } = remedy;
  const origin = constant.ops.at(-1);
  const { multiplier, shift } = planOf(division);
  return {
    at: op,
    related: [...constant.ops, ...related],
    touches: [op, ...related],
    facts: {
      divisor: String(divisor),
      origin: origin && refOf(origin),
      isSigned,
      isModulo,
      isInLoop: op.block.loop !== undefined,
      multiplier: multiplier === undefined ? undefined : spellNumber(multiplier),
      shift: multiplier === undefined ? shift : bits + shift,
    },
    rewrite,
    unlessReturned,
  };
}

function armRemedy(op: Op, division: Division): Remedy | undefined {
  const [quotient, dividend, divisor] = (op.effects?.operands ?? [])
    .filter(isRegister)
    .map(({ register }) => register);
  if (quotient === "xzr" || dividend === "xzr") return undefined;
  const related = remainderOf(op, quotient, dividend, divisor);
  const isModulo = related.length > 0;
  const { multiplier, addsDividend } = planOf(division);
  const isShift = multiplier === undefined && !division.isSigned;
  const mask = isShift && isModulo ? maskFor(op, related, division) : undefined;
  if (mask) return { isModulo, related, ...mask };
  const isQuotientSpare = isShift || (quotient !== dividend && (division.isSigned || !addsDividend));
  const [scratch] = isQuotientSpare ? [quotient] : scratchAt(op, "general");
  const rewrite = scratch
    ? { replaces: [op], code: armDivision(division, { quotient, dividend, scratch }) }
    : undefined;
  return { isModulo, related, rewrite };
}

/** The `msub`, or the `mul` and `sub`, that turn a quotient into a remainder. */
function remainderOf(op: Op, quotient: Register, dividend: Register, divisor: Register): Op[] {
  const sources = ({ effects }: Op): Register[] =>
    (effects?.operands.slice(1) ?? []).map((operand) =>
      isRegister(operand) && !operand.modifier ? operand.register : "",
    );
  const isLike = (other: Op, opcode: Opcode): boolean =>
    other.opcode === opcode && other.effects?.bits === op.effects?.bits;
  const usersOf = (from: Op, register: Register): Op[] =>
    consumersOf(from, register).ops.filter((user) => onlyProducer(user, register) === from);
  const isKept = (to: Op, register: Register): boolean =>
    register !== quotient && isUnchangedBetween(op, to, register);
  // Unoptimised code builds the constant afresh for the multiply.
  const isDivisor = (user: Op, register: Register): boolean => {
    if (register === divisor && isKept(user, divisor)) return true;
    const value = constantIn(user, register)?.value;
    return value !== undefined && value === constantIn(op, divisor)?.value;
  };
  for (const user of usersOf(op, quotient)) {
    const [left, right, minuend] = sources(user);
    if (!isDivisor(user, left === quotient ? right : left) || (left !== quotient && right !== quotient))
      continue;
    if (isLike(user, "multiplySubtract") && minuend === dividend && isKept(user, dividend)) return [user];
    const [product] = user.effects?.writes ?? [];
    const subtract = (isLike(user, "multiply") ? usersOf(user, product) : []).find(
      (other) => isLike(other, "subtract") && sources(other).join() === `${dividend},${product}`,
    );
    if (subtract && isKept(subtract, dividend)) return [user, subtract];
  }
  return [];
}

/** Where only the remainder is wanted, one `and` does it all. */
function maskFor(op: Op, [user]: Op[], { divisor }: Division): Replacement | undefined {
  const [quotient, dividend] = op.effects?.operands as RegisterOperand[];
  const liveness = livenessAfter(op, quotient.register, [user]);
  if (user.opcode !== "multiplySubtract" || liveness === "live" || divisor === 1n) return undefined;
  const code = armMask(user, dividend, divisor);
  return {
    rewrite: { replaces: [op, user], code },
    unlessReturned: liveness === "maybeResult" ? [quotient.register] : [],
  };
}

function x86Remedy(op: Op, division: Division): Remedy | undefined {
  if (!isSingleWidth(op, division)) return undefined;
  const { ops: users, beyond } = consumersOf(op, "rdx");
  const wantsRemainder = users.length > 0 || beyond === "live";
  const divisor = op.effects?.operands[0];
  const own =
    isRegister(divisor) && !op.effects?.writes.includes(divisor.register) ? divisor.register : undefined;
  const [scratch] = own && livenessAfter(op, own) === "dead" ? [own] : scratchAt(op, "general");
  const code = x86Division(division, wantsRemainder, scratch);
  return {
    isModulo: users.some(({ effects }) => effects?.reads.includes("rdx")),
    related: [],
    rewrite: code && { replaces: [op], code },
    unlessReturned: code && !wantsRemainder && beyond === "maybeResult" ? ["rdx"] : [],
  };
}

/** Whether `rdx` only extends `rax`, and is not the upper half of a longer number. */
function isSingleWidth(op: Op, { isSigned, bits }: Division): boolean {
  if (!isSigned) return constantIn(op, "rdx")?.value === 0n;
  const extension = onlyProducer(op, "rdx");
  return (
    extension?.opcode === "fillWithSign" &&
    extension.effects?.bits === bits &&
    isUnchangedBetween(extension, op, "rax")
  );
}
