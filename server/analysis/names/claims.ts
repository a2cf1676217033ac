// Settles what a register holds, between the variables that debug info puts there and the value that flowed into it.

import type { DataType } from "../../model/dataType";
import type { Claim } from "./bindings";
import { endsFlexibly, isAggregate, typesAt } from "./parts";
import { isPlace, MIXED, type Place, SAVED, type Source, type Value } from "./values";

/** `locate` finds the object that the value which flowed in points into. */
export function settle(claims: Claim[], flowed: Value, locate: () => Place | undefined): Value {
  if (!claims.some(({ value }) => isPlace(value))) return settleNumber(claims, flowed);
  const carried = locate();
  const pointers = claims.filter((claim) => isPlace(claim.value) && !isRefuted(claim, flowed, carried));
  if (pointers.length === 0) return flowed;
  const direct = pointers.filter(({ binding, value }) => binding.isInScope && value.offset === 0);
  if (direct.length === 0) return settleByHints(pointers, flowed, carried);
  const claimed = fullest(direct);
  if (!claimed) return MIXED;
  return carried && saysMore(carried, claimed) ? flowed : claimed;
}

/**
 * When LLVM rewrites a loop, it can leave an iterator in a register that now holds a count of bytes, or the address of
 * a field. The instructions' own arithmetic is believed over that.
 */
function isRefuted({ binding, value }: Claim, flowed: Value, carried: Place | undefined): boolean {
  if (!carried)
    return (
      binding.location.piece !== undefined &&
      !flowed.root &&
      flowed.terms.every(({ stride }) => Math.abs(stride) > 1)
    );
  const { type, form } = carried.root;
  if (!isPlace(value) || form === "object" || !type.equals(value.root.type) || endsFlexibly(type))
    return false;
  return (
    carried.terms.every(({ stride }) => stride % type.size === 0) &&
    Math.abs(carried.offset - value.offset) % type.size > 0
  );
}

/** A pointer that is kept in an integer still points where it did. */
function settleNumber(claims: Claim[], flowed: Value): Value {
  if (flowed.root && flowed !== MIXED && flowed !== SAVED) return flowed;
  // A count of bytes says more by its stride than by its name.
  const hasStride = flowed.terms.length > 0 && flowed.terms.every(({ stride }) => stride % 2 === 0);
  const values = claims.filter(({ binding }) => binding.isInScope).map(({ value }) => value);
  if (values.length === 0 || (hasStride && flowed.terms.some(({ atom }) => atom))) return flowed;
  const rank = ({ terms }: Value): number => rankOf(terms[0].atom?.source);
  const best = values.reduce((first, second) => (rank(second) < rank(first) ? second : first));
  const isNamed = flowed.offset === 0 && flowed.terms.length === 1 && flowed.terms[0].stride === 1;
  return isNamed && rank(flowed) < rank(best) && isImpersonal(best.terms[0].atom?.source) ? flowed : best;
}

/** Variables that are out of scope, or lie near the register, count only where nothing better is known. */
function settleByHints(hints: Claim[], flowed: Value, carried: Place | undefined): Value {
  if (carried?.root.source) return flowed;
  const exact = hints.filter(({ value }) => value.offset === 0);
  const [{ value: first }] = hints;
  const agreeing =
    exact.length > 0 || hints.some(({ value }) => value.offset !== first.offset) ? exact : hints;
  const hinted = fullest(agreeing);
  return hinted && (!carried || hinted.root.type.equals(carried.root.type)) ? hinted : flowed;
}

/** The pointer whose type holds those of all the others. Undefined if they disagree. */
function fullest(claims: Claim[]): Place | undefined {
  const all = claims.map(({ value }) => value).filter(isPlace);
  // Any object can be handed on as bytes.
  const typed = all.filter(({ root }) => !isBytes(root.type));
  const places = (typed.length > 0 ? typed : all).sort(
    (a, b) => rankOf(a.root.source) - rankOf(b.root.source),
  );
  return places.find(({ root }) => places.every((other) => startsWith(root.type, 0, other.root.type)));
}

/** Whether what flowed in is the same object under a better name, or a larger one around it. */
function saysMore({ root, offset, terms }: Place, { root: claimed }: Place): boolean {
  const isWithin = root.form === "object" || (offset >= 0 && offset < root.type.size);
  const isElement = terms.length > 0 && terms.every(({ stride }) => stride % root.type.size === 0);
  if (!isWithin && !isElement) return false;
  const start =
    root.form === "object" ? offset : ((offset % root.type.size) + root.type.size) % root.type.size;
  if (!startsWith(root.type, start, claimed.type)) return false;
  const isInlined = claimed.source?.kind === "variable" && claimed.source.depth > 0;
  if (!root.type.equals(claimed.type))
    return isInlined || claimed.form === "reference" || (isAggregate(claimed.type) && terms.length === 0);
  if (!root.source) return false;
  if (isImpersonal(claimed.source) || claimed.form === "reference")
    return (isInlined && !isImpersonal(root.source)) || isElement;
  return isInlined && terms.length === 0 && offset === 0 && rankOf(root.source) < rankOf(claimed.source);
}

function startsWith(outer: DataType, offset: number, inner: DataType): boolean {
  return (offset === 0 && outer.equals(inner)) || typesAt(outer, offset).some((type) => type.equals(inner));
}

function isBytes({ kind, size }: DataType): boolean {
  return kind === "scalar" && size === 1;
}

function isImpersonal(source: Source | undefined): boolean {
  return source?.kind === "variable" && source.isImpersonal;
}

/** The lowest is the best name: the outermost function's own variable. */
function rankOf(source: Source | undefined): number {
  const [unnamed, impersonal] = [1e3, 1e6];
  if (source?.kind !== "variable") return source ? unnamed : Infinity;
  return source.depth + (isImpersonal(source) ? impersonal : 0);
}
