// A page for the terminal.

import { wrap } from "../../base/text";
import { type Colors, paint } from "../terminal";
import { clean, type FullCell, fullCell, plainText, spansOf } from "./content";
import { withinLimits } from "./limits";
import type { Block, ByteMap, Code, Page, Span, Table, Text } from "./model";
import {
  byteMapTable,
  type ByteUse,
  flameTable,
  histogramTable,
  timelineTable,
  useOfBytes,
} from "./plotTables";

const DEFAULT_WIDTH = 100;
const BAR_WIDTH = 12;
const EIGHTHS = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
const BYTE_MARKS: Record<ByteUse, string> = { none: "·", read: "r", write: "W", both: "B" };
const WORD_BYTES = 8;

/** Prose is wrapped to `width`. An empty title is left out. */
export function renderText(page: Page, colors: Colors, width = DEFAULT_WIDTH): string {
  const title = (text: string): string[] => (text ? [colors.bold(colors.underline(clean(text)))] : []);
  const parts = page.sections.flatMap((section) => [
    title(section.title),
    ...section.blocks.flatMap(withinLimits).map((block) => linesOf(block, colors, width)),
  ]);
  return [title(page.title), ...parts]
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join("\n")}\n`)
    .join("\n");
}

function linesOf(block: Block, colors: Colors, width: number): string[] {
  switch (block.kind) {
    case "paragraph": {
      const tint = { warning: colors.yellow, note: colors.dim, none: String }[block.tone ?? "none"];
      return wrap(plainText(block.text), width).map((line) => tint(line));
    }
    case "subheading":
      return [colors.bold(plainText(block.text))];
    case "list":
      return block.items.flatMap((item) => hanging("- ", item, width));
    case "facts": {
      const nameWidth = Math.max(...block.rows.map(({ name }) => clean(name).length));
      return block.rows.flatMap(({ name, value }) =>
        hanging(clean(name).padEnd(nameWidth + 2), value, width),
      );
    }
    case "table":
      return tableLines(block, colors);
    case "code":
      return block.panes.flatMap((pane, index) => [...(index > 0 ? [""] : []), ...paneLines(pane, colors)]);
    case "histogram":
      return tableLines(histogramTable(block), colors);
    case "byteMap":
      return [...byteMapLines(block), "", ...tableLines(byteMapTable(block), colors)];
    case "flame":
      return tableLines(flameTable(block), colors);
    case "timeline":
      return tableLines(timelineTable(block), colors);
  }
}

function hanging(lead: string, text: Text, width: number): string[] {
  const [first = "", ...rest] = wrap(plainText(text), width - lead.length);
  return [(lead + first).trimEnd(), ...rest.map((line) => " ".repeat(lead.length) + line)];
}

function tableLines({ columns, rows }: Table, colors: Colors): string[] {
  const laidOut = columns.map(({ title, isNumeric }, column) => {
    const cells = [title, ...rows.map((row) => row[column])].map((cell) => fullCell(cell));
    const lengthOf = ({ content, depth }: FullCell): number => plainText(content).length + 2 * depth;
    const width = Math.max(...cells.map(lengthOf));
    const hasBars = cells.some(({ bar }) => bar !== undefined);
    return cells.map((cell) => {
      const text = "  ".repeat(cell.depth) + styled(cell.content, colors);
      const gap = " ".repeat(width - lengthOf(cell));
      const bar = hasBars ? ` ${textBar(cell.bar ?? 0).padEnd(BAR_WIDTH)}` : "";
      return (isNumeric ? gap + text : text + gap) + bar;
    });
  });
  const lineAt = (row: number): string =>
    laidOut
      .map((cells) => cells[row])
      .join("  ")
      .trimEnd();
  return [colors.bold(lineAt(0)), ...rows.map((_, row) => lineAt(row + 1))];
}

export function textBar(fraction: number): string {
  const eighths = Math.ceil(fraction * BAR_WIDTH * EIGHTHS.length);
  return "█".repeat(Math.floor(eighths / EIGHTHS.length)) + EIGHTHS[eighths % EIGHTHS.length];
}

function styled(text: Text, { bold, dim, cyan, yellow }: Colors): string {
  const tints = { code: String, strong: bold, muted: dim, better: cyan, worse: yellow };
  return spansOf(text)
    .map(({ text, style }: Span) => (style && text ? tints[style](text) : text))
    .join("");
}

function paneLines({ title, lines }: Code["panes"][number], colors: Colors): string[] {
  return [
    ...(title ? [colors.bold(clean(title))] : []),
    ...lines.map(({ text, heat }) => paint(clean(text), heat ?? 0, colors)),
  ];
}

/** A character for each byte, under a ruler. */
export function byteMapLines({ size, rows }: ByteMap): string[] {
  const nameWidth = Math.max(...rows.map(({ name }) => clean(name).length), "byte".length);
  const starts = Array.from({ length: Math.ceil(size / WORD_BYTES) }, (_, word) => word * WORD_BYTES);
  const line = (name: string, wordAt: (start: number) => string): string =>
    `${clean(name).padEnd(nameWidth)}  ${starts.map(wordAt).join(" ")}`.trimEnd();
  return [
    line("byte", (start) => String(start).padEnd(WORD_BYTES)),
    ...rows.map(({ name, spans }) => {
      const marks = useOfBytes(size, spans).map((use) => BYTE_MARKS[use]);
      return line(name, (start) => marks.slice(start, start + WORD_BYTES).join(""));
    }),
    `${" ".repeat(nameWidth)}  r read, W written, B both`,
  ];
}
