// Names for the read-only data that a compiler makes: literals, and the tables of a `switch`.

import type { AccessName } from "../../api/listing";
import type { Access } from "../../isa/effects";
import type { ProgramData } from "../../model/dataType";
import type { Op } from "../code";
import { isIndirectJump } from "../flow/blocks";
import { consumersOf } from "../values/liveness";
import { ELLIPSIS } from "./spelling";
import { IMAGE, type Value } from "./values";

/** Go gives its literals symbols. */
const LITERAL_SYMBOL = /^\$f(32|64)\./;
const FLOATS: Partial<Record<number, { name: string; read: (data: Buffer, at: number) => number }>> = {
  32: { name: "float", read: (data, at) => shortestFloat(data.readFloatLE(at)) },
  64: { name: "double", read: (data, at) => data.readDoubleLE(at) },
};
/** A float needs no more to be told from its neighbours. */
const FLOAT_DIGITS = 9;

export function nameOfLiteral(
  op: Op,
  { bytes }: Access,
  address: Value,
  data: ProgramData,
): AccessName | undefined {
  const { root, offset, terms } = address;
  const isInImage = root === IMAGE || (!root && op.code.architecture === "x86-64");
  if (!bytes || !isInImage || !data.isReadOnly(offset)) return undefined;
  const symbol = data.symbolAt(offset);
  if (symbol && !LITERAL_SYMBOL.test(symbol.name)) return undefined;
  if (terms.length === 0) return maskAt(op, offset, bytes) ?? floatsAt(op, offset, bytes);
  // With an index, the address may be that of any table nearby, less a bias. Only a jump's own is sure.
  const { last, successors } = op.block;
  const isOfJump = isIndirectJump(last) && successors.length > 1 && !op.block.guessedOut;
  const isLastLoad = op === op.block.ops.findLast(({ loads }) => loads);
  return isOfJump && isLastLoad
    ? { expression: `jump table[${ELLIPSIS}]`, type: `int${8 * bytes}_t` }
    : undefined;
}

/** Compilers negate a float, or take its magnitude, with a mask whose first lane is one of these. */
const MASKS = [
  { expression: "sign mask", type: "double", lane: "0000000000000080" },
  { expression: "magnitude mask", type: "double", lane: "ffffffffffffff7f" },
  { expression: "sign mask", type: "float", lane: "00000080" },
  { expression: "magnitude mask", type: "float", lane: "ffffff7f" },
];
const BITWISE_ON_FLOATS = /^v?(andn?|x?or)p[sd]$/;

function maskAt({ code, mnemonic }: Op, address: number, bytes: number): AccessName | undefined {
  const start = code.image.read(address, bytes).toString("hex");
  const mask = BITWISE_ON_FLOATS.test(mnemonic)
    ? MASKS.find(({ lane }) => start.startsWith(lane))
    : undefined;
  return mask && { expression: mask.expression, type: mask.type };
}

/** Only arithmetic shows that the bytes are floats, and how wide. A plain load may be of a mask. */
function floatsAt(op: Op, address: number, bytes: number): AccessName | undefined {
  const users = op.effects?.operation === "load" ? consumersOf(op, op.effects.writes[0]).ops : [op];
  const laneBits =
    users.find(({ effects }) => effects?.operation.startsWith("float"))?.effects?.laneBits ?? 0;
  const [float, data] = [FLOATS[laneBits], op.code.image.read(address, bytes)];
  const count = (8 * bytes) / laneBits;
  if (!float || data.length < bytes || !Number.isInteger(count)) return undefined;
  const lanes = Array.from({ length: count }, (_, lane) => spelled(float.read(data, (lane * laneBits) / 8)));
  const [first, second] = lanes;
  const isUniform = lanes.every((lane) => lane === first);
  return {
    expression: isUniform ? first : `{${first}, ${second}${count > 2 ? `, ${ELLIPSIS}` : ""}}`,
    type: count > 1 ? `${float.name}[${count}]` : float.name,
  };
}

function spelled(value: number): string {
  return (Object.is(value, -0) ? "-0" : String(value)).replace(/^-?\d+$/, "$&.0");
}

/** 0.1 as a float is 0.10000000149011612 as a double. */
function shortestFloat(value: number): number {
  const spellings = Array.from({ length: FLOAT_DIGITS }, (_, index) => Number(value.toPrecision(index + 1)));
  return spellings.find((each) => Math.fround(each) === value) ?? value;
}
