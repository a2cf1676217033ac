import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { statSections } from "../../server/report/counters";
import { renderExcel, renderWord } from "../../server/report/office/office";
import { EXAMPLE, scratch } from "../support/files";
import { runs } from "../support/random";
import { asmheatJson, assertFails, requires } from "../support/tools";
import { type Cells, cellAt, readDocument, readWorkbook } from "./office";
import { BUNDLED, report } from "./reports";

const SYNTHETIC = path.join(EXAMPLE, "synthetic/perf.data");
const NAMES = ["=1+1", "@SUM(A1)", "1e5", "MARCH1", "a_x0041_b", "</t>&amp;<", "größe 語", "'x'"];

function assertFormulasHold(cells: Cells) {
  for (const { formula, value } of Object.values(cells).filter(({ formula }) => formula)) {
    const result = eval(formula.replace(/[A-Z]+\d+/g, (name) => `(${cells[name].value})`));
    assert.ok(
      Math.abs(result - Number(value)) <= 1e-9 * Math.abs(result),
      `${formula}: ${result}, not ${value}`,
    );
  }
}

async function written(render, page) {
  const file = path.join(scratch(), "page");
  fs.writeFileSync(file, await render(page));
  return file;
}

describe("reports for Word and Excel", () => {
  requires("python3");
  const output = (name) => path.join(scratch(), name);

  it("open with the answer, and hold the notes, the comparison and a coloured listing", () => {
    const [{ fix }] = asmheatJson("explain", [BUNDLED]).answers;
    const [docx, xlsx] = [output("a.docx"), output("a.XLSX")];
    for (const file of [docx, xlsx])
      report(BUNDLED, "--baseline", BUNDLED, "--notes", "=my note", "-o", file);
    const [paragraphs, sheets] = [readDocument(docx), readWorkbook(xlsx)];
    const texts = [
      paragraphs.map(({ text }) => text),
      Object.values(Object.values(sheets)[0]).map(({ value }) => value),
    ];
    for (const text of texts) {
      assert.ok(text.slice(0, 8).includes(fix.replaceAll("`", "")));
      assert.ok(text.includes("=my note"));
    }
    assert.ok(texts[0].includes("Change by function"));
    assert.ok(paragraphs.some(({ text, fill }) => /dword ptr/.test(text) && fill === "F28486"));
    assert.match(cellAt(sheets["Change by function"], "sum_by_columns", "%").formula, /^B\d+\/A\d+-1$/);
  });

  it("have the command's counts as numbers, and its shares as formulas", () => {
    const file = output("a.xlsx");
    report(BUNDLED, "-o", file);
    const sheets = readWorkbook(file);
    const { functions, events } = asmheatJson("top", [BUNDLED]);
    for (const { name, samples, periods: period } of functions.slice(0, 3)) {
      const share = cellAt(sheets["Hot functions"], name, "time");
      assert.equal(cellAt(sheets["Hot functions"], name, "Samples").value, samples["cpu-clock"]);
      assert.deepEqual([share.value, share.formula !== ""], [period["cpu-clock"] / events[0].period, true]);
    }
    for (const { address, samples } of asmheatJson("annotate", [BUNDLED]).instructions) {
      if (!samples["cpu-clock"]) continue;
      const row = new RegExp(`^ +${address.slice(2)} `);
      assert.equal(
        cellAt(sheets["Listing of sum_by_columns"], row, "Samples of time").value,
        samples["cpu-clock"],
      );
    }
  });

  it("leave no figure as text, and no formula with another result than its own, with SPE too", () => {
    for (const recording of [BUNDLED, SYNTHETIC]) {
      const file = output("a.xlsx");
      report(recording, "--baseline", recording, "-o", file);
      for (const [sheet, cells] of Object.entries(readWorkbook(file))) {
        assertFormulasHold(cells);
        const figures = Object.values(cells).filter(
          ({ value }) =>
            typeof value === "string" && /^[~±+<-]?[\d,.]+ ?(%|cy|[mµn]s|[skMG])$|^\d+[,.]\d+$/.test(value),
        );
        assert.deepEqual(figures, [], sheet);
      }
    }
  });

  it("divide a counter by what was counted in the same runs", async () => {
    const counter = (name, mean) => ({
      name,
      status: "counted",
      mean,
      min: mean,
      rsd: null,
      runs: [mean],
      unit: "",
      coverage: 1,
    });
    const ratio = (name, unit, numerator, denominator, value) => ({
      name,
      unit,
      numerator,
      denominator,
      value,
    });
    const sections = statSections({
      command: ["x"],
      groups: [
        ["cycles", "instructions"],
        ["instructions", "misses"],
      ],
      counters: [counter("cycles", 4000), counter("instructions", 6000), counter("misses", 10)],
      ratios: [
        ratio("IPC", "", "instructions", "cycles", 1.5),
        ratio("MPKI", "MPKI", "misses", "instructions", 2),
      ],
    });
    const { Counters: cells } = readWorkbook(await written(renderExcel, { title: "", sections }));
    assertFormulasHold(cells);
    assert.match(cellAt(cells, "instructions", "Ratio").formula, /^B\d+\/B\d+$/);
    assert.equal(cellAt(cells, "misses", "Divisor in the same runs").value, 5000);
  });

  it("keep any name as text, and give each sheet a name that Excel takes", async () => {
    const names = [...NAMES, ...fc.sample(fc.string({ unit: "grapheme", minLength: 1 }), runs(40))];
    const table = { kind: "table", columns: [{ title: "Name" }], rows: names.map((name) => [name]) };
    const titles = [
      "operator[]: a/b*?\\",
      "f",
      "F",
      "'quoted'",
      "x".repeat(40),
      "x".repeat(41),
      "\0\uffff\ud800",
    ];
    const page = { title: "\0\uffff", sections: titles.map((title) => ({ title, blocks: [table] })) };
    const sheets = readWorkbook(await written(renderExcel, page));
    assert.equal(new Set(Object.keys(sheets).map((name) => name.toLowerCase())).size, titles.length + 1);
    for (const name of Object.keys(sheets)) assert.match(name, /^[^[\]:*?/\\']{1,31}$/);
    assert.deepEqual(
      Object.values(sheets.f).slice(2),
      names.map((value) => ({ value, formula: "" })),
    );
    const paragraphs = readDocument(await written(renderWord, page)).map(({ text }) => text);
    assert.deepEqual(paragraphs.slice(3, 3 + names.length), names);
  });

  it("replace an earlier report, but no other archive", () => {
    const file = output("a.docx");
    for (const note of ["first", "second"]) report(BUNDLED, "--notes", note, "-o", file);
    assert.ok(readDocument(file).some(({ text }) => text === "second"));
    fs.renameSync(file, `${file}.asmheat`);
    assertFails(["report", BUNDLED, "--format", "docx", "-o", `${file}.asmheat`], 1, /another archive/);
  });
});
