// Names a function's loads and stores by the program's own variables and fields. docs/methods.md has the method.

import type { AccessName } from "../../api/listing";
import { lazy } from "../../base/collections";
import { printable } from "../../base/text";
import type { Access } from "../../isa/effects";
import type { DataType, ProgramData } from "../../model/dataType";
import type { Code, Op } from "../code";
import { narrowedToMask } from "./bitFields";
import { Dataflow } from "./dataflow";
import { pointeeOf } from "./libraries";
import { nameOfLiteral } from "./literals";
import type { Part } from "./parts";
import type { Target } from "./places";
import { ELLIPSIS, Spelling, type Start } from "./spelling";
import { Spills } from "./spills";
import type { Reading } from "./transfer";
import {
  type Atom,
  IMAGE,
  type Place,
  POINTER_BYTES,
  SAVED,
  type Source,
  type TypedRoot,
  type Value,
} from "./values";

/** How many loads back an expression is spelled out, and how long its start and its indexes may grow. */
const MAX_LOADS = 4;
const MAX_START_LENGTH = 48;
const MAX_INDEX_LENGTH = 24;
const BITS_PER_BYTE = 8;
/** Go reads a byte that it does not use, just to fault if the pointer is nil. */
const NIL_CHECK = /^(test byte ptr \[\w+\], al|ldrsb x27, \[\w+\])$/;

export class AccessNames {
  /** The whole function is gone through once, when the first access is asked about. */
  private readonly flow = lazy(() => new Dataflow(this.code, this.data));
  private readonly spills = lazy(() => new Spills(this.flow(), (op) => this.ownNameOf(op)));

  constructor(
    private readonly code: Code,
    private readonly data: ProgramData,
  ) {}

  /** False for pushes, pops and return addresses, and for the saving of the caller's registers. */
  isDataAccess(op: Op): boolean {
    return dataAccessOf(op) !== undefined && this.flow().readingOf(op)?.held !== SAVED;
  }

  /** The object and the parts of it that an instruction touches. Undefined unless that is certain. */
  targetOf(op: Op): Target | undefined {
    const access = dataAccessOf(op);
    const reading = access && this.flow().readingOf(op);
    if (!reading || reading.held === SAVED) return undefined;
    const place = this.flow().places.locate(
      reading.address,
      reading.moment,
      bytesOf(op, access),
      !access.loads,
    );
    const parts = place && this.partsAt(op, place, access);
    return parts && { ...place, parts };
  }

  /** Whether the function steps through an array of this type. */
  walks(type: DataType): boolean {
    return this.flow().places.isWalked(type);
  }

  nameOf(op: Op): AccessName | undefined {
    const name =
      dataAccessOf(op) && (this.ownNameOf(op) ?? this.spills().nameOfSpill(op) ?? this.nameOfTemporary(op));
    return name && { expression: printable(name.expression), type: printable(name.type) };
  }

  private ownNameOf(op: Op): AccessName | undefined {
    const access = dataAccessOf(op);
    const reading = access && this.flow().readingOf(op);
    if (!reading) return undefined;
    const target = this.targetOf(op);
    return target
      ? this.spell(op, target, reading, access)
      : (this.nameOfSlot(reading, access) ?? nameOfLiteral(op, access, reading.address, this.data));
  }

  /** An object that is built in the frame, and then copied whole to its place, has the type of that place. */
  private nameOfTemporary(load: Op): AccessName | undefined {
    const store = this.spills().destinationOf(load);
    const target = store && this.targetOf(store);
    const whole = target && this.flow().places.partStartingAt(target)?.type;
    const isWhole = whole?.kind === "record" && whole.size === load.effects?.accesses[0].bytes;
    return isWhole ? { expression: `temporary ${whole.name}`, type: whole.name } : undefined;
  }

  private spell(op: Op, target: Target, { base }: Reading, access: Access): AccessName {
    const { root, parts } = target;
    const spelling = this.spellingAt(0);
    const [start, type] = [this.startOf(root, parts, 0), spelling.typeOf(parts)];
    if (start) return { expression: spelling.ofParts(start, parts), type };
    // The base register stands in for the pointer, if it points to the start of such an object.
    const { size } = root.type;
    const isAtStart =
      base.root === root && base.offset % size === 0 && base.terms.every(({ stride }) => stride % size === 0);
    const terms = target.terms.filter((term) => !base.terms.includes(term));
    const rebased =
      isAtStart && !access.index
        ? this.partsAt(op, { root, offset: target.offset - base.offset, terms }, access)
        : undefined;
    const register =
      rebased || (base.root === root && base.offset === 0 && base.terms.length === 0)
        ? access.base
        : undefined;
    const text = spelling.ofCast(root.type, register ?? ELLIPSIS);
    return { expression: spelling.ofParts({ text, form: "pointer" }, rebased ?? parts), type };
  }

  private partsAt(op: Op, place: Place, access: Access): Part[] | undefined {
    const parts = this.flow().places.partsAt(place, bytesOf(op, access));
    if (!parts) return undefined;
    const last = parts[0].steps.at(-1);
    // A vector of unknown length runs on past one field, but not past an array.
    if (access.bytes === undefined && op.effects?.operation !== "gather" && last?.kind !== "element")
      return undefined;
    return parts.length > 1 ? narrowedToMask(parts, op, place) : parts;
  }

  /** A slot of the offset table holds a global's address, and one in the frame is named for what was put there. */
  private nameOfSlot({ address, held, moment }: Reading, { bytes }: Access): AccessName | undefined {
    const global =
      address.root === IMAGE && address.terms.length === 0 && this.data.globalInSlot(address.offset);
    if (global) return { expression: `&${global.name}`, type: this.spellingAt(0).pointerTo(global.type) };
    const source = sourceOf(held);
    if (source?.kind === "variable") {
      const last = source.steps.at(-1);
      const type = last?.kind === "member" ? last.member.type : source.variable.type;
      const expression = this.textOf(source, 0);
      if (expression && last?.kind !== "element" && type.size === bytes)
        return { expression, type: type.name };
    }
    const place = bytes === POINTER_BYTES && held.root ? this.flow().places.locate(held, moment) : undefined;
    return place && this.nameOfAddress(place);
  }

  private nameOfAddress(place: Place): AccessName | undefined {
    const part = this.flow().places.partStartingAt(place);
    const start = part && this.startOf(place.root, [part], 0);
    if (!start) return undefined;
    const spelling = this.spellingAt(0);
    return { expression: `&${spelling.ofSteps(start, part.steps)}`, type: spelling.pointerTo(part.type) };
  }

  /** Undefined where no expression of the source leads to the root. */
  private startOf({ source, form }: TypedRoot, parts: Part[], loads: number): Start | undefined {
    const isIndexed = parts.some(
      ({ steps: [first, second], count }) =>
        (count > 1 && !second) || (first?.kind === "element" && first.index !== 0),
    );
    const text = source && !(form === "reference" && isIndexed) ? this.textOf(source, loads) : undefined;
    const isShort = text && (source?.kind === "variable" || text.length <= MAX_START_LENGTH);
    return isShort ? { text, form } : undefined;
  }

  private textOf(source: Source, loads: number): string | undefined {
    if (source.kind === "call") return `${source.callee}(${ELLIPSIS})`;
    const spelling = this.spellingAt(loads + 1);
    if (source.kind === "variable")
      return spelling.ofSteps({ text: source.variable.name, form: "object" }, source.steps);
    const { root, part } = source;
    const start = loads < MAX_LOADS ? this.startOf(root, [part], loads + 1) : undefined;
    return start && spelling.ofSteps(start, pointeeOf(part)?.steps ?? part.steps);
  }

  private spellingAt(loads: number): Spelling {
    return new Spelling(this.code.language, ({ source }: Atom) => {
      const text = source && this.textOf(source, loads);
      return text && text.length <= MAX_INDEX_LENGTH ? text : undefined;
    });
  }
}

/** The variable or the load that a value is just the value of. */
function sourceOf({ root, offset, terms }: Value): Source | undefined {
  if (offset !== 0 || terms.length !== (root ? 0 : 1)) return undefined;
  if (root) return root.kind === "typed" && root.form !== "object" ? root.source : undefined;
  return terms[0].stride === 1 ? terms[0].atom?.source : undefined;
}

/** A gather, or a vector of unknown length, goes by its first lane. */
function bytesOf({ effects }: Op, { bytes }: Access): number {
  return bytes ?? (effects?.laneBits ?? BITS_PER_BYTE) / BITS_PER_BYTE;
}

/** The access that an instruction's memory operand makes. */
function dataAccessOf(op: Op): Access | undefined {
  const { effects, code, text } = op;
  if (!effects?.operands.some(({ kind }) => kind === "memory")) return undefined;
  if (code.language === "go" && NIL_CHECK.test(text)) return undefined;
  if (effects.operation === "string" || effects.opcode === "pop") return undefined;
  return effects.accesses.at(0);
}
