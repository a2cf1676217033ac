// What a load or a call leaves in a register: a pointer of a known type, or a number with a name.

import { getOrCreate } from "../../base/collections";
import type { DataType, ProgramData, Variable } from "../../model/dataType";
import type { Op } from "../code";
import type { Bindings } from "./bindings";
import { pointeeOf } from "./libraries";
import type { Part } from "./parts";
import type { Moment, Places } from "./places";
import {
  IMAGE,
  isSameTerm,
  multipleOf,
  type Place,
  POINTER_BYTES,
  pointerTo,
  type Source,
  type TypedRoot,
  UNKNOWN,
  type Value,
} from "./values";

interface Loaded {
  place: Place;
  bytes: number;
  value: Value;
}

export class Loads {
  /** Loads of one place give one value, so that loops settle and paths that both load it agree. */
  private readonly loaded = new Map<TypedRoot, Map<number, Loaded[]>>();
  private readonly results = new Map<Op, Value>();
  private readonly callees = new Map<Op, Variable | undefined>();
  private readonly indirectResults = new Map<DataType, Value>();

  constructor(
    private readonly data: ProgramData,
    private readonly bindings: Bindings,
    private readonly places: Places,
  ) {}

  /** `spilled` is what was stored at the address, if it is a slot of the frame. */
  valueAt(address: Value, bytes: number, moment: Moment, spilled: Value): Value {
    const place = this.places.locate(address, moment, bytes);
    if (!place)
      return bytes === POINTER_BYTES && address.root === IMAGE ? this.addressInSlot(address) : spilled;
    const { binding, offset, terms } = place;
    const value =
      binding && terms.length === 0
        ? this.bindings.valueOf(binding, offset, bytes)
        : this.valueIn(place, bytes);
    // An integer or a `void *` in the frame may hold a pointer whose type is known.
    return !value || (spilled.root && !value.root) ? spilled : value;
  }

  resultOf(call: Op): Value {
    return getOrCreate(this.results, call, () => {
      const callee = this.calleeOf(call);
      return (callee && pointerFrom(whole(callee.type), { kind: "call", callee: callee.name })) ?? UNKNOWN;
    });
  }

  /** Its name, with the type of its result. Undefined where debug info does not describe it. */
  calleeOf(call: Op): Variable | undefined {
    const { address, size, target } = call.instruction;
    return getOrCreate(this.callees, call, () => this.data.calleeOf(address + size, target));
  }

  resultThrough({ root }: Value): Value {
    if (root?.kind !== "typed" || root.type.kind !== "function") return UNKNOWN;
    return getOrCreate(
      this.indirectResults,
      root.type,
      ({ target }) => pointerFrom(whole(target), undefined) ?? UNKNOWN,
    );
  }

  private valueIn(place: Place, bytes: number): Value | undefined {
    const { root, offset, terms } = place;
    const known = getOrCreate(
      getOrCreate(this.loaded, root, () => new Map<number, Loaded[]>()),
      offset,
      () => [],
    );
    const same = known.find(
      (each) =>
        each.bytes === bytes &&
        each.place.terms.length === terms.length &&
        each.place.terms.every((term, index) => isSameTerm(term, terms[index])),
    );
    if (same) return same.value;
    const [part, another] = this.places.partsAt(place, bytes) ?? [];
    if (!part || another || part.isPartial || part.count > 1) return undefined;
    const source: Source = { kind: "load", root, part };
    const value = part.type.kind === "scalar" ? numberFrom(part, source) : pointerFrom(part, source);
    if (value) known.push({ place, bytes, value });
    return value;
  }

  private addressInSlot({ offset, terms }: Value): Value {
    const variable = terms.length === 0 ? this.data.globalInSlot(offset) : undefined;
    return variable ? pointerTo(this.bindings.objectOf(variable)) : UNKNOWN;
  }
}

/** A bit-field is loaded with its neighbours. */
function numberFrom({ steps }: Part, source: Source): Value | undefined {
  const last = steps.at(-1);
  return last?.kind === "member" && last.member.bits ? undefined : multipleOf({ source }, 1);
}

function pointerFrom(part: Part, source: Source | undefined): Value | undefined {
  const pointee = pointeeOf(part);
  return pointee && pointerTo({ kind: "typed", type: pointee.type, form: pointee.form, source });
}

function whole(type: DataType): Part {
  return { steps: [], type, count: 1, isPartial: false };
}
