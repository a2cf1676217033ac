import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { scratch } from "../support/files";
import { requires, run } from "../support/tools";
import { readWorkbook } from "./office";
import { BUNDLED, report } from "./reports";

describe("reports, opened in LibreOffice", () => {
  requires("soffice", "python3");
  const converted = (file: string, format: string) => {
    const folder = scratch();
    run("soffice", [
      `-env:UserInstallation=file://${scratch()}`,
      "--headless",
      "--convert-to",
      format,
      "--outdir",
      folder,
      file,
    ]);
    return path.join(folder, fs.readdirSync(folder)[0]);
  };

  it("has the answer and the listing in Writer", () => {
    const file = path.join(scratch(), "a.docx");
    report(BUNDLED, "-o", file);
    assert.match(
      fs.readFileSync(converted(file, "txt:Text"), "utf8"),
      /What limits it.*Listing of sum_by_columns.*dword ptr/s,
    );
  });

  it("gets the stored result of every formula in Calc, when it has to work them out", () => {
    const file = path.join(scratch(), "a.xlsx");
    report(BUNDLED, "--baseline", BUNDLED, "-o", file);
    const ours = readWorkbook(file);
    const parts = Object.entries(unzipSync(fs.readFileSync(file)));
    const bare = parts.map(([name, bytes]) => [
      name,
      strToU8(strFromU8(bytes).replace(/<\/f><v>[^<]*<\/v>/g, "</f>")),
    ]);
    fs.writeFileSync(file, zipSync(Object.fromEntries(bare)));
    const theirs = readWorkbook(converted(file, "xlsx"));
    const formulas = Object.entries(ours).flatMap(([sheet, cells]) =>
      Object.keys(cells).flatMap((name) =>
        cells[name].formula ? [[cells[name].value, theirs[sheet][name].value]] : [],
      ),
    );
    assert.ok(formulas.length > 50);
    for (const [stored, calculated] of formulas) assert.ok(Math.abs(stored - calculated) < 1e-9);
  });
});
