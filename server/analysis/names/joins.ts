// What a register is known to hold where two paths meet.

import { getOrCreate } from "../../base/collections";
import type { DataType } from "../../model/dataType";
import { arrayStartAt, endsFlexibly, isAggregate, typesAt } from "./parts";
import type { Moment, Places } from "./places";
import {
  FRAME,
  isConstant,
  isPlace,
  isSame,
  isSameTerm,
  MIXED,
  type Place,
  type Term,
  type TypedRoot,
  UNKNOWN,
  type Value,
  withTerm,
} from "./values";

const MAX_STEP_BYTES = 128;

export class Joins {
  private readonly nameless = new Map<DataType, TypedRoot>();

  constructor(private readonly places: Places) {}

  /** `old` itself is returned if it allows for `next` already. */
  of(old: Value, next: Value, moment: Moment): Value {
    if (old === next || isSame(old, next)) return old;
    const joined = this.join(old, next, moment);
    if (isPlace(joined)) this.places.noteStep(joined);
    this.places.noteArrival(next, joined);
    return isSame(old, joined) ? old : joined;
  }

  private join(old: Value, next: Value, moment: Moment): Value {
    if (old === MIXED || next === MIXED) return MIXED;
    // A null pointer is not followed, so only the other path can reach an access.
    if (isPlace(old) && isNull(next)) return old;
    if (isPlace(next) && isNull(old)) return next;
    // A pointer with no name is spelled by its register, so it does not matter which element it has got to.
    const alike = isPlace(old) && !old.root.source && isPlace(next) && this.common(old, next);
    if (alike) return alike;
    if (old.root === next.root && this.isOneArray(old, next, moment)) return spanning(old, next);
    if (!old.root || !next.root) return UNKNOWN;
    const [first, second] = [this.places.locate(old, moment), this.places.locate(next, moment)];
    return (first && second && this.common(first, second)) ?? UNKNOWN;
  }

  /** Two fields are some distance apart too, but no index leads from one to the other. */
  private isOneArray(old: Value, next: Value, moment: Moment): boolean {
    if (!old.root || old.offset === next.offset) return true;
    if (old.root === FRAME && this.isStepInFrame(old, next, moment)) return true;
    if (!isPlace(old) && !this.places.isOneVariable(old, next, moment)) return false;
    const place = this.places.locate(old, moment);
    if (!place) return false;
    const { type, form } = place.root;
    const distance = next.offset - old.offset;
    if (form !== "object" && (distance % type.size === 0 || !isAggregate(type))) return true;
    const start = arrayStartAt(type, place.offset);
    return start !== undefined && start === arrayStartAt(type, place.offset + distance);
  }

  /** A pointer that walks an array of the frame may start outside it, with the difference in each access's offset. */
  private isStepInFrame(old: Value, next: Value, moment: Moment): boolean {
    const isLoopHeader = moment.op.block.loop?.header.first === moment.op;
    const startsVariable = (value: Value): boolean => this.places.locate(value, moment)?.offset === 0;
    return (
      isLoopHeader &&
      Math.abs(next.offset - old.offset) <= MAX_STEP_BYTES &&
      ![old, next].every(startsVariable)
    );
  }

  /** Different pointers still agree on a type, if an object of it starts where each of them points. */
  private common(first: Place, second: Place): Value | undefined {
    const [a, b] = [withinElement(first), withinElement(second)];
    const [outer, other] = [first.root.type, second.root.type];
    const isAtStart = [first, second].every(({ offset, terms }) => offset === 0 && terms.length === 0);
    if (a !== undefined && a === b && outer.equals(other) && (outer.kind !== "array" || isAtStart))
      return this.pointerInto(first.root, outer, a);
    const typesOf = (place: Place, offset: number | undefined): DataType[] =>
      offset === undefined ? this.places.typesStartingAt(place) : typesAt(place.root.type, offset);
    const candidates = typesOf(second, b);
    const shared = typesOf(first, a).find(
      (type) => type.kind !== "array" && candidates.some((each) => each.equals(type)),
    );
    const isMeant = shared && (isAggregate(shared) || shared.equals(outer) || shared.equals(other));
    return isMeant ? this.pointerInto(first.root, shared, 0) : undefined;
  }

  private pointerInto(old: TypedRoot, type: DataType, offset: number): Value {
    const create = (): TypedRoot => ({ kind: "typed", type, source: undefined, form: "pointer" });
    const root = !old.source && old.type === type ? old : getOrCreate(this.nameless, type, create);
    return { root, offset, terms: [] };
  }
}

function isNull(value: Value): boolean {
  return isConstant(value) && value.offset === 0;
}

/** Its offset in the object that it points into, whichever element of an array that is. */
function withinElement({ root: { type, form }, offset, terms }: Place): number | undefined {
  if (form !== "object" && !isAggregate(type)) return offset % type.size === 0 ? 0 : undefined;
  const { size } = form === "object" && type.kind === "array" ? type.target : type;
  if (terms.some(({ stride }) => stride % size !== 0)) return undefined;
  if (offset >= 0 && offset < type.size) return offset;
  if (endsFlexibly(type)) return undefined;
  const isElement = form !== "object" && (terms.length > 0 || offset % size === 0);
  return isElement ? ((offset % size) + size) % size : undefined;
}

/** The first value, with terms that take it to the second. */
function spanning(old: Value, next: Value): Value {
  const isShared = (term: Term): boolean =>
    [old, next].every(({ terms }) => terms.some((other) => isSameTerm(term, other)));
  let terms: readonly Term[] = old.terms.filter(isShared);
  for (const term of [...old.terms, ...next.terms])
    if (!isShared(term)) terms = withTerm(terms, undefined, term.stride, term.isDownward);
  const distance = next.offset - old.offset;
  // Among numbers, a step of one allows for all others.
  if (!old.root && terms.some(({ atom, stride }) => !atom && stride === 1)) return UNKNOWN;
  return { root: old.root, offset: old.offset, terms: withTerm(terms, undefined, distance, distance < 0) };
}
