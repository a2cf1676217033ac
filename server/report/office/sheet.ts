// Lays blocks out on one sheet of a workbook. An amount becomes a number, or a formula over the cells of its operands.
// Everything else is a text cell, which no spreadsheet evaluates.

import type { CellObject } from "write-excel-file/node";
import { getOrCreate, sumBy } from "../../base/collections";
import { wrap } from "../../base/text";
import { clean, fullCell, plainText, spansOf } from "../page/content";
import type { Amount, Cell, Code, Table, Text } from "../page/model";
import { CODE_FONT, forXml, HEAD_FILL, HEAT_FILLS, INKS, type PaperBlock, WARNING_FILL } from "./paper";

/** Before formulas are resolved. `prose` fills the rest of its row, and wraps. */
interface Slot {
  text?: string;
  amount?: Amount;
  isProse?: boolean;
  style: CellObject;
}
type Row = (Slot | undefined)[];

/** Widths are in characters, and heights in points. */
const WIDTH = { least: 11, most: 90, prose: 110, title: 18 };
const LINE_HEIGHT = 15;
const MAX_HEIGHT = 409;
const MAX_CELL_LENGTH = 32_767;
/** A typewriter's letters are wider than the digits that a width is counted in. */
const CODE_WIDTH = 1.2;
const CODE: CellObject = { fontFamily: CODE_FONT, fontSize: 10 };
const HEAD: CellObject = {
  fontWeight: "bold",
  backgroundColor: `#${HEAD_FILL}`,
  wrap: true,
  alignVertical: "bottom",
  height: 2 * LINE_HEIGHT,
};
const NUMBER_FORMATS: Record<Amount["format"], string> = {
  count: "#,##0",
  decimal: "#,##0.000",
  share: "0.00%",
  change: "0.0%",
};

export class Sheet {
  private readonly rows: Row[] = [];

  addTitle(text: string, fontSize: number): void {
    if (this.rows.length > 0) this.rows.push([]);
    this.rows.push([{ text: clean(text), isProse: true, style: { fontWeight: "bold", fontSize } }]);
  }

  add(block: PaperBlock): void {
    switch (block.kind) {
      case "paragraph": {
        const tone = {
          warning: { backgroundColor: `#${WARNING_FILL}` },
          note: { textColor: `#${INKS.muted}` },
        };
        return void this.rows.push([proseSlot(block.text, block.tone && tone[block.tone])]);
      }
      case "subheading":
        return void this.rows.push([proseSlot(block.text, { fontWeight: "bold" })]);
      case "list":
        return block.items.forEach((item) => this.rows.push([proseSlot(["• ", ...spansOf(item)])]));
      case "facts":
        return block.rows.forEach(({ name, value }) =>
          this.rows.push([
            { text: name, style: { fontWeight: "bold", alignVertical: "top" } },
            proseSlot(value),
          ]),
        );
      case "table":
        return this.addTable(block);
      case "code":
        return this.addCode(block);
    }
  }

  /** `values` has each formula's result, by the name of its cell. */
  finish(): { data: (CellObject | null)[][]; columns: { width: number }[]; values: Map<string, number> } {
    const names = new Map<Amount, string>();
    this.rows.forEach((row, y) =>
      row.forEach((slot, x) => slot?.amount && names.set(slot.amount, cellName(x, y))),
    );
    const widths = this.widths();
    const data = this.rows.map((row) =>
      widths.map((_, x) => {
        const slot = row[x];
        if (!slot) return null;
        return slot.amount ? numberCell(slot.amount, slot.style, names) : textCell(slot, widths.slice(x));
      }),
    );
    const values = new Map([...names].map(([{ value }, name]) => [name, value]));
    return { data, columns: widths.map((width) => ({ width })), values };
  }

  private addTable({ columns, rows }: Table): void {
    const head = columns.map(({ title, isNumeric }) => headSlot(title, isNumeric));
    const body = rows.map((row) => columns.map(({ isNumeric }, column) => slotOf(row[column], isNumeric)));
    const others = rows.map((row) => row.flatMap((cell) => (hasAmounts(cell) && cell.also) || []));
    this.addGrid(head, body, others);
  }

  private addCode({ panes }: Code): void {
    const head = panes.flatMap(({ title = "Code", figures = [] }) => [
      ...figures.map((name) => headSlot(name, true)),
      headSlot(title),
    ]);
    const body = panes[0].lines.map((_, row) =>
      panes.flatMap(({ figures = [], lines }) => {
        const { text, heat = 0, split } = lines[row] ?? { text: "" };
        const fill = HEAT_FILLS[heat] && { backgroundColor: `#${HEAT_FILLS[heat]}` };
        const amounts = figures.map((_, column) => ({ amount: split?.amounts[column], style: { ...fill } }));
        return [
          ...amounts,
          { text: clean(split?.code ?? text), style: { ...CODE, ...aligned(false), ...fill } },
        ];
      }),
    );
    this.addGrid(head, body, []);
  }

  /** `others`, and the operands that no cell shows, get columns on the right. */
  private addGrid(head: Row, body: Row[], others: Amount[][]): void {
    const placed = new Set(body.flat().map((slot) => slot?.amount));
    const columnsByName = new Map<string, number[]>();
    const place = (row: Row, amount: Amount): void => {
      if (!placed.has(amount)) {
        placed.add(amount);
        const columns = getOrCreate(columnsByName, amount.name ?? "", () => []);
        if (columns.every((column) => row[column]))
          columns.push(head.push(headSlot(amount.name ?? "", true)) - 1);
        row[columns.find((column) => !row[column]) ?? 0] = { amount, style: {} };
      }
      for (const operand of amount.formula ?? []) if (typeof operand !== "string") place(row, operand);
    };
    body.forEach((row, y) => {
      for (const amount of [...row.flatMap((slot) => slot?.amount ?? []), ...(others.at(y) ?? [])])
        place(row, amount);
    });
    this.rows.push(head, ...body, []);
  }

  /** A last column makes room for prose where the tables are narrow. */
  private widths(): number[] {
    const widths: number[] = [];
    for (const row of this.rows)
      for (let x = 0; x < row.length; x++)
        widths[x] = Math.min(WIDTH.most, Math.max(widths[x] ?? WIDTH.least, lengthOf(row[x]) + 2));
    const spare = WIDTH.prose - sumBy(widths, Number);
    return spare > 0 ? [...widths, spare] : widths;
  }
}

function hasAmounts(cell: Cell = ""): cell is Extract<Cell, { content: Text }> {
  return typeof cell !== "string" && "content" in cell;
}

function proseSlot(text: Text, style: CellObject = {}): Slot {
  return { text: plainText(text), isProse: true, style };
}

/** Text is indented, which keeps it apart from a number on its left. */
function aligned(isNumeric: boolean, depth = 0): CellObject {
  return isNumeric ? { align: "right" } : { align: "left", indent: 1 + depth };
}

function headSlot(title: string, isNumeric = false): Slot {
  return { text: clean(title), style: { ...HEAD, ...aligned(isNumeric) } };
}

function slotOf(cell: Cell, isNumeric = false): Slot {
  const { content, depth } = fullCell(cell);
  const look = spansOf(content).at(0)?.style;
  const style: CellObject = {
    ...aligned(isNumeric, depth),
    ...(look === "code" && CODE),
    ...(look && INKS[look] && { textColor: `#${INKS[look]}` }),
  };
  return { text: plainText(content), amount: hasAmounts(cell) ? cell.amount : undefined, style };
}

function lengthOf(slot: Slot | undefined): number {
  if (!slot || slot.isProse) return 0;
  const { amount, text = "", style } = slot;
  if (amount)
    return Math.ceil(Math.abs(amount.value).toFixed(0).length * (4 / 3)) + 3 + (amount.unit?.length ?? 0);
  if (style.wrap) return Math.min(text.length, WIDTH.title);
  return Math.ceil((text.length + 2 * (style.indent ?? 0)) * (style.fontFamily ? CODE_WIDTH : 1));
}

function cellName(x: number, y: number): string {
  let letters = "";
  for (let rest = x + 1; rest > 0; rest = Math.floor((rest - 1) / 26))
    letters = String.fromCharCode(65 + ((rest - 1) % 26)) + letters;
  return `${letters}${y + 1}`;
}

function numberCell(amount: Amount, style: CellObject, names: Map<Amount, string>): CellObject | null {
  const { value, formula, unit, isEstimate } = amount;
  if (!Number.isFinite(value)) return null;
  const [mark, suffix] = [isEstimate ? '"~"' : "", unit ? `" ${clean(unit).replaceAll('"', "'")}"` : ""];
  const plain = mark + NUMBER_FORMATS[amount.format] + suffix;
  const format = amount.format === "change" ? `+${plain};-${plain};${plain}` : plain;
  if (!formula) return { ...style, type: Number, value, format };
  const text = formula.map((part) => (typeof part === "string" ? part : names.get(part))).join("");
  return { ...style, type: "Formula", value: text, format };
}

/** `widths` are those of its column and the ones after it. */
function textCell({ text = "", isProse, style }: Slot, widths: number[]): CellObject {
  // Excel reads _x0041_ as a character's code, unless the underscore is written in the same way.
  const value = forXml(text)
    .replace(/_(?=x[\da-f]{4}_)/gi, "_x005F_")
    .slice(0, MAX_CELL_LENGTH);
  const cell: CellObject = { ...style, type: String, format: "@", value };
  if (!isProse) return cell;
  // A merged cell does not grow by itself. It takes no more columns than a line of prose should fill.
  const columnSpan =
    widths.findIndex((_, x) => sumBy(widths.slice(0, x + 1), Number) >= WIDTH.prose) + 1 || widths.length;
  const lines = wrap(text, sumBy(widths.slice(0, columnSpan), Number)).length;
  const height = Math.min(MAX_HEIGHT, Math.max(lines * LINE_HEIGHT, (style.fontSize ?? 0) * 1.5));
  // Excel shows a text-formatted cell of over 255 characters as hashes.
  return {
    ...cell,
    format: undefined,
    wrap: true,
    alignVertical: "top",
    height,
    ...(columnSpan > 1 && { columnSpan }),
  };
}
