// The functions of a unit, and the calls inlined into them, by address.

import type { AddressRange, ElfAddress } from "../../../base/address";
import { lazy } from "../../../base/collections";
import { DamageError } from "../../../base/errors";
import { IntervalIndex } from "../../../base/intervals";
import type { Abbreviation } from "./abbreviations";
import { Attribute, Tag } from "./constants";
import { isReferenceInUnit } from "./forms";
import { rangesOf } from "./ranges";
import type { EntryPlace, Unit } from "./unit";

/** A function, or a call inlined into one. */
export interface Scope extends EntryPlace {
  /** For an inlined call: the scope that it was inlined into, and the place of the call there. */
  call?: { caller: Scope; file: number; line: number };
  /** Looked up from its entry when it is first needed. */
  name?: string;
  /** Whether a frame has named it yet. */
  isListed: boolean;
}

interface Covered extends AddressRange {
  scope: Scope;
}

/** Recursive templates reach a few hundred. Every instruction carries its whole chain. */
const MAX_DEPTH = 1000;

/** Finds a unit's functions, and the calls in one of them, when they are first asked for. */
export class Scopes {
  /** Much of a unit lies inside its functions. Few functions are nested there, so those are sought last. */
  private readonly outerFunctions = lazy(() => this.collect((covered) => this.readFunctions(covered, true)));
  private readonly allFunctions = lazy(() => this.collect((covered) => this.readFunctions(covered, false)));
  private hasSkipped = false;
  private readonly calls = new Map<Scope, IntervalIndex<Covered>>();

  /** `guard` runs a parser, and notes its failure. What was found until then is kept. */
  constructor(
    private readonly unit: Unit,
    private readonly isLive: (range: AddressRange) => boolean,
    private readonly guard: (read: () => void) => void,
  ) {}

  /** The innermost scope. */
  at(address: ElfAddress): Scope | undefined {
    const outer = this.functionAt(address)?.scope;
    if (!outer) return undefined;
    let calls = this.calls.get(outer);
    if (!calls) this.calls.set(outer, (calls = this.collect((covered) => this.readCalls(outer, covered))));
    return calls.at(address)?.scope ?? outer;
  }

  /** The function itself, whatever was inlined there. */
  outermostAt(address: ElfAddress): Scope | undefined {
    return this.functionAt(address)?.scope;
  }

  /** The code of each function that is not nested in another. */
  functionRanges(): AddressRange[] {
    const covered: Covered[] = [];
    this.guard(() => this.readFunctions(covered, true));
    return covered;
  }

  private functionAt(address: ElfAddress): Covered | undefined {
    return (
      this.outerFunctions().at(address) ?? (this.hasSkipped ? this.allFunctions().at(address) : undefined)
    );
  }

  /** Children come after their parents, and so win in the index. */
  private collect(read: (covered: Covered[]) => void): IntervalIndex<Covered> {
    const covered: Covered[] = [];
    this.guard(() => read(covered));
    return new IntervalIndex(covered);
  }

  private readFunctions(covered: Covered[], skipsBodies: boolean): void {
    const { unit } = this;
    for (const cursor = unit.entries(); cursor.remaining > 0;) {
      const offset = cursor.position;
      const shape = unit.readShape(cursor);
      if (shape?.tag !== Tag.subprogram || !hasCode(shape)) {
        if (shape) unit.skipValues(cursor, shape);
        continue;
      }
      const entry = unit.readValues(cursor, shape);
      this.cover(
        covered,
        { unit, offset, call: undefined, name: undefined, isListed: false },
        rangesOf(unit, entry),
      );
      const sibling = skipsBodies ? entry.get(Attribute.sibling) : undefined;
      if (sibling && isReferenceInUnit(sibling.form) && sibling.number > cursor.position) {
        cursor.position = sibling.number;
        this.hasSkipped = true;
      }
    }
  }

  private readCalls(outer: Scope, covered: Covered[]): void {
    const { unit } = this;
    const cursor = unit.entries(outer.offset);
    /** For each open entry, the scope that its children are in. A nested function's are not ours. */
    const enclosing: (Scope | undefined)[] = [];
    do {
      const offset = cursor.position;
      const shape = unit.readShape(cursor);
      if (!shape) {
        enclosing.pop();
        continue;
      }
      let scope =
        enclosing.length === 0
          ? outer
          : shape.tag === Tag.subprogram
            ? undefined
            : enclosing[enclosing.length - 1];
      if (shape.tag === Tag.inlinedSubroutine && scope) {
        const entry = unit.readValues(cursor, shape);
        const [file, line] = [
          entry.get(Attribute.callFile)?.number ?? -1,
          entry.get(Attribute.callLine)?.number ?? 0,
        ];
        scope = { unit, offset, call: { caller: scope, file, line }, name: undefined, isListed: false };
        this.cover(covered, scope, rangesOf(unit, entry));
      } else unit.skipValues(cursor, shape);
      if (shape.hasChildren && enclosing.push(scope) > MAX_DEPTH)
        throw new DamageError(`entries are nested over ${MAX_DEPTH} deep`);
    } while (enclosing.length > 0 && cursor.remaining > 0);
  }

  private cover(covered: Covered[], scope: Scope, ranges: AddressRange[]): void {
    for (const range of ranges)
      if (this.isLive(range)) covered.push({ start: range.start, end: range.end, scope });
  }
}

/** Most entries for functions only declare them. */
function hasCode({ attributes }: Abbreviation): boolean {
  return attributes.some(({ name }) => name === Attribute.lowPc || name === Attribute.ranges);
}
