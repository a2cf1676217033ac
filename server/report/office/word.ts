// A page as a Word document, with Word's own heading styles, so that it can be outlined and restyled.

import * as docx from "docx";
import { sumBy } from "../../base/collections";
import { clean, fullCell, plainText, spansOf } from "../page/content";
import type { Cell, Code, CodeLine, Facts, Page, Paragraph, Table, Text } from "../page/model";
import {
  CODE_FONT,
  forXml,
  HEAD_FILL,
  HEAT_FILLS,
  INKS,
  type PaperBlock,
  paperBlocks,
  WARNING_FILL,
} from "./paper";

type Part = docx.Paragraph | docx.Table;

/** Lengths are in twentieths of a point, and the sizes of fonts in halves. The page is A4. */
const MARGIN = 900;
const TEXT_WIDTH = 11_906 - 2 * MARGIN;
const CELL_MARGIN = 70;
const INDENT = 140;
const FACT_NAME_WIDTH = 1500;
/** One character of a table, even where a wider font stands in for ours. */
const CHARACTER_WIDTH = 112;
const MIN_TEXT_CHARACTERS = 10;
const RULE = { style: docx.BorderStyle.SINGLE, size: 2, color: "C8CCD0" };
const NO_RULES = docx.TableBorders.NONE;

const STYLES: docx.IStylesOptions = {
  default: {
    document: { run: { font: "Calibri", size: 21 }, paragraph: { spacing: { after: 100 } } },
    title: { run: { size: 36, bold: true } },
    heading1: {
      run: { size: 28, bold: true },
      paragraph: { keepNext: true, spacing: { before: 280, after: 100 } },
    },
    heading2: {
      run: { size: 23, bold: true },
      paragraph: { keepNext: true, spacing: { before: 160, after: 80 } },
    },
  },
  paragraphStyles: [
    { id: "Cell", name: "Table Text", run: { size: 17 }, paragraph: { spacing: { before: 20, after: 20 } } },
    {
      id: "Listing",
      name: "Listing",
      run: { font: CODE_FONT, size: 15 },
      paragraph: { spacing: { after: 0 } },
    },
    { id: "Pane", name: "Listing, Side by Side", basedOn: "Listing", run: { size: 13 } },
    { id: "Gap", name: "Gap", run: { size: 8 }, paragraph: { spacing: { after: 0 } } },
  ],
};

export function renderWord({ title, sections }: Page): Promise<Uint8Array> {
  const children = [
    heading(title, docx.HeadingLevel.TITLE),
    ...sections.flatMap((section) => [
      ...(section.title ? [heading(section.title, docx.HeadingLevel.HEADING_1)] : []),
      ...paperBlocks(section.blocks).flatMap(partsOf),
    ]),
  ];
  const margin = { top: MARGIN, right: MARGIN, bottom: MARGIN, left: MARGIN };
  const document = new docx.Document({
    title: forXml(clean(title)),
    creator: "asmheat",
    lastModifiedBy: "asmheat",
    styles: STYLES,
    sections: [{ properties: { page: { margin } }, children }],
  });
  return docx.Packer.toBuffer(document);
}

function partsOf(block: PaperBlock): Part[] {
  // Word joins tables that have no paragraph between them.
  const gap = new docx.Paragraph({ style: "Gap" });
  switch (block.kind) {
    case "paragraph":
      return [paragraphOf(block)];
    case "subheading":
      return [heading(block.text, docx.HeadingLevel.HEADING_2)];
    case "list":
      return block.items.map((item) => new docx.Paragraph({ bullet: { level: 0 }, children: runsOf(item) }));
    case "facts":
      return block.rows.length > 0 ? [factsOf(block), gap] : [];
    case "table":
      return [tableOf(block), gap];
    case "code":
      return [...codeOf(block), gap];
  }
}

function runsOf(text: Text, base: docx.IRunOptions = {}): docx.TextRun[] {
  return spansOf(text).map(
    ({ text, style }) =>
      new docx.TextRun({
        ...base,
        text: forXml(text),
        ...(style === "code" && { font: CODE_FONT, noProof: true }),
        ...(style === "strong" && { bold: true }),
        ...(style && INKS[style] && { color: INKS[style] }),
      }),
  );
}

function heading(text: Text, level: docx.IParagraphOptions["heading"]): docx.Paragraph {
  return new docx.Paragraph({ heading: level, children: runsOf(text) });
}

function shaded(fill: string | undefined): { shading?: docx.IShadingAttributesProperties } {
  return fill ? { shading: { type: docx.ShadingType.CLEAR, color: "auto", fill } } : {};
}

function paragraphOf({ text, tone }: Paragraph): docx.Paragraph {
  return new docx.Paragraph({
    ...shaded(tone === "warning" ? WARNING_FILL : undefined),
    children: runsOf(text, tone === "note" ? { color: INKS.muted } : {}),
  });
}

function grid(columnWidths: number[], rows: docx.TableRow[], borders: docx.ITableBordersOptions): docx.Table {
  return new docx.Table({
    rows,
    columnWidths,
    borders,
    width: { size: sumBy(columnWidths, Number), type: docx.WidthType.DXA },
    layout: docx.TableLayoutType.FIXED,
    margins: { left: CELL_MARGIN, right: CELL_MARGIN },
  });
}

function factsOf({ rows }: Facts): docx.Table {
  const cellOf = (text: Text): docx.TableCell =>
    new docx.TableCell({ children: [new docx.Paragraph({ children: runsOf(text) })] });
  const facts = rows.map(
    ({ name, value }) =>
      new docx.TableRow({ children: [cellOf({ text: name, style: "strong" }), cellOf(value)] }),
  );
  return grid([FACT_NAME_WIDTH, TEXT_WIDTH - FACT_NAME_WIDTH], facts, NO_RULES);
}

function tableOf(table: Table): docx.Table {
  const { columns } = table;
  const rowOf = (cells: Cell[], isHead: boolean): docx.TableRow => {
    const children = columns.map(({ isNumeric }, column) => {
      const { content, depth } = fullCell(cells[column]);
      const paragraph = new docx.Paragraph({
        style: "Cell",
        keepNext: isHead,
        alignment: isNumeric ? docx.AlignmentType.RIGHT : docx.AlignmentType.LEFT,
        indent: { left: depth * INDENT },
        children: runsOf(content, isHead ? { bold: true } : {}),
      });
      return new docx.TableCell({ ...shaded(isHead ? HEAD_FILL : undefined), children: [paragraph] });
    });
    return new docx.TableRow({ children, tableHeader: isHead || undefined, cantSplit: true });
  };
  const head = rowOf(
    columns.map(({ title }) => title),
    true,
  );
  const rules = { ...NO_RULES, bottom: RULE, insideHorizontal: RULE };
  return grid(widthsOf(table), [head, ...table.rows.map((row) => rowOf(row, false))], rules);
}

/** Numbers never wrap. Where the page is too narrow, the columns of text give way first. */
function widthsOf({ columns, rows }: Table): number[] {
  const sizes = columns.map(({ title, isNumeric }, column) => {
    const cells = rows.map((row) => fullCell(row[column]));
    const lengths = cells.map(({ content, depth }) => plainText(content).length + 2 * depth);
    const longestWord = Math.max(...title.split(" ").map((word) => word.length));
    const most = lengths.reduce((a, b) => Math.max(a, b), longestWord);
    const least = isNumeric ? most : Math.min(most, MIN_TEXT_CHARACTERS);
    return [least, most].map((length) => (length + 1) * CHARACTER_WIDTH + 2 * CELL_MARGIN);
  });
  const [least, most] = [0, 1].map((which) => sumBy(sizes, (size) => size[which]));
  const granted = Math.min(1, Math.max(0, TEXT_WIDTH - least) / (most - least || 1));
  const scale = Math.min(1, TEXT_WIDTH / least);
  return sizes.map(([own, wanted]) => Math.floor((own + granted * (wanted - own)) * scale));
}

function lineOf({ text, heat = 0 }: CodeLine, style: string): docx.Paragraph {
  return new docx.Paragraph({
    style,
    ...shaded(HEAT_FILLS[heat]),
    children: runsOf(text, { noProof: true }),
  });
}

/** Panes side by side are a table, so that their rows stay level where one of them wraps. */
function codeOf({ panes }: Code): Part[] {
  const titleOf = (title = ""): docx.Paragraph =>
    new docx.Paragraph({ style: "Cell", keepNext: true, children: runsOf(title, { bold: true }) });
  const [{ title, lines }] = panes;
  if (panes.length === 1)
    return [...(title ? [titleOf(title)] : []), ...lines.map((line) => lineOf(line, "Listing"))];
  const rowOf = (paragraphs: docx.Paragraph[]): docx.TableRow =>
    new docx.TableRow({ children: paragraphs.map((each) => new docx.TableCell({ children: [each] })) });
  const rows = [
    rowOf(panes.map((pane) => titleOf(pane.title))),
    ...lines.map((_, row) => rowOf(panes.map((pane) => lineOf(pane.lines[row] ?? { text: "" }, "Pane")))),
  ];
  const widths = panes.map(() => Math.floor(TEXT_WIDTH / panes.length));
  return [grid(widths, rows, { ...NO_RULES, insideVertical: RULE })];
}
