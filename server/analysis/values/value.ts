// A value is a constant plus a sum of atoms, each with a factor. An atom is whatever is no sum: a load, an XOR, a
// field of bits, or an unknown. After `add x1, x0, #8`, the addresses `[x1]` and `[x0, #8]` have the same value.
// Values overlook overflow, so they are for recognising code and not for rewriting it.

import type { Op } from "../code";

export interface Value {
  /** They are in the order of the atoms' ids. */
  terms: readonly { atom: Atom; factor: number }[];
  /** The terms as text. It is equal for two values that differ by a constant. */
  origin: string;
  offset: number;
}

export type Atom = Xor | Field | Load | Unknown;

export interface Xor {
  kind: "xor";
  id: number;
  parts: Value[];
}

interface Field {
  kind: "field";
  id: number;
  of: Value;
  shift: number;
  width: number;
}

export interface Load {
  kind: "load";
  id: number;
  op: Op;
  bytes: number;
  isSigned: boolean;
  address: () => Value;
}

interface Unknown {
  kind: "unknown";
  id: number;
  /** What may have made it, where that is known. */
  producers?: Op[];
}

const NO_TERMS: Value["terms"] = [];

export function constantValue(offset: number): Value {
  return { terms: NO_TERMS, origin: "", offset };
}

export function atomValue(atom: Atom): Value {
  // Unoptimised code copies nested literals slowly.
  const term = { atom, factor: 1 };
  const terms = [term];
  return { terms, origin: `${atom.id}*1`, offset: 0 };
}

/** The atom that a value is, if it is no more than one. */
export function atomOf({ terms, offset }: Value): Atom | undefined {
  return terms.length === 1 && terms[0].factor === 1 && offset === 0 ? terms[0].atom : undefined;
}

/** `a + b * factor`. */
export function add(a: Value, b: Value, factor = 1): Value {
  const offset = a.offset + b.offset * factor;
  if (b.terms.length === 0) return { terms: a.terms, origin: a.origin, offset };
  if (a.terms.length === 0 && factor === 1) return { terms: b.terms, origin: b.origin, offset };
  const factorIn = ({ terms }: Value, { id }: Atom): number =>
    terms.find(({ atom }) => atom.id === id)?.factor ?? 0;
  const terms = a.terms
    .concat(b.terms.filter(({ atom }) => factorIn(a, atom) === 0))
    .map(({ atom }) => ({ atom, factor: factorIn(a, atom) + factorIn(b, atom) * factor }))
    .filter((term) => term.factor !== 0)
    .sort((first, second) => first.atom.id - second.atom.id);
  return { terms, origin: terms.map((term) => `${term.atom.id}*${term.factor}`).join(" "), offset };
}

export function scaled(value: Value, factor: number): Value {
  return add(constantValue(0), value, factor);
}

/** Equal values have equal keys. */
export function keyOf({ origin, offset }: Value): string {
  return `${origin}+${offset}`;
}
