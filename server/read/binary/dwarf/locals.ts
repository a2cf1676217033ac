// A function's parameters and local variables, with those of the calls inlined into it, and where each one is.

import type { AddressRange } from "../../../base/address";
import { DamageError } from "../../../base/errors";
import type { Binding, FunctionData, Location, Variable } from "../../../model/dataType";
import { Attribute, Tag } from "./constants";
import { isBlock } from "./forms";
import { type Located, readLocationList } from "./locationLists";
import { parseLocation } from "./locations";
import { childrenOf, having, type Node, nodeAt } from "./nodes";
import { range, rangesOf } from "./ranges";
import type { Types } from "./types";
import type { EntryPlace } from "./unit";
import { expressionOf } from "./variables";

interface Locals extends Pick<FunctionData, "entry" | "frameBase" | "bindings"> {
  /** By the address that each call returns to. */
  callees: Map<number, EntryPlace>;
}

interface Scope {
  ranges: AddressRange[];
  depth: number;
}

const SCOPES: number[] = [Tag.lexicalBlock, Tag.inlinedSubroutine];
const VARIABLES: number[] = [Tag.variable, Tag.formalParameter];
const CALLS: number[] = [Tag.callSite, Tag.gnuCallSite];
const OF_INTEREST = new Set([...SCOPES, ...VARIABLES, ...CALLS]);
/** In pairs of a location and a range of its scope. An interpreter's loop has a hundredth of this. */
const MAX_WORK = 20_000_000;
const MAX_BINDINGS = 1_000_000;

export function readLocals(place: EntryPlace, types: Types): Locals {
  return new LocalsReader(nodeAt(place), types).read();
}

/** A function's name, with the type of its result. Go lists results among the parameters. */
export function resultOf(callee: EntryPlace, types: Types): Variable | undefined {
  const declared = types.variableOf(callee);
  if (declared?.type.kind !== "opaque") return declared;
  const result = childrenOf(callee, [Tag.formalParameter]).find(
    (parameter) => having(parameter, Attribute.isResult).entry.get(Attribute.isResult)?.number,
  );
  return result && { name: declared.name, type: types.typeOf(having(result, Attribute.type)) };
}

class LocalsReader {
  private readonly bindings: Binding[] = [];
  private readonly callees = new Map<number, EntryPlace>();
  private work = 0;

  constructor(
    private readonly subprogram: Node,
    private readonly types: Types,
  ) {}

  read(): Locals {
    const { subprogram, bindings, callees } = this;
    const ranges = rangesOf(subprogram.unit, subprogram.entry);
    this.walk({ ranges, depth: 0 });
    const base = locationsIn(subprogram, Attribute.frameBase).at(0);
    const frameBase = base?.offset === 0 ? base.base : undefined;
    return { entry: ranges.at(0)?.start ?? NaN, frameBase, bindings, callees };
  }

  private walk(outer: Scope): void {
    const { unit } = this.subprogram;
    const cursor = unit.entries(this.subprogram.offset);
    /** For each open entry, the scope that its children are in. A nested function's or type's are not ours. */
    const enclosing: (Scope | undefined)[] = [];
    do {
      const offset = cursor.position;
      const shape = unit.readShape(cursor);
      if (!shape) {
        enclosing.pop();
        continue;
      }
      const around = enclosing.at(-1);
      let inner = enclosing.length === 0 ? outer : undefined;
      if (around && OF_INTEREST.has(shape.tag))
        inner = this.visit({ unit, offset, tag: shape.tag, entry: unit.readValues(cursor, shape) }, around);
      else unit.skipValues(cursor, shape);
      if (shape.hasChildren) enclosing.push(inner);
    } while (enclosing.length > 0 && cursor.remaining > 0);
  }

  /** Returns the scope that the entry opens, if it opens one. */
  private visit(node: Node, around: Scope): Scope | undefined {
    if (VARIABLES.includes(node.tag)) return void this.addVariable(node, around);
    if (CALLS.includes(node.tag)) return void this.addCall(node);
    const depth = around.depth + Number(node.tag === Tag.inlinedSubroutine);
    return { ranges: rangesOf(node.unit, node.entry), depth };
  }

  private addCall({ unit, entry }: Node): void {
    const next = entry.get(Attribute.callReturnPc) ?? entry.get(Attribute.lowPc);
    const origin = entry.get(Attribute.callOrigin) ?? entry.get(Attribute.abstractOrigin);
    const callee = origin && unit.follow(origin);
    if (next && callee) this.callees.set(unit.address(next), callee);
  }

  private addVariable(node: Node, scope: Scope): void {
    const where = node.entry.get(Attribute.location);
    if (!where) return;
    const origin = node.entry.has(Attribute.type) ? undefined : node.entry.get(Attribute.abstractOrigin);
    const variable = this.types.variableOf((origin && node.unit.follow(origin)) ?? node);
    if (!variable) return;
    if (!isBlock(where.form)) {
      for (const located of readLocationList(node.unit, where)) this.addClipped(variable, located, scope);
      return;
    }
    const locations = locationsIn(node, Attribute.location);
    for (const part of scope.ranges) this.add(variable, { range: part, locations }, scope.depth, true);
  }

  private addClipped(variable: Variable, located: Located, { ranges, depth }: Scope): void {
    const { range: whole, locations } = located;
    if (locations.length === 0) return;
    this.work += ranges.length;
    let outside = whole.end - whole.start;
    for (const { start, end } of ranges) {
      if (end <= whole.start || whole.end <= start) continue;
      const part = range(Math.max(start, whole.start), Math.min(end, whole.end));
      this.add(variable, { range: part, locations }, depth, true);
      outside -= part.end - part.start;
    }
    if (outside > 0) this.add(variable, located, depth, false);
  }

  private add(variable: Variable, { range, locations }: Located, depth: number, isInScope: boolean): void {
    if (++this.work > MAX_WORK || this.bindings.length > MAX_BINDINGS)
      throw new DamageError("a function's variables have too many locations");
    for (const location of locations)
      this.bindings.push({ start: range.start, end: range.end, variable, location, depth, isInScope });
  }
}

function locationsIn(node: Node, attribute: number): Location[] {
  const expression = expressionOf(node, attribute);
  return expression ? parseLocation(expression.bytes) : [];
}
