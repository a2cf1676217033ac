// A contended line in words: who uses what, and the change that would stop it. `Backticks` mark code.

import { samplesOf } from "../../analysis/sharing/verdict";
import { groupBy, maxBy } from "../../base/collections";
import { alignUp } from "../../base/cursor";
import { countOf, formatShare, listSome } from "../../base/text";
import type { Field } from "../../engine/memory/fields";
import { fieldsIn, type LineAccess, type SharedLine } from "../../engine/memory/sharing";
import { byteRange } from "../page/plotTables";

/** The accesses to one field or, where fields do not tell them apart, at one offset. */
interface Piece {
  start: number;
  end: number;
  field: Field | undefined;
  users: Set<number>;
  writers: Set<number>;
}

interface Dialect {
  align(size: number): string;
  padElement(size: number, padding: number): string;
  allocate(size: number): string;
}

/** Below this part of the busiest, accesses are strays, such as those that set a line up or read its totals. */
export const STRAY_SHARE = 0.05;
const MAX_STEPS = 4;

const C: Dialect = {
  align: (size) => `declare it \`_Alignas(${size})\``,
  padElement: (size) => `make the element a struct whose first member is \`_Alignas(${size})\``,
  allocate: (size) => `allocate each with \`aligned_alloc(${size}, …)\``,
};
const CPP: Dialect = {
  align: (size) => `declare it \`alignas(${size})\``,
  padElement: (size) => `make the element a \`struct alignas(${size})\``,
  allocate: (size) => `declare their type \`alignas(${size})\``,
};
const RUST: Dialect = {
  align: (size) => `wrap it in a struct with \`#[repr(align(${size}))]\``,
  padElement: (size) => `make the element a struct with \`#[repr(align(${size}))]\``,
  allocate: (size) => `give their type \`#[repr(align(${size}))]\``,
};
const GO: Dialect = {
  align: (size) => `put a field \`_ [${size}]byte\` before it`,
  padElement: (_, padding) => `make the element a struct that ends in \`_ [${padding}]byte\``,
  allocate: (size) => `end their type with \`_ [${size}]byte\``,
};
const DIALECTS: [RegExp, Dialect][] = [
  [/\.(cc|cpp|cxx|c\+\+|C|hh|hpp|hxx)$/, CPP],
  [/\.rs$/, RUST],
  [/\.go$/, GO],
];

export function summaryOf(line: SharedLine): string {
  const pieces = piecesOf(line);
  if (line.kind === "true") {
    const shared = sharedAmong(pieces);
    return `True sharing: the threads need the same data, ${describe(shared, line)}.`;
  }
  const groups = groupsOf(pieces);
  const writers = groups.map((group) => [...new Set(group.flatMap((piece) => [...piece.writers]))]);
  const isOneEach =
    writers.every(({ length }) => length === 1) && new Set(writers.flat()).size === groups.length;
  if (isOneEach && groups.length > 2 && !line.isMixed && !line.isWriterUnseen)
    return `False sharing: ${namesOf(pieces)} are in one cache line, and ${groups.length} threads each write their own part.`;
  const [first, ...others] = groups.map((group) => describe(group, line));
  const rest = others.length > 0 ? ` is in one cache line with ${listSome(others, 3)}` : " is used in parts";
  const mixed = line.isMixed
    ? ` About ${formatShare(1 - line.falseShare, 0)} of the contention is true sharing.`
    : "";
  return `False sharing: ${first}${rest}.${mixed}`;
}

export function adviceFor(line: SharedLine, lineSize: number): string[] {
  const pieces = piecesOf(line);
  if (line.kind === "true") return [`Padding will not help. ${splitting(sharedAmong(pieces), lineSize)}`];
  const groups = groupsOf(pieces);
  const dialect = dialectOf(line);
  const steps = groups
    .slice(1)
    .map(([piece], index) => padding(groups[index].at(-1) ?? piece, piece, dialect, lineSize));
  const isUntyped = pieces.some(({ field }) => field?.isTyped === false);
  return [
    ...[...new Set(steps)].slice(0, MAX_STEPS),
    ...(line.isMixed ? [`Padding leaves the true sharing. ${splitting(sharedAmong(pieces), lineSize)}`] : []),
    ...(isUntyped ? ["Build with -g to see the names of the fields."] : []),
  ];
}

/** How to get two neighbours onto different lines. That depends on the level at which their names part. */
function padding(before: Piece, after: Piece, dialect: Dialect, lineSize: number): string {
  const [own, other] = [after.field?.path ?? [], before.field?.path ?? []];
  const depth = own.findIndex(({ name }, level) => name !== other.at(level)?.name);
  if (depth < 0) {
    const gap =
      `Put ${countOf(lineSize - after.start, "byte")} of padding before byte ${after.start}, ` +
      "so that it starts a new cache line.";
    return after.field ? gap : `${gap} If these are separate objects, ${dialect.allocate(lineSize)}.`;
  }
  const { kind, name, start, end } = own[depth];
  if (kind !== "element") return `Start \`${name}\` on a new cache line: ${dialect.align(lineSize)}.`;
  const [size, padded] = [end - start, alignUp(end - start, lineSize)];
  const array = own[depth - 1].name;
  if (size === padded)
    return `The elements of \`${array}\` are whole lines long, but do not start on one: ${dialect.align(lineSize)}.`;
  return (
    `Pad each element of \`${array}\` from ${size} to ${padded} bytes: ${dialect.padElement(lineSize, padded - size)}. ` +
    "Or work on a local copy, and store it once at the end."
  );
}

function splitting(shared: Piece[], lineSize: number): string {
  const names = namesOf(shared);
  if (new Set(shared.flatMap(({ writers }) => [...writers])).size < 2)
    return `Write ${names} less often, in batches, or let the readers keep a copy.`;
  return (
    `Split ${names} into a copy for each thread or CPU, each on its own ${lineSize}-byte line, and combine the copies when reading. ` +
    "For a lock, take it less often, or use several that each guard a part."
  );
}

function piecesOf({ accesses, fields, isWriterUnseen }: SharedLine): Piece[] {
  // A library's lock is accessed at several offsets, and no padding can go between those.
  const startOf = (access: LineAccess): number => {
    const field = fields.length > 1 ? fieldsIn(fields, access).at(0) : undefined;
    return field?.isTyped ? field.start : access.offset;
  };
  const atOffsets = [...withoutStrays(groupBy(accesses, startOf)).values()];
  const isWrite = ({ writes }: LineAccess): boolean => writes || isWriterUnseen;
  const mostWrites = Math.max(...atOffsets.map((same) => samplesOf(same.filter(isWrite))));
  const usersOf = (some: LineAccess[]): Set<number> =>
    new Set(withoutStrays(groupBy(some, ({ user }) => user)).keys());
  return atOffsets.map((same) => {
    const usual = maxBy(same, ({ samples }) => samples) ?? same[0];
    const writes = same.filter(isWrite);
    return {
      start: usual.offset,
      end: usual.end,
      field: fieldsIn(fields, usual).at(0),
      users: usersOf(same),
      writers: usersOf(samplesOf(writes) >= STRAY_SHARE * mostWrites ? writes : []),
    };
  });
}

/** A write is no stray for being rare, if it is the only kind that the line gets. */
function withoutStrays<K>(groups: Map<K, LineAccess[]>): Map<K, LineAccess[]> {
  const measures = [samplesOf, (some: LineAccess[]) => samplesOf(some.filter(({ writes }) => writes))];
  const limits = measures.map((measure) =>
    Math.max(1, STRAY_SHARE * Math.max(...[...groups.values()].map(measure))),
  );
  return new Map(
    [...groups].filter(([, some]) => measures.some((measure, index) => measure(some) >= limits[index])),
  );
}

/** Runs of neighbours that may stay together. */
function groupsOf(pieces: Piece[]): Piece[][] {
  const groups: Piece[][] = [];
  for (const [index, piece] of pieces.entries()) {
    if (index > 0 && belongTogether(pieces[index - 1], piece)) groups[groups.length - 1].push(piece);
    else groups.push([piece]);
  }
  return groups.length > 1 ? groups : pieces.map((piece) => [piece]);
}

function belongTogether(a: Piece, b: Piece): boolean {
  if (b.start < a.end || a.writers.size + b.writers.size === 0) return true;
  const everyone = new Set([...a.users, ...b.users]).size;
  const common = a.users.size + b.users.size - everyone;
  return everyone === 1 || (a.writers.size > 0 && b.writers.size > 0 && 2 * common > everyone);
}

/** The pieces that one thread writes and another uses. */
function sharedAmong(pieces: Piece[]): Piece[] {
  const overlaps = (a: Piece, b: Piece): boolean => a.start < b.end && b.start < a.end;
  const written = pieces.filter(({ writers }) => writers.size > 0);
  const shared = written.filter(
    (piece) => new Set(pieces.flatMap((other) => (overlaps(piece, other) ? [...other.users] : []))).size > 1,
  );
  return shared.length > 0 ? shared : written;
}

function describe(group: Piece[], { isWriterUnseen }: SharedLine): string {
  const writers = new Set(group.flatMap(({ writers }) => [...writers]));
  const readers = new Set(group.flatMap(({ users }) => [...users]).filter((user) => !writers.has(user)));
  const uses = [
    ...(writers.size > 0
      ? [`${isWriterUnseen ? "used" : "written"} by ${countOf(writers.size, "thread")}`]
      : []),
    ...(readers.size > 0 ? [`read by ${countOf(readers.size, writers.size > 0 ? "other" : "thread")}`] : []),
  ];
  return `${namesOf(group)} (${uses.join(", ")})`;
}

function namesOf(pieces: Piece[]): string {
  const nameOf = ({ field, ...range }: Piece): string => {
    if (!field) return `${range.end - range.start > 1 ? "bytes" : "byte"} ${byteRange(range)}`;
    return `\`${field.name}${field.isTyped || field.start === range.start ? "" : `+${range.start - field.start}`}\``;
  };
  return listSome([...new Set(pieces.map(nameOf))], 3);
}

function dialectOf({ accesses, fields }: SharedLine): Dialect {
  const files = [
    ...fields.flatMap(({ path }) => path[0].declared?.path ?? []),
    ...accesses.flatMap(({ accessor }) => accessor.frames.at(-1)?.file ?? []),
  ];
  return DIALECTS.find(([pattern]) => files.some((file) => pattern.test(file)))?.[1] ?? C;
}
