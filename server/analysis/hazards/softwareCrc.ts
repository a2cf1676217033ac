// A CRC computed from a table, on a core with instructions for it.

import type { Polynomial } from "../../api/facts";
import { getOrCreate, groupBy } from "../../base/collections";
import type { Code, Op } from "../code";
import { refOf } from "../ref";
import { add, type Atom, atomOf, atomValue, keyOf, type Load, type Value, type Xor } from "../values/value";
import { identifyTable } from "./crcTables";
import { BUSY_CORE, type Hazard, type Rule } from "./rule";

const BYTE_BITS = 8;
const WORD_BYTES = 4;

/** A load from a table of 256 entries. */
interface Lookup {
  load: Load;
  index: Atom;
  /** Absent where the table is reached through a pointer that we cannot follow. */
  table?: number;
}

/** A lookup that is part of a CRC, and the instruction that folds it in. */
interface Step extends Lookup {
  fold: Op;
  /** Absent where the table cannot be read. */
  polynomial?: Polynomial;
}

export const softwareCrc: Rule<"software-crc"> = {
  id: "software-crc",
  family: "job",
  place: 6,
  firesOn: "A table-driven CRC-32 or CRC-32C on a core that has the instruction. It reads the table",
  quietOn: "Other polynomials. Bitwise and MSB-first CRCs are not recognised",
  bearsOn: ["chain", ...BUSY_CORE, "unknown"],
  find({ code, core, ops, measured }) {
    const folds = core.hasCrc
      ? ops.filter(({ effects }) => effects?.opcode === "xor" && effects.operation === "integer")
      : [];
    // Beside the instructions, a table is for cores without them, unless a recording shows it in use.
    if (folds.length === 0 || (!measured && code.ops.some(({ effects }) => effects?.operation === "crc")))
      return [];
    const identify = tableReader(code);
    const steps = folds.flatMap((fold) => stepsAt(fold, identify));
    // Where a function shows one table, a pointer that we lost track of is likely to be to the same.
    const known = steps.filter(({ polynomial }) => polynomial);
    const possible = (known.length > 0 ? known : steps).filter(
      ({ polynomial }) => polynomial !== "CRC-32" || code.architecture === "aarch64",
    );
    return [...groupBy(possible, ({ fold }) => fold.block.loop).values()].map(hazardOf);
  },
};

type Identify = (lookup: Lookup) => ReturnType<typeof identifyTable>;

function tableReader({ image }: Code): Identify {
  const known = new Map<number, ReturnType<Identify>>();
  return ({ table, load }) =>
    table === undefined ? "unread" : getOrCreate(known, table, () => identifyTable(image, table, load.bytes));
}

function stepsAt(fold: Op, identify: Identify): Step[] {
  const result = atomOf(fold.code.values.resultOf(fold));
  if (result?.kind !== "xor") return [];
  const lookups = result.parts.flatMap((part) => lookupOf(part) ?? []);
  return lookups.flatMap((lookup) => {
    const contents = identify(lookup);
    if (contents === "other") return [];
    // Some hashes borrow a CRC's table.
    const isCrc = lookups.length >= WORD_BYTES || result.parts.some(restOf);
    if (contents !== "unread") return isCrc ? { ...lookup, fold, polynomial: contents } : [];
    const hasShape = isByteStep(lookup, result) || isSlicedStep(lookup, lookups, result);
    return hasShape && lookup.load.bytes === WORD_BYTES ? { ...lookup, fold } : [];
  });
}

function lookupOf(value: Value): Lookup | undefined {
  const load = atomOf(value);
  if (load?.kind !== "load" || load.bytes < WORD_BYTES) return undefined;
  const address = load.address();
  // Some tables keep their 32 bits in longs.
  const index = address.terms.find(({ atom, factor }) => factor === load.bytes && isByte(atom))?.atom;
  return index && { load, index, table: addressOf(add(address, atomValue(index), -load.bytes)) };
}

function isByte(atom: Atom | undefined): boolean {
  if (atom?.kind === "xor") return atom.parts.map(atomOf).every(isByte);
  return atom?.kind === "field"
    ? atom.width === BYTE_BITS
    : atom?.kind === "load" && atom.bytes === 1 && !atom.isSigned;
}

/** A constant, or a constant past a pointer in the binary's data, as in the global offset table. */
function addressOf({ terms: [term, other], offset }: Value): number | undefined {
  if (!term) return offset;
  const { atom, factor } = term;
  if (other || factor !== 1 || atom.kind !== "load" || atom.address().terms.length > 0) return undefined;
  const pointer = atom.op.code.image.pointerAt(atom.address().offset);
  return pointer ? pointer + offset : undefined;
}

/** The values whose low bytes are XORed to make the low byte of this one. */
function lowParts(value: Value): Value[] {
  const atom = atomOf(value);
  if (atom?.kind === "xor") return atom.parts.flatMap(lowParts);
  return atom?.kind === "field" && atom.shift === 0 ? lowParts(atom.of) : [value];
}

/** `table[(crc ^ data) & 0xff] ^ (crc >> 8)`. Without the data, it is the code that builds the tables for slicing. */
function isByteStep({ index }: Lookup, { parts }: Xor): boolean {
  const mixed = lowParts(atomValue(index));
  const inputs = mixed.filter((part) => atomOf(part)?.kind !== "field" && !lookupOf(part));
  const isMixed = (crc: Value): boolean => mixed.some((part) => keyOf(part) === keyOf(crc));
  return (
    inputs.length >= 2 &&
    parts.flatMap((part) => restOf(part) ?? []).some((crc) => lowParts(crc).every(isMixed))
  );
}

/** The `crc` of a value that is `crc >> 8`. */
function restOf(value: Value): Value | undefined {
  const atom = atomOf(value);
  return atom?.kind === "field" && atom.shift === BYTE_BITS && atom.width >= 3 * BYTE_BITS
    ? atom.of
    : undefined;
}

/** Each byte of `crc ^ word` is looked up, and the XOR of them all is the next iteration's `crc`. */
function isSlicedStep({ index, load }: Lookup, lookups: Lookup[], result: Xor): boolean {
  const word = index.kind === "field" ? atomOf(index.of) : undefined;
  if (word?.kind !== "xor") return false;
  const shifts = lookups.flatMap((other) =>
    other.index.kind === "field" && atomOf(other.index.of)?.id === word.id ? other.index.shift : [],
  );
  const isCarried = (part: Value): boolean => load.op.code.values.isCarried(part, atomValue(result));
  return new Set(shifts).size >= WORD_BYTES && word.parts.some(isCarried);
}

function hazardOf(steps: Step[]): Hazard<"software-crc"> {
  const { load, fold, polynomial, table } = steps.find((step) => step.polynomial) ?? steps[0];
  const { loop } = fold.block;
  return {
    at: load.op,
    related: steps.flatMap((step) => [step.load.op, step.fold]),
    touches: loop?.isInnermost
      ? loop.ops()
      : [...new Set(steps.map((step) => step.fold.block))].flatMap(({ ops }) => ops),
    facts: { fold: refOf(fold), table: polynomial && { address: table ?? 0, polynomial } },
    confidence: polynomial ? "high" : "medium",
  };
}
