// A page as an Excel workbook. The first sheet has the answer and all other prose. Each section with a table or
// a listing has a sheet of its own, since a sheet has only one set of column widths.

import type { Blob } from "node:buffer";
import type { Stream } from "node:stream";
import writeExcelFile, { type Feature } from "write-excel-file/node";
import { truncate } from "../../base/text";
import { clean } from "../page/content";
import type { Page } from "../page/model";
import { forXml, paperBlocks } from "./paper";
import { Sheet } from "./sheet";

const FIRST_SHEET = "Answer";
const MAX_NAME_LENGTH = 31;
const FONT_SIZES = { page: 16, section: 13 };

export function renderExcel(page: Page): Promise<Uint8Array> {
  const sheets = [...sheetsOf(page)].map(([sheet, laidOut]) => ({ sheet, ...laidOut.finish() }));
  return writeExcelFile(
    sheets.map(({ sheet, data, columns }) => ({ sheet, data, columns, orientation: "landscape" as const })),
    { fontFamily: "Calibri", fontSize: 11, features: [finishing(sheets.map(({ values }) => values))] },
  ).toBuffer();
}

function sheetsOf({ title, sections }: Page): Map<string, Sheet> {
  const first = new Sheet();
  first.addTitle(title, FONT_SIZES.page);
  const sheets = new Map([[FIRST_SHEET, first]]);
  let sheet = first;
  for (const section of sections) {
    const blocks = paperBlocks(section.blocks);
    if (section.title) {
      sheet = blocks.some(({ kind }) => kind === "table" || kind === "code") ? new Sheet() : first;
      if (sheet !== first) sheets.set(sheetName(section.title, [...sheets.keys()]), sheet);
      sheet.addTitle(section.title, FONT_SIZES.section);
    }
    for (const block of blocks) sheet.add(block);
  }
  return sheets;
}

/** Excel refuses a workbook in which a name is long, has one of these characters, or differs from another by case alone. */
function sheetName(title: string, taken: string[]): string {
  const plain =
    forXml(clean(title))
      .replace(/[[\]:*?/\\']+/g, " ")
      .trim() || "Section";
  for (let copy = 1; ; copy++) {
    const suffix = copy > 1 ? ` (${copy})` : "";
    const name = truncate(plain, MAX_NAME_LENGTH - suffix.length).toWellFormed() + suffix;
    if (!taken.some((other) => other.toLowerCase() === name.toLowerCase())) return name;
  }
}

/** What the library has no options for. `values` has each sheet's numbers, by cell. */
function finishing(values: Map<string, number>[]): Feature<Stream | Buffer | Blob> {
  const transform = (xml: string, _options: unknown, { sheetIndex }: { sheetIndex: number }): string =>
    onePageWide(withResults(xml, values[sheetIndex]));
  return { files: { transform: { "xl/worksheets/sheet{id}.xml": { transform } } } };
}

/** Previews and Excel's protected view calculate nothing. They show the result that is stored with a formula. */
function withResults(xml: string, values: Map<string, number>): string {
  return xml.replace(
    /<c r="(\w+)"[^>]*><f>[^<]*<\/f>/g,
    (cell, name: string) => `${cell}<v>${values.get(name)}</v>`,
  );
}

function onePageWide(xml: string): string {
  return xml
    .replace(/<worksheet[^>]*>/, '$&<sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>')
    .replace("<pageSetup ", '$&fitToHeight="0" ');
}
