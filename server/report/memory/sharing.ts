// Contended cache lines as the sections of a page.

import { fieldsIn, type LineAccess, type SharedLine, type Sharing } from "../../api/memory";
import { formatAddress } from "../../base/address";
import { groupBy, sumBy } from "../../base/collections";
import { baseName, countOf, formatCount, listSome } from "../../base/text";
import { count, countCell, quotient, shareCell } from "../page/amounts";
import { note, numeric, prose, sourceSpan } from "../page/content";
import type { Block, ByteMap, Cell, Facts, Section, Table } from "../page/model";
import { byteRange } from "../page/plotTables";
import { ACCESSOR_COLUMNS, accessorCells, inPage, meanCyclesCell } from "./accessors";
import { adviceFor, summaryOf } from "./advice";

export const DEFAULT_LINES_SHOWN = 10;
const MAX_RANKED = 50;
/** A narrow page leaves out the later figures. */
const MAIN_FIGURES = 2;
const MAX_MAP_ROWS = 32;
const MAX_INSTRUCTION_ROWS = 24;

/** The ranking, and then the first `limit` lines in detail. */
export function sharingSections(sharing: Sharing, limit: number, notes: Sharing["problems"] = []): Section[] {
  const { lines, samples, peerHits, lineSize } = sharing;
  const sampled = `${formatCount(samples)} sampled accesses`;
  const falselyShared = lines.filter(({ kind }) => kind === "false").length;
  const headline =
    lines.length === 0
      ? `No cache line is contended, in ${sampled} with ${countOf(peerHits, "peer hit")}.`
      : `${countOf(lines.length, "contended line")} of ${lineSize} bytes, in ${sampled}: ${falselyShared} with false sharing, ` +
        `${lines.length - falselyShared} with true sharing. A peer hit is a load whose data came from another core's cache.`;
  const blocks: Block[] = [
    { kind: "paragraph", text: headline },
    ...(lines.length > 0 ? cut(ranking(sharing), Math.max(limit, MAX_RANKED), "line") : []),
    ...notes.map(({ message }) => note(message)),
  ];
  const details = lines.slice(0, limit).map((line, index) => ({
    title: `${index + 1}. ${nameOf(line)}`,
    blocks: lineBlocks(line, lineSize),
  }));
  return [{ title: "Contended cache lines", blocks }, ...details];
}

function ranking({ lines, peerHits }: Sharing): Table {
  const allHits = count(peerHits, "All peer hits");
  const figures = ["Peer hits", "Of all", "Samples", "Mean cycles", "Threads", "CPUs"];
  return {
    kind: "table",
    columns: [
      numeric("#"),
      { title: "Sharing" },
      { title: "Data" },
      ...figures.map((title, index) => ({ ...numeric(title), isMinor: index >= MAIN_FIGURES })),
    ],
    rows: lines.map((line, index): Cell[] => {
      const [hits, cpus] = [count(line.peerHits), cpusOf(line.accesses).length];
      return [
        countCell(index + 1),
        line.isMixed ? "false and true" : line.kind,
        { text: nameOf(line), style: "code" },
        countCell(hits),
        shareCell(quotient(hits, allHits)),
        countCell(line.samples),
        meanCyclesCell(line.accesses),
        countCell(new Set(line.accesses.map(({ user }) => user)).size),
        cpus > 0 ? countCell(cpus) : "",
      ];
    }),
  };
}

function lineBlocks(line: SharedLine, lineSize: number): Block[] {
  const doubts = [
    line.isWriterUnseen && "No write was sampled, but loads found the line changed by another core.",
    line.peerHits === 0 &&
      "No peer hit was sampled. The threads used the line at the same time, so contention is inferred.",
  ];
  return [
    { kind: "paragraph", text: prose(summaryOf(line)) },
    ...doubts.flatMap((text) => (text ? note(text) : [])),
    { kind: "list", items: adviceFor(line, lineSize).map(prose) },
    factsOf(line),
    ...cut(byteMapOf(line, lineSize), MAX_MAP_ROWS, "thread"),
    ...cut(instructionTable(line), MAX_INSTRUCTION_ROWS, "row"),
  ];
}

function factsOf({ address, pid, home, fields }: SharedLine): Facts {
  const inBinary = home ? `, ${formatAddress(home.address)} in ${home.module}` : "";
  const place = address < 0 ? kernelPlace(address) : `${formatAddress(address)} in process ${pid}${inBinary}`;
  const variables = new Map(fields.map(({ path: [variable] }) => [variable.name, variable.declared]));
  const declarations = [...variables].flatMap(([name, declared]) =>
    declared
      ? {
          name: "Declared",
          value: [{ text: name, style: "code" as const }, " at ", sourceSpan(declared)],
        }
      : [],
  );
  return { kind: "facts", rows: [{ name: "Address", value: place }, ...declarations] };
}

function byteMapOf({ accesses, fields }: SharedLine, size: number): ByteMap {
  const rows = busiestFirst(groupBy(accesses, ({ user }) => user)).map((own) => ({
    name: threadName(own[0]),
    spans: [...groupBy(own, ({ offset, end, writes }) => [offset, end, writes].join()).values()].map(
      (same) => ({
        start: same[0].offset,
        end: same[0].end,
        access: same[0].writes ? ("write" as const) : ("read" as const),
        detail: [
          countOf(samplesOf(same), "sample"),
          ...(peerHitsOf(same) > 0 ? [countOf(peerHitsOf(same), "peer hit")] : []),
          ...(cpusOf(same).length > 0 ? [`on CPU ${listSome(cpusOf(same).map(String))}`] : []),
        ].join(", "),
      }),
    ),
  }));
  const clipped = fields.map(({ name, start, end }) => ({
    name,
    start: Math.max(start, 0),
    end: Math.min(end, size),
  }));
  return { kind: "byteMap", size, fields: clipped, rows };
}

function instructionTable({ accesses, fields }: SharedLine): Table {
  const byInstruction = groupBy(accesses, ({ accessor, offset, writes }) =>
    [accessor.module.path, accessor.fileOffset, offset, writes].join(),
  );
  const rows = busiestFirst(byInstruction).map((same): Cell[] => [
    byteRange({ start: same[0].offset, end: same[0].end }),
    ...(fields.length > 0
      ? [
          listSome(
            fieldsIn(fields, same[0]).map(({ name }) => name),
            2,
          ),
        ]
      : []),
    same[0].writes ? "write" : "read",
    countCell(samplesOf(same)),
    countCell(peerHitsOf(same)),
    meanCyclesCell(same),
    listSome(cpusOf(same).map(String), 4),
    ...accessorCells(same[0].accessor),
  ]);
  const titled = (...titles: string[]): Table["columns"] => titles.map((title) => ({ title }));
  const columns = [
    ...titled("Bytes", ...(fields.length > 0 ? ["Field"] : []), "Access"),
    ...["Samples", "Peer hits", "Mean cycles"].map(numeric),
    { title: "CPUs", isMinor: true },
    ...ACCESSOR_COLUMNS,
  ];
  return { kind: "table", columns, rows };
}

function kernelPlace(address: number): string {
  return `kernel memory ${inPage(address)}`;
}

/** Its variables, or else the kind of memory that it is in. */
function nameOf({ fields, home, region, address }: SharedLine): string {
  const variables = [...new Set(fields.map(({ path }) => path[0].name))];
  if (variables.length > 0) return listSome(variables, 3);
  if (address < 0) return kernelPlace(address);
  if (home) return `${formatAddress(home.address)} in ${home.module}`;
  const isAnonymous = region && /^(\/\/anon|\/dev\/zero|\/anon_hugepage)/.test(region.name);
  const name = isAnonymous ? "anonymous memory" : region && baseName(region.name);
  return `${formatAddress(address)}${name ? ` in ${region?.isShared ? "shared " : ""}${name}` : ""}`;
}

function threadName({ thread: { name, tid }, cpu }: LineAccess): string {
  return tid > 0 ? `${name || "thread"} ${tid}` : cpu === undefined ? "unknown thread" : `CPU ${cpu}`;
}

function cut(block: Table | ByteMap, most: number, noun: string): Block[] {
  if (block.rows.length <= most) return [block];
  const shown = { ...block, rows: block.rows.slice(0, most) } as Block;
  const text = `Not shown: ${countOf(block.rows.length - most, `more ${noun}`)}. "asmheat sharing --json" lists all.`;
  return [shown, note(text)];
}

/** Groups that tie keep their order, which is by offset. */
function busiestFirst(groups: Map<unknown, LineAccess[]>): LineAccess[][] {
  return [...groups.values()].sort((a, b) => samplesOf(b) - samplesOf(a));
}

function cpusOf(accesses: LineAccess[]): number[] {
  return [...new Set(accesses.flatMap(({ cpu }) => cpu ?? []))].sort((a, b) => a - b);
}

function samplesOf(accesses: LineAccess[]): number {
  return sumBy(accesses, ({ samples }) => samples);
}

function peerHitsOf(accesses: LineAccess[]): number {
  return sumBy(accesses, ({ peerHits }) => peerHits);
}
