// A contended line in words: who uses what, and the change that would stop it. `Backticks` mark code.

import type { LinePart, Padding, SharedLine, SharingDiagnosis } from "../../api/memory";
import { countOf, formatShare, listSome } from "../../base/text";
import { byteRange } from "../page/plotTables";

interface Dialect {
  align(size: number): string;
  padElement(size: number, padding: number): string;
  allocate(size: number): string;
}

const MAX_STEPS = 4;
const DIALECTS: Record<SharingDiagnosis["language"], Dialect> = {
  c: {
    align: (size) => `declare it \`_Alignas(${size})\``,
    padElement: (size) => `make the element a struct whose first member is \`_Alignas(${size})\``,
    allocate: (size) => `allocate each with \`aligned_alloc(${size}, …)\``,
  },
  "c++": {
    align: (size) => `declare it \`alignas(${size})\``,
    padElement: (size) => `make the element a \`struct alignas(${size})\``,
    allocate: (size) => `declare their type \`alignas(${size})\``,
  },
  rust: {
    align: (size) => `wrap it in a struct with \`#[repr(align(${size}))]\``,
    padElement: (size) => `make the element a struct with \`#[repr(align(${size}))]\``,
    allocate: (size) => `give their type \`#[repr(align(${size}))]\``,
  },
  go: {
    align: (size) => `put a field \`_ [${size}]byte\` before it`,
    padElement: (_, padding) => `make the element a struct that ends in \`_ [${padding}]byte\``,
    allocate: (size) => `end their type with \`_ [${size}]byte\``,
  },
};

export function summaryOf(line: SharedLine): string {
  const { groups, shared, isOneEach } = line.diagnosis;
  if (line.kind === "true") return `True sharing: the threads need the same data, ${describe(shared, line)}.`;
  if (isOneEach)
    return `False sharing: ${namesOf(groups.flat())} are in one cache line, and ${groups.length} threads each write their own part.`;
  const [first, ...others] = groups.map((group) => describe(group, line));
  const rest = others.length > 0 ? ` is in one cache line with ${listSome(others, 3)}` : " is used in parts";
  const mixed = line.isMixed
    ? ` About ${formatShare(1 - line.falseShare, 0)} of the contention is true sharing.`
    : "";
  return `False sharing: ${first}${rest}.${mixed}`;
}

export function adviceFor({ kind, isMixed, diagnosis }: SharedLine, lineSize: number): string[] {
  const { groups, shared, padding, language } = diagnosis;
  if (kind === "true") return [`Padding will not help. ${splitting(shared, lineSize)}`];
  const steps = new Set(padding.map((step) => paddingText(step, DIALECTS[language], lineSize)));
  const isUntyped = groups.flat().some(({ field }) => field?.isTyped === false);
  return [
    ...[...steps].slice(0, MAX_STEPS),
    ...(isMixed ? [`Padding leaves the true sharing. ${splitting(shared, lineSize)}`] : []),
    ...(isUntyped ? ["Build with -g to see the names of the fields."] : []),
  ];
}

function paddingText(step: Padding, dialect: Dialect, lineSize: number): string {
  switch (step.kind) {
    case "gap": {
      const gap = `Put ${countOf(lineSize - step.before, "byte")} of padding before byte ${step.before}, so that it starts a new cache line.`;
      return step.mayBeTwoObjects
        ? `${gap} If these are separate objects, ${dialect.allocate(lineSize)}.`
        : gap;
    }
    case "align":
      return `Start \`${step.name}\` on a new cache line: ${dialect.align(lineSize)}.`;
    case "alignArray":
      return `The elements of \`${step.array}\` are whole lines long, but do not start on one: ${dialect.align(lineSize)}.`;
    case "padElement":
      return (
        `Pad each element of \`${step.array}\` from ${step.size} to ${step.padded} bytes: ` +
        `${dialect.padElement(lineSize, step.padded - step.size)}. Or work on a local copy, and store it once at the end.`
      );
  }
}

function splitting(shared: LinePart[], lineSize: number): string {
  const names = namesOf(shared);
  if (new Set(shared.flatMap(({ writers }) => writers)).size < 2)
    return `Write ${names} less often, in batches, or let the readers keep a copy.`;
  return (
    `Split ${names} into a copy for each thread or CPU, each on its own ${lineSize}-byte line, and combine the copies when reading. ` +
    "For a lock, take it less often, or use several that each guard a part."
  );
}

function describe(group: LinePart[], { isWriterUnseen }: SharedLine): string {
  const writers = new Set(group.flatMap((part) => part.writers));
  const readers = new Set(group.flatMap(({ users }) => users).filter((user) => !writers.has(user)));
  const uses = [
    ...(writers.size > 0
      ? [`${isWriterUnseen ? "used" : "written"} by ${countOf(writers.size, "thread")}`]
      : []),
    ...(readers.size > 0 ? [`read by ${countOf(readers.size, writers.size > 0 ? "other" : "thread")}`] : []),
  ];
  return `${namesOf(group)} (${uses.join(", ")})`;
}

function namesOf(parts: LinePart[]): string {
  const nameOf = ({ field, ...range }: LinePart): string => {
    if (!field) return `${range.end - range.start > 1 ? "bytes" : "byte"} ${byteRange(range)}`;
    return `\`${field.name}${field.isTyped || field.start === range.start ? "" : `+${range.start - field.start}`}\``;
  };
  return listSome([...new Set(parts.map(nameOf))], 3);
}
