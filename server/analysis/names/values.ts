// What a register or a stack slot holds, as far as naming needs to know: a root, plus a constant, plus terms.
//
// The root is the object that a pointer came from. A term is a multiple of some number that changes. So the address
// of `bodies[i].mass` has the root `bodies`, the offset of `mass`, and one term: `i` times the size of a body.

import type { DataType, Variable } from "../../model/dataType";
import type { Part, Step } from "./parts";

export interface Value {
  root: Root | undefined;
  offset: number;
  terms: readonly Term[];
}

export interface Term {
  /** Undefined where paths that met had different numbers. */
  atom: Atom | undefined;
  stride: number;
  /** It is how far a pointer has walked downwards, so the offset beside it may well be at the end of its array. */
  isDownward?: boolean;
}

/** A number that is a variable, or was loaded, or neither. Atoms are compared by identity. */
export interface Atom {
  source?: Source;
}

/**
 * Where a value came from. `steps` lead from a variable to the piece of it that was in a register. An impersonal name
 * is the one that an inlined function of a library or a class has for its caller's data, such as `this` or `__first`.
 */
export type Source =
  | { kind: "variable"; variable: Variable; steps: Step[]; depth: number; isImpersonal: boolean }
  | { kind: "load"; root: TypedRoot; part: Part }
  | { kind: "call"; callee: string };

/**
 * "frame" counts from the caller's stack pointer, and "image" from the binary's address 0. "saved" is what the caller
 * left in a register. "mixed" is made of several pointers, so that adding it to one may give any of them.
 */
export type Root = TypedRoot | { kind: "frame" | "image" | "saved" | "mixed" };

export interface TypedRoot {
  kind: "typed";
  /** The type of what lies at the root. */
  type: DataType;
  /** Undefined where paths that met had different pointers of one type. */
  source: Source | undefined;
  /** How the source leads there: it is the object, refers to it, points to it, or is a container of such elements. */
  form: "object" | "reference" | "pointer" | "container";
  /** It was worked out from a register that points nearby, so it shows nothing about its neighbours. */
  isDerived?: boolean;
}

/** A value whose root has a type. */
export interface Place extends Value {
  root: TypedRoot;
}

export const POINTER_BYTES = 8;
const NO_TERMS: readonly Term[] = [];
/** Arrays are rarely nested deeper. The limit also ends the growth of a value around a loop. */
const MAX_TERMS = 4;

export const FRAME: Root = { kind: "frame" };
export const IMAGE: Root = { kind: "image" };
export const SAVED = pointerTo({ kind: "saved" });
export const MIXED = pointerTo({ kind: "mixed" });
export const UNKNOWN = multipleOf(undefined, 1);

export function constant(offset: number): Value {
  return { root: undefined, offset, terms: NO_TERMS };
}

export function pointerTo(root: Root, offset = 0): Value {
  return { root, offset, terms: NO_TERMS };
}

export function multipleOf(atom: Atom | undefined, stride: number): Value {
  const term = { atom, stride };
  return { root: undefined, offset: 0, terms: [term] };
}

export function isPlace(value: Value): value is Place {
  return value.root?.kind === "typed";
}

export function isConstant({ root, terms }: Value): boolean {
  return !root && terms.length === 0;
}

/** Whether it is a known distance from the start of the frame. */
export function isSlot({ root, terms }: Value): boolean {
  return root === FRAME && terms.length === 0;
}

/** `a + b * factor`. */
export function add(a: Value, b: Value, factor = 1): Value {
  const isDistance = factor === -1 && a.root === b.root && isPlace(a);
  if (b.root && (a.root || factor !== 1) && !isDistance) return MIXED;
  const root = isDistance ? undefined : (a.root ?? b.root);
  if (root === MIXED.root || root === SAVED.root) return MIXED;
  const offset = a.offset + b.offset * factor;
  const terms = b.terms.reduce(
    (all, { atom, stride, isDownward }) => withTerm(all, atom, stride * factor, isDownward && factor > 0),
    a.terms,
  );
  const isExact = Number.isSafeInteger(offset) && terms.every(({ stride }) => Number.isSafeInteger(stride));
  return isExact ? { root, offset, terms } : UNKNOWN;
}

export function withTerm(
  terms: readonly Term[],
  atom: Atom | undefined,
  stride: number,
  isDownward = false,
): readonly Term[] {
  if (stride === 0) return terms;
  const same = atom && terms.find((term) => term.atom === atom);
  if (same)
    return withTerm(
      terms.filter((term) => term !== same),
      atom,
      same.stride + stride,
    );
  const size = Math.abs(stride);
  const like = atom ? undefined : terms.find((term) => !term.atom && term.stride === size);
  if (like)
    return like.isDownward && !isDownward ? terms.with(terms.indexOf(like), { atom, stride: size }) : terms;
  if (terms.length < MAX_TERMS) return [...terms, { atom, stride: atom ? stride : size, isDownward }];
  const sizes = [size, ...terms.map((term) => Math.abs(term.stride))];
  return [...new Set([sizes.reduce(gcd), Math.max(...sizes)])].map((each) => ({
    atom: undefined,
    stride: each,
  }));
}

export function isSameTerm(a: Term, b: Term): boolean {
  return a.atom === b.atom && a.stride === b.stride;
}

export function isSame(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (a.root !== b.root || a.offset !== b.offset || a.terms.length !== b.terms.length) return false;
  return a.terms.every((term) => b.terms.some((other) => isSameTerm(term, other)));
}

/** The largest power of two that surely divides a number. */
export function alignmentOf({ root, offset, terms }: Value): number {
  const divisor = root ? 1 : terms.reduce((all, { stride }) => gcd(all, Math.abs(stride)), Math.abs(offset));
  return Math.max(1, divisor & -divisor);
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}
