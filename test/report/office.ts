// Reads the cells of a workbook and the text of a document back, with Python's own zip and XML readers.

import { run } from "../support/tools";

const READ = `
import json, re, sys, zipfile, xml.etree.ElementTree as tree
archive = zipfile.ZipFile(sys.argv[1])
parts = {name: tree.fromstring(archive.read(name)) for name in archive.namelist() if name.endswith((".xml", ".rels"))}
every = lambda node, tag: [each for each in node.iter() if each.tag.endswith("}" + tag)]
text = lambda node, tag: "".join(each.text or "" for each in every(node, tag))
if "word/document.xml" in parts:
    fill = lambda node: [value for each in every(node, "shd") for key, value in each.items() if key.endswith("}fill")]
    print(json.dumps([{"text": text(each, "t"), "fill": "".join(fill(each))} for each in every(parts["word/document.xml"], "p")]))
else:
    unescape = lambda each: re.sub("_x([0-9A-Fa-f]{4})_", lambda match: chr(int(match[1], 16)), each)
    strings = [unescape(text(each, "t")) for each in every(parts["xl/sharedStrings.xml"], "si")]
    value = lambda cell: strings[int(text(cell, "v"))] if cell.get("t") == "s" else float(text(cell, "v"))
    cells = lambda sheet: {cell.get("r"): {"value": value(cell), "formula": text(cell, "f")} for cell in every(sheet, "c") if text(cell, "v")}
    names = [each.get("name") for each in every(parts["xl/workbook.xml"], "sheet")]
    print(json.dumps({name: cells(parts[f"xl/worksheets/sheet{index + 1}.xml"]) for index, name in enumerate(names)}))
`;

export type Cells = Record<string, { value: string | number; formula: string }>;

export const readWorkbook = (file: string): Record<string, Cells> =>
  JSON.parse(run("python3", ["-c", READ, file]));
export const readDocument = (file: string): { text: string; fill: string }[] =>
  JSON.parse(run("python3", ["-c", READ, file]));

/** The cell under a heading, in the row that holds `key`. */
export function cellAt(cells: Cells, key: string | RegExp, heading: string) {
  const nameOf = (wanted) =>
    Object.keys(cells).find((name) =>
      wanted.test ? wanted.test(cells[name].value) : cells[name].value === wanted,
    );
  return cells[nameOf(heading).replace(/\d+/, "") + nameOf(key).replace(/\D+/, "")];
}
