// A page as GitHub-flavoured Markdown.

import { clean, fullCell, spansOf } from "./content";
import { withinLimits } from "./limits";
import type { Block, Cell, Page, Span, Table, Text } from "./model";
import { byteMapTable, flameTable, histogramTable, timelineTable } from "./plotTables";
import { byteMapLines, textBar } from "./text";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
/** Markup, and what would start a bare link or a mention. An underscore inside a word is neither. */
const MARKUP = /[\\`*[\]|~$#]|@(?=\w)|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\./gi;
/** What would start a list or a rule. */
const BLOCK_START = /^(\d*)([-+=]|(?<=\d)[.)](?= |$))/;

export function renderMarkdown({ title, sections }: Page): string {
  const parts = sections.flatMap((section) => [
    section.title && `## ${inline(section.title)}`,
    ...section.blocks.flatMap(withinLimits).map(markdownOf),
  ]);
  return `${[`# ${inline(title)}`, ...parts].filter(Boolean).join("\n\n")}\n`;
}

function markdownOf(block: Block): string {
  switch (block.kind) {
    case "paragraph":
      return { warning: "> **Warning:** ", note: "> ", none: "" }[block.tone ?? "none"] + line(block.text);
    case "subheading":
      return `### ${inline(block.text)}`;
    case "list":
      return block.items.map((item) => `- ${line(item)}`).join("\n");
    case "facts":
      return block.rows.map(({ name, value }) => `- **${line(name)}:** ${inline(value)}`).join("\n");
    case "table":
      return table(block);
    case "code":
      return block.panes
        .map(
          ({ title, lines }) =>
            (title ? `${line(title)}\n\n` : "") + fenced(lines.map(({ text }) => clean(text))),
        )
        .join("\n\n");
    case "histogram":
      return table(histogramTable(block), true);
    case "byteMap":
      return `${fenced(byteMapLines(block))}\n\n${table(byteMapTable(block))}`;
    case "flame":
      return table(flameTable(block));
    case "timeline":
      return table(timelineTable(block));
  }
}

function table({ columns, rows }: Table, drawsBars = false): string {
  const cellOf = (cell: Cell): string => {
    const { content, depth, bar } = fullCell(cell);
    return (drawsBars && bar ? `${textBar(bar)} ` : "") + "&emsp;".repeat(depth) + inline(content);
  };
  return [
    columns.map(({ title }) => inline(title)),
    columns.map(({ isNumeric }) => (isNumeric ? "--:" : ":--")),
    ...rows.map((row) => columns.map((_, column) => cellOf(row[column]))),
  ]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}

function line(text: Text): string {
  return inline(text).trim().replace(BLOCK_START, "$1\\$2");
}

/** Neighbours of one style are joined first, so that no markup forms across them. */
function inline(text: Text): string {
  const runs: Span[] = [];
  for (const span of spansOf(text).filter((span) => span.text)) {
    const style = span.style === "code" || span.style === "strong" ? span.style : undefined;
    const last = runs.at(-1);
    if (last && last.style === style) last.text += span.text;
    else runs.push({ text: span.text, style });
  }
  return runs.map(styled).join("");
}

function styled({ text, style }: Span): string {
  // Renderers disagree on what a bar in a code span does to a table.
  if (style === "code" && !text.includes("|") && text.trim()) {
    const ticks = longerThanAnyIn([text], 1);
    const pad = /^[` ]|[` ]$/.test(text) ? " " : "";
    return ticks + pad + text + pad + ticks;
  }
  const literal = text.replace(MARKUP, "\\$&").replace(/[&<>]/g, (character) => ENTITIES[character]);
  return style === "strong" ? literal.replace(/\S(.*\S)?/, "**$&**") : literal;
}

function fenced(lines: string[]): string {
  const fence = longerThanAnyIn(lines, 3);
  return [`${fence}text`, ...lines, fence].join("\n");
}

function longerThanAnyIn(lines: string[], least: number): string {
  const runs = lines.flatMap((text) => text.match(/`+/g) ?? []);
  return "`".repeat(runs.reduce((length, run) => Math.max(length, run.length + 1), least));
}
