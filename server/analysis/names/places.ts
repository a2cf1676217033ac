// Finds the object that an address lies in, and the parts of it that an access touches.

import { getOrCreate } from "../../base/collections";
import type { Binding, DataType, ProgramData } from "../../model/dataType";
import type { Code, Op } from "../code";
import type { Bindings } from "./bindings";
import {
  endsFlexibly,
  isAggregate,
  isFlexible,
  type Part,
  partsOf,
  partsOfElements,
  outermostStart,
  type Step,
  typesAt,
} from "./parts";
import {
  FRAME,
  IMAGE,
  isPlace,
  isSlot,
  type Place,
  POINTER_BYTES,
  type TypedRoot,
  type Value,
} from "./values";

/** An instruction, with the registers that variables in the frame are counted from. */
export interface Moment {
  op: Op;
  stackPointer: Value;
  framePointer: Value;
  /** Arguments are being pushed, which clang's offsets from the stack pointer do not allow for. */
  isPushing: boolean;
}

/** `steps` of each part start at the root. */
export interface Target extends Place {
  parts: Part[];
  /** For a variable in the frame. */
  binding?: Binding;
}

/** A variable in the frame that an address lies in, at `offset`. `size` is that of the piece which is there. */
interface Holder {
  binding: Binding;
  offset: number;
  size: number;
}

/** Where linkers put a program that is not position-independent. A smaller constant is just a number. */
const LOWEST_FIXED_ADDRESS = 0x400000;
const VECTOR_BYTES = 16;
/** A small variable may be only the first field of a temporary object, which debug info does not describe. */
const LEAST_OBJECT_BYTES = 64;

export class Places {
  /** The types that this function steps through arrays of. */
  private readonly walked: DataType[] = [];
  private readonly globals = new Map<number, TypedRoot | undefined>();

  constructor(
    private readonly code: Code,
    private readonly data: ProgramData,
    private readonly bindings: Bindings,
  ) {}

  /** An address in the frame or the binary becomes one in a variable. */
  locate(
    address: Value,
    moment: Moment,
    bytes = 1,
    isStore = false,
  ): (Place & { binding?: Binding }) | undefined {
    if (isPlace(address)) return address;
    if (address.root === FRAME) return this.inFrame(address, moment, bytes, isStore);
    const isFixed = !address.root && address.offset >= LOWEST_FIXED_ADDRESS;
    return address.root === IMAGE || isFixed ? this.inImage(address) : undefined;
  }

  /** The arguments of a word or less in the caller's frame. An offset from the stack pointer holds only after the prologue, and so tells none. */
  argumentsOnStack(entry: Op): Binding[] {
    return this.bindings.frameVariables(entry, false).filter(({ variable, location, depth }) => {
      const isInCaller = this.bindings.baseOf(location) === "cfa" && location.offset >= 0;
      return isInCaller && depth === 0 && !location.piece && variable.type.size <= POINTER_BYTES;
    });
  }

  /** Where the object at a slot ends at the latest: with its variable, or if debug info has none there, at the next. */
  endOfObjectAt(offset: number, moment: Moment): number {
    const extents = this.bindings.frameVariables(moment.op, false).map((binding) => {
      const start = this.slotOf(binding, moment);
      return { start, end: start + (binding.location.piece ?? binding.variable.type).size };
    });
    const around = extents.filter(({ start, end }) => start <= offset && offset < end);
    const later = extents.filter(({ start }) => start > offset).map(({ start }) => start);
    const ends =
      around.length > 0 ? around.map(({ end }) => end) : [Math.min(offset < 0 ? 0 : Infinity, ...later)];
    return Math.max(offset + LEAST_OBJECT_BYTES, ...ends);
  }

  /** The outermost thing that starts at a place. */
  partStartingAt(place: Place): Part | undefined {
    const [part, another] = this.partsAt(place, 1) ?? [];
    return part && !another ? outermostStart(part, place) : undefined;
  }

  /** A pointer that moves by whole objects shows that there are arrays of them. */
  noteStep({ root: { type, form }, terms }: Place): void {
    if (terms.length === 0 || form === "object" || this.isWalked(type)) return;
    if (terms.every(({ stride }) => stride % type.size === 0)) this.walked.push(type);
  }

  /** So does one that has moved by whole objects, and is then known to point to such an object again. */
  noteArrival(from: Value, to: Value): void {
    if (!isPlace(from) || !isPlace(to) || from.offset === 0 || to.offset !== 0) return;
    const { type, form } = from.root;
    if (
      form !== "object" &&
      from.offset % type.size === 0 &&
      type.equals(to.root.type) &&
      !this.isWalked(type)
    )
      this.walked.push(type);
  }

  /** The types of all that starts at a place, whatever its terms come to. Outermost first. */
  typesStartingAt(place: Place): DataType[] {
    const [part] = this.partsAt(place, 1) ?? this.partsAt(place, POINTER_BYTES) ?? [];
    const start = part && outermostStart(part, place);
    return start ? typesAt(start.type, 0) : [];
  }

  /** Whether two addresses in the frame or the binary lie in one variable. */
  isOneVariable(a: Value, b: Value, moment: Moment): boolean {
    const root = this.locate(a, moment)?.root;
    return root !== undefined && root === this.locate(b, moment)?.root;
  }

  isWalked(type: DataType): boolean {
    return this.walked.some((other) => other.equals(type));
  }

  partsAt({ root, offset, terms }: Place, bytes: number): Part[] | undefined {
    const { type, form } = root;
    const extent = { offset, bytes, terms };
    // Only in C does a pointer to an array lead on to the next.
    const isAlone =
      endsFlexibly(type) || (type.kind === "array" && form !== "container" && this.code.language !== "c");
    if (form === "object" || isAlone) {
      const parts = partsOf(type, extent);
      if (!parts || isCastOfTail(parts[0], bytes)) return undefined;
      const first: Step = { kind: "element", index: 0 };
      return form === "object" ? parts : parts.map((part) => ({ ...part, steps: [first, ...part.steps] }));
    }
    const isOutside = offset < 0 || offset + bytes > type.size;
    if (isOutside && !this.mayHaveNeighbours(root, terms)) return undefined;
    const parts = partsOfElements(type, extent);
    return parts && !this.isCast(root, parts[0], bytes, terms) ? parts : undefined;
  }

  /** Past the end of a struct there is more often the rest of a larger one, which it was cast from. */
  private mayHaveNeighbours({ type, form, isDerived }: TypedRoot, terms: Place["terms"]): boolean {
    if (form === "container" || (form === "pointer" && !isDerived && !isAggregate(type))) return true;
    return terms.some(({ stride }) => stride % type.size === 0) || this.isWalked(type);
  }

  /**
   * C reads words through pointers to bytes, and bytes through pointers to words, only after a cast. Unsigned bytes are
   * mostly data that is read a word at a time, and keep their name. Plain `char`, or an index that steps by words, is
   * mostly room for other types.
   */
  private isCast(
    { type, form }: TypedRoot,
    { count, isPartial }: Part,
    bytes: number,
    terms: Place["terms"],
  ): boolean {
    if (this.code.language !== "c" || isAggregate(type) || form !== "pointer") return false;
    const holdsOtherType = type.name === "char" || terms.some(({ stride }) => stride % bytes === 0);
    return (
      (isPartial && type.kind === "pointer") ||
      (count > 1 && type.size === 1 && bytes < VECTOR_BYTES && holdsOtherType)
    );
  }

  private inImage({ offset, terms }: Value): Place | undefined {
    const symbol = this.data.symbolAt(offset);
    if (!symbol) return undefined;
    const root = getOrCreate(this.globals, symbol.address, () => {
      const variable = this.data.global(symbol.name, symbol.address);
      return variable && this.bindings.objectOf(variable);
    });
    return root && { root, offset: offset - symbol.address, terms };
  }

  /** Several variables may share a slot while they are equal. The largest and outermost is the one that lives there. */
  private inFrame(
    { offset, terms }: Value,
    moment: Moment,
    bytes: number,
    isStore: boolean,
  ): ReturnType<Places["locate"]> {
    const holders = this.bindings.frameVariables(moment.op, isStore).flatMap((binding) => {
      const { start, size } = binding.location.piece ?? { start: 0, size: binding.variable.type.size };
      const inside = offset - this.slotOf(binding, moment);
      // rustc passes a large argument by its address, and if that is on the stack, says that the argument is.
      const isArgument = this.code.language === "rust" && offset >= 0 && size > 2 * POINTER_BYTES;
      const holds =
        inside >= 0 && inside + bytes <= size && !isArgument && !this.isUndeclared(binding, moment);
      return holds ? { binding, offset: start + inside, size } : [];
    });
    const best = holders
      .filter((outer) => !holders.some((inner) => borrows(inner, outer)))
      .sort((a, b) => b.size - a.size || a.binding.depth - b.binding.depth)
      .at(0);
    if (!best) return undefined;
    const { binding } = best;
    return {
      root: this.bindings.objectOf(binding.variable, binding.depth),
      offset: best.offset,
      terms,
      binding,
    };
  }

  /** Debug info gives an array its slot for all of its block, but until it is declared, a temporary may live there. */
  private isUndeclared({ variable, depth }: Binding, { op }: Moment): boolean {
    return isAggregate(variable.type) && this.data.comesBefore(op.address, variable, depth);
  }

  /** NaN where its base is not known to be in the frame. */
  private slotOf({ location }: Binding, { stackPointer, framePointer, isPushing }: Moment): number {
    const base = this.bindings.baseOf(location);
    if (base === "cfa") return location.offset;
    const isFromStack = base === this.code.set.stackPointer;
    const value = isFromStack ? stackPointer : framePointer;
    return isSlot(value) && !(isFromStack && isPushing) ? value.offset + location.offset : NaN;
  }
}

/** Whether an object of a narrower scope has the slot of another that is not in use, and is no part of that one. */
function borrows(inner: Holder, outer: Holder): boolean {
  const [own, other] = [inner.binding, outer.binding];
  const { type } = own.variable;
  return (
    isAggregate(type) &&
    !own.location.piece &&
    own.depth === other.depth &&
    own.end - own.start < other.end - other.start &&
    !typesAt(other.variable.type, outer.offset - inner.offset).some((part) => part.equals(type))
  );
}

/** Bytes at the end of a struct with no bound are room for other types, if they are read as words. */
function isCastOfTail({ steps, type, count }: Part, bytes: number): boolean {
  const step = steps.at(-2);
  const isTail = step?.kind === "member" && isFlexible(step.owner, step.member);
  return isTail && type.size === 1 && count > 1 && bytes < VECTOR_BYTES;
}
