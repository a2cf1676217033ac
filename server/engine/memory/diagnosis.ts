// Who uses which part of a contended line, and the change that would stop the contention.

import { samplesOf } from "../../analysis/sharing/verdict";
import {
  fieldsIn,
  type LineAccess,
  type LinePart,
  type Padding,
  type SharedLine,
  type SharingDiagnosis,
} from "../../api/memory";
import { groupBy, maxBy } from "../../base/collections";
import { alignUp } from "../../base/cursor";

type Line = Omit<SharedLine, "diagnosis">;

/** Below this part of the busiest, accesses are strays, such as those that set a line up or read its totals. */
const STRAY_SHARE = 0.05;
const LANGUAGES: [RegExp, SharingDiagnosis["language"]][] = [
  [/\.(cc|cpp|cxx|c\+\+|C|hh|hpp|hxx)$/, "c++"],
  [/\.rs$/, "rust"],
  [/\.go$/, "go"],
];

export function diagnose(line: Line, lineSize: number): SharingDiagnosis {
  const parts = partsOf(line);
  const groups = groupsOf(parts);
  const writers = groups.map((group) => [...new Set(group.flatMap((part) => part.writers))]);
  const hasOneWriterEach =
    writers.every(({ length }) => length === 1) && new Set(writers.flat()).size === groups.length;
  return {
    groups,
    shared: sharedAmong(parts),
    isOneEach: hasOneWriterEach && groups.length > 2 && !line.isMixed && !line.isWriterUnseen,
    padding: groups
      .slice(1)
      .map(([part], index) => paddingBetween(groups[index].at(-1) ?? part, part, lineSize)),
    language: languageOf(line),
    uses: usesOf(line),
  };
}

/** It depends on the level at which the names of the two neighbours part. */
function paddingBetween(before: LinePart, after: LinePart, lineSize: number): Padding {
  const [own, other] = [after.field?.path ?? [], before.field?.path ?? []];
  const depth = own.findIndex(({ name }, level) => name !== other.at(level)?.name);
  if (depth < 0) return { kind: "gap", before: after.start, mayBeTwoObjects: !after.field };
  const { kind, name, start, end } = own[depth];
  if (kind !== "element") return { kind: "align", name };
  const [size, padded, array] = [end - start, alignUp(end - start, lineSize), own[depth - 1].name];
  return size === padded ? { kind: "alignArray", array } : { kind: "padElement", array, size, padded };
}

function partsOf({ accesses, fields, isWriterUnseen }: Line): LinePart[] {
  // A library's lock is accessed at several offsets, and no padding can go between those.
  const startOf = (access: LineAccess): number => {
    const field = fields.length > 1 ? fieldsIn(fields, access).at(0) : undefined;
    return field?.isTyped ? field.start : access.offset;
  };
  const atOffsets = [...withoutStrays(groupBy(accesses, startOf)).values()];
  const isWrite = ({ writes }: LineAccess): boolean => writes || isWriterUnseen;
  const mostWrites = Math.max(...atOffsets.map((same) => samplesOf(same.filter(isWrite))));
  const usersOf = (some: LineAccess[]): number[] => [
    ...withoutStrays(groupBy(some, ({ user }) => user)).keys(),
  ];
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

function writesOf(accesses: LineAccess[]): number {
  return samplesOf(accesses.filter(({ writes }) => writes));
}

/** A write is no stray for being rare, if it is the only kind that the line gets. */
function withoutStrays<K>(groups: Map<K, LineAccess[]>): Map<K, LineAccess[]> {
  const measures = [samplesOf, writesOf];
  const limits = measures.map((measure) =>
    Math.max(1, STRAY_SHARE * Math.max(...[...groups.values()].map((some) => measure(some)))),
  );
  return new Map(
    [...groups].filter(([, some]) => measures.some((measure, index) => measure(some) >= limits[index])),
  );
}

function groupsOf(parts: LinePart[]): LinePart[][] {
  const groups: LinePart[][] = [];
  for (const [index, part] of parts.entries()) {
    if (index > 0 && belongTogether(parts[index - 1], part)) groups[groups.length - 1].push(part);
    else groups.push([part]);
  }
  return groups.length > 1 ? groups : parts.map((part) => [part]);
}

function belongTogether(a: LinePart, b: LinePart): boolean {
  if (b.start < a.end || a.writers.length + b.writers.length === 0) return true;
  const everyone = new Set([...a.users, ...b.users]).size;
  const common = a.users.length + b.users.length - everyone;
  return everyone === 1 || (a.writers.length > 0 && b.writers.length > 0 && 2 * common > everyone);
}

function sharedAmong(parts: LinePart[]): LinePart[] {
  const overlaps = (a: LinePart, b: LinePart): boolean => a.start < b.end && b.start < a.end;
  const written = parts.filter(({ writers }) => writers.length > 0);
  const shared = written.filter(
    (part) => new Set(parts.flatMap((other) => (overlaps(part, other) ? other.users : []))).size > 1,
  );
  return shared.length > 0 ? shared : written;
}

function languageOf({ accesses, fields }: Line): SharingDiagnosis["language"] {
  const files = [
    ...fields.flatMap(({ path }) => path[0].declared?.file ?? []),
    ...accesses.flatMap(({ accessor }) => accessor.frames.at(-1)?.file ?? []),
  ];
  return LANGUAGES.find(([pattern]) => files.some((file) => pattern.test(file)))?.[1] ?? "c";
}

/** An atomic may be a call into a library, which leaves no line of the user's own. */
function usesOf({ accesses, fields, samples }: Line): SharingDiagnosis["uses"] {
  const own = accesses.filter(({ accessor }) => accessor.ownLine?.source);
  if (own.length === 0) return undefined;
  const byLine = groupBy(own, ({ accessor: { ownLine } }) => `${ownLine?.line} ${ownLine?.source?.path}`);
  return [...byLine.values()].flatMap((same) => {
    const line = same[0].accessor.ownLine;
    const isStray =
      samplesOf(same) < STRAY_SHARE * samples && writesOf(same) <= STRAY_SHARE * writesOf(accesses);
    const names = new Set(same.flatMap((access) => fieldsIn(fields, access).map(({ name }) => name)));
    return line && !isStray ? { line, writes: writesOf(same) > 0, fields: [...names] } : [];
  });
}
