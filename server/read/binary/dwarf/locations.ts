// Location expressions (DWARF 5, section 2.6), as far as they come down to a register and a constant.

import { Cursor } from "../../../base/cursor";
import { unlessDamaged } from "../../../base/errors";
import type { Location } from "../../../model/dataType";
import { Opcode } from "./constants";

/** An item on the expression's stack. One with no base is a constant, and NaN is an offset that we cannot know. */
interface Item {
  base?: Location["base"];
  offset: number;
}

/** How many literals, registers and base registers have opcodes of their own. */
const SHORT_FORMS = 32;

/** One for each piece that has such a place. None for an expression that is damaged. */
export function parseLocation(bytes: Buffer): Location[] {
  return unlessDamaged(
    () => new Evaluation(new Cursor(bytes)).run(),
    () => [],
  );
}

class Evaluation {
  private stack: Item[] = [];
  private kind: Location["kind"] = "memory";

  constructor(private readonly cursor: Cursor) {}

  run(): Location[] {
    const { cursor } = this;
    const pieces: Location[] = [];
    let start: number | undefined;
    while (cursor.remaining > 0) {
      const opcode = cursor.u8();
      if (opcode === Opcode.piece) {
        const piece = { start: start ?? 0, size: cursor.uleb() };
        if (!(piece.size > 0 && Number.isSafeInteger(piece.start + piece.size))) return pieces;
        const location = this.take();
        if (location) pieces.push({ ...location, piece });
        start = piece.start + piece.size;
        // The length of an unknown operation is unknown too, so nothing after it can be read.
      } else if (!this.step(opcode)) return pieces;
    }
    const whole = start === undefined ? this.take() : undefined;
    return whole ? [whole] : pieces;
  }

  private take(): Location | undefined {
    const { stack, kind } = this;
    [this.stack, this.kind] = [[], "memory"];
    if (stack.length !== 1) return undefined;
    const [{ base, offset }] = stack;
    return base !== undefined && Number.isSafeInteger(offset) ? { kind, base, offset } : undefined;
  }

  private step(opcode: number): boolean {
    if (opcode === Opcode.gnuUninitialized) return true;
    // A register or a value is the last word on its piece.
    if (this.kind === "value") return false;
    if (opcode === Opcode.stackValue) this.kind = "value";
    else {
      const item = this.operandOf(opcode) ?? this.resultOf(opcode);
      if (!item) return false;
      this.stack.push(item);
    }
    return true;
  }

  private operandOf(opcode: number): Item | undefined {
    const { cursor } = this;
    const isAmong = (first: number): boolean => opcode >= first && opcode < first + SHORT_FORMS;
    if (isAmong(Opcode.firstRegister) || opcode === Opcode.register) {
      this.kind = "value";
      return { base: opcode === Opcode.register ? cursor.uleb() : opcode - Opcode.firstRegister, offset: 0 };
    }
    if (isAmong(Opcode.firstBaseRegister))
      return { base: opcode - Opcode.firstBaseRegister, offset: cursor.sleb() };
    if (isAmong(Opcode.firstLiteral)) return { offset: opcode - Opcode.firstLiteral };
    if (opcode >= Opcode.firstFixedConstant && opcode <= Opcode.lastFixedConstant)
      return { offset: this.fixedConstant(opcode - Opcode.firstFixedConstant) };
    switch (opcode) {
      case Opcode.baseRegister:
        return { base: cursor.uleb(), offset: cursor.sleb() };
      case Opcode.frameBase:
        return { base: "frame", offset: cursor.sleb() };
      case Opcode.callFrameAddress:
        return { base: "cfa", offset: 0 };
      case Opcode.unsignedConstant:
        return { offset: cursor.uleb() };
      case Opcode.signedConstant:
        return { offset: cursor.sleb() };
      case Opcode.implicitValue:
      case Opcode.entryValue:
      case Opcode.gnuEntryValue:
        cursor.skip(cursor.uleb());
        return { offset: NaN };
      default:
        return undefined;
    }
  }

  /** They come in pairs of unsigned and signed, from 1 byte to 8. */
  private fixedConstant(position: number): number {
    const size = 2 ** (position >> 1);
    return position % 2 === 1 && size < 8
      ? this.cursor.signedWord(size as 1 | 2 | 4)
      : this.cursor.word(size);
  }

  private resultOf(opcode: number): Item | undefined {
    const top = this.stack.pop();
    if (!top) return undefined;
    if (opcode === Opcode.dereference) return { offset: NaN };
    if (opcode === Opcode.plusConstant) return { base: top.base, offset: top.offset + this.cursor.uleb() };
    const below = this.stack.pop();
    if (!below || (opcode !== Opcode.plus && opcode !== Opcode.minus)) return undefined;
    if (top.base !== undefined && (below.base !== undefined || opcode === Opcode.minus))
      return { offset: NaN };
    const offset = opcode === Opcode.plus ? below.offset + top.offset : below.offset - top.offset;
    return { base: below.base ?? top.base, offset };
  }
}
