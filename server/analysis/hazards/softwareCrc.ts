// A CRC computed from a table, on a core with instructions for it.

import { formatAddress } from "../../base/address";
import { getOrCreate, groupBy } from "../../base/collections";
import { cite } from "../cite";
import type { Code, Op } from "../code";
import { add, type Atom, atomOf, atomValue, keyOf, type Load, type Value, type Xor } from "../values/value";
import { identifyTable, type Polynomial } from "./crcTables";
import type { Hazard, Rule, Scope } from "./rule";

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

export const softwareCrc: Rule = {
  id: "software-crc",
  family: "job",
  place: 6,
  firesOn: "A table-driven CRC-32 or CRC-32C on a core that has the instruction. It reads the table",
  quietOn: "Other polynomials. Bitwise and MSB-first CRCs are not recognised",
  find(scope) {
    const { code, core, ops, measured } = scope;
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
    return [...groupBy(possible, ({ fold }) => fold.block.loop).values()].map((group) =>
      hazardOf(group, scope),
    );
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

function hazardOf(steps: Step[], { code, core }: Scope): Hazard {
  const { load, fold, polynomial, table } = steps.find((step) => step.polynomial) ?? steps[0];
  const { loop } = fold.block;
  const found = `${cite(load.op)} looks up a byte, and ${cite(fold)} folds the entry in.`;
  const contents = polynomial
    ? `The table at ${formatAddress(table ?? 0)} is that of ${polynomial}.`
    : "The binary does not show what the table holds, so the polynomial is not known.";
  return {
    at: load.op,
    related: steps.flatMap((step) => [step.load.op, step.fold]),
    touches: loop?.isInnermost
      ? loop.ops()
      : [...new Set(steps.map((step) => step.fold.block))].flatMap(({ ops }) => ops),
    summary: polynomial
      ? `This computes ${polynomial} from a table, where ${core.name} has an instruction for it.`
      : `This computes a CRC from a table, where ${core.name} may have an instruction for it.`,
    evidence: `${found} ${contents}`,
    fix: code.architecture === "aarch64" ? armFix(polynomial) : x86Fix(polynomial),
  };
}

function armFix(polynomial: Polynomial | undefined): Hazard["fix"] {
  const stem = polynomial === "CRC-32C" ? "crc32c" : "crc32";
  const use = `\`${stem}x\` for eight bytes at a time, and \`${stem}b\` for the rest.`;
  const call = `\`__${stem}d\` and \`__${stem}b\` from \`<arm_acle.h>\`, and compile with \`-march=armv8-a+crc\`.`;
  if (polynomial) return { assembly: `Use ${use}`, source: `Call ${call}` };
  return {
    assembly: `If the polynomial is CRC-32's (0xedb88320), use ${use} For CRC-32C (0x82f63b78) they are \`crc32cx\` and \`crc32cb\`.`,
    source: `For CRC-32, call ${call} For CRC-32C they are \`__crc32cd\` and \`__crc32cb\`.`,
  };
}

function x86Fix(polynomial: Polynomial | undefined): Hazard["fix"] {
  const use = "`crc32` on eight bytes at a time, and on single bytes for the rest.";
  const call = "`_mm_crc32_u64` and `_mm_crc32_u8` from `<nmmintrin.h>`, and compile with `-msse4.2`.";
  if (polynomial) return { assembly: `Use ${use}`, source: `Call ${call}` };
  return {
    assembly: `If the polynomial is CRC-32C's (0x82f63b78), use ${use} It computes no other CRC, not even zlib's.`,
    source: `For CRC-32C, call ${call}`,
  };
}
