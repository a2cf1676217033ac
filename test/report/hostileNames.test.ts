import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";
import { URI } from "vscode-uri";
import { copyOfExample } from "../support/files";
import { asmheatJson, assertFails, CLI, findTool, perfRecord, requires, run } from "../support/tools";
import { BUNDLED, report, sectionOf } from "./reports";

describe("report, of a program with hostile names", () => {
  requires("gcc", "perf", "objcopy");
  const NAMES = {
    fill: "</script><img/src=x/onerror=f()>|`",
    sum_by_columns: "=1+größe",
    sum_by_rows: "MARCH1",
  };
  let folder, recording, top;

  before(() => {
    folder = copyOfExample();
    run("gcc", ["-g", "-O2", "grid.c", "-o", "plain"], { cwd: folder });
    const renames = Object.entries(NAMES).flatMap(([from, to]) => ["--redefine-sym", `${from}=${to}`]);
    run("objcopy", [...renames, "plain", "1e5"], { cwd: folder });
    recording = perfRecord(path.join(folder, "perf.data"), [path.join(folder, "1e5")], ["-g"]);
    top = asmheatJson("top", [recording]);
  });

  describe("as CSV", () => {
    requires("python3");
    it("has perf's counts and shares, and every name as text, by Python's reading", () => {
      const output = path.join(folder, "out.CSV");
      report(recording, "-o", output);
      assert.equal(fs.readFileSync(output).toString("hex", 0, 3), "efbbbf");
      const read =
        "import csv,json,sys; print(json.dumps(list(csv.reader(open(sys.argv[1],encoding='utf-8-sig',newline='')))))";
      const [head, ...rows] = JSON.parse(run("python3", ["-c", read, output]));
      assert.deepEqual(head, [
        "function",
        "module",
        "cpu-clock:u samples",
        "cpu-clock:u period",
        "cpu-clock:u percent",
      ]);
      assert.equal(rows.length, top.functions.length);
      const perf = run("perf", [
        "report",
        "-i",
        recording,
        "--no-children",
        "-g",
        "none",
        "-q",
        "-t",
        "\t",
        "-F",
        "sample,period,overhead,sym",
      ]);
      for (const name of Object.values(NAMES)) {
        const expected = perf
          .split("\n")
          .find((line) => line.includes(name))
          .split("\t")
          .map(parseFloat);
        const row = rows.find(([cell]) => cell === (name.startsWith("<") ? name : `'${name}`));
        assert.deepEqual([row[1], Number(row[2]), Number(row[3])], ["'1e5", expected[0], expected[1]]);
        assert.ok(Math.abs(row[4] - expected[2]) < 0.0051);
      }
    });
  });

  describe("as HTML", () => {
    requires("chromium");
    it("shows names and notes as text in a browser, draws its flame graph, and loads nothing", async () => {
      const output = path.join(folder, "out.html");
      report(recording, "--format", "html", "-o", output, "--notes", "<h1>mine</h1>");
      const browser = await chromium.launch({ executablePath: findTool("chromium") });
      try {
        const page = await browser.newPage();
        const seen = [];
        page.on("request", (request) => seen.push(request.url()));
        page.on("console", (message) => seen.push(message.text()));
        page.on("pageerror", (error) => seen.push(error));
        await page.goto(URI.file(output).toString());
        await page.locator(".d3-flame-graph-label", { hasText: NAMES.fill }).first().waitFor();
        for (const name of Object.values(NAMES))
          await page.getByRole("cell", { name, exact: true }).first().waitFor();
        await page.getByText("<h1>mine</h1>").waitFor();
        assert.deepEqual(
          [await page.locator("h1, img, script").count(), seen],
          [2, [URI.file(output).toString()]],
        );
      } finally {
        await browser.close();
      }
    });
  });

  it("never writes over a recording, a binary or the notes, by any name", () => {
    const [notes, symbolic, hard, other] = ["notes.md", "a.html", "b.html", "c.html"].map((name) =>
      path.join(folder, name),
    );
    fs.writeFileSync(notes, "keep");
    fs.symlinkSync(recording, symbolic);
    fs.linkSync(recording, hard);
    fs.copyFileSync(BUNDLED, other);
    for (const output of [symbolic, hard, other, notes, path.join(folder, "plain")]) {
      const before = fs.readFileSync(output);
      assertFails(
        ["report", recording, "--format", "md", "--notes-file", notes, "-o", output],
        1,
        /left as it is/,
      );
      assert.ok(before.equals(fs.readFileSync(output)), output);
    }
  });

  it("holds a run's notes and counters, and its comparison with a baseline", () => {
    const program = path.join(folder, "plain");
    const id = "reported";
    asmheatJson("record", ["--name", id, "-o", path.join(folder, "kept.data"), "--", program]);
    const { counters } = asmheatJson("stat", [
      "--runs",
      "2",
      "--warmup",
      "0",
      "-e",
      "page-faults",
      "--add-to",
      id,
      "--",
      program,
    ]);
    run(process.execPath, [CLI, "runs", "note", id, "Kept with the run"]);
    const markdown = report(id, "--format", "md", "--baseline", recording, "--notes", "Added now");
    assert.match(sectionOf(markdown, "Notes"), /Kept with the run\n\nAdded now/);
    const { min } = counters.find(({ name }) => name.startsWith("page-faults"));
    assert.match(sectionOf(markdown, "Counters"), new RegExp(`page-faults.* ${min.toLocaleString("en")} `));
    assert.match(sectionOf(markdown, "Change by function"), /MARCH1/);
  });
});
