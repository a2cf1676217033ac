import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";
import { URI } from "vscode-uri";
import { build, plant } from "../compare/plant";
import { copyOfExample, EXAMPLE, scratch } from "../support/files";
import { startServer } from "../support/languageServer";
import { CACHE_MISSES, CYCLES, lost, mmap, sample, syntheticRecording } from "../support/synthetic";
import { buildSharing, chaseWorkload, mixedWorkload, writeAccesses } from "../support/syntheticSpeSharing";
import { asmheatJson, assertFails, CLI, findTool, perfRecord, requires, run } from "../support/tools";

const BUNDLED = path.join(EXAMPLE, "recorded/perf.data");
const report = (...args: string[]) => run(process.execPath, [CLI, "report", ...args]);
const sectionOf = (markdown: string, title: string) =>
  markdown.split(/^## /m).find((section) => section.startsWith(title)) ??
  assert.fail(`no ${title} in ${markdown}`);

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

describe("report, of the bundled recording", () => {
  it("ranks findings across functions by their share of the program", () => {
    const { functions, events } = asmheatJson("top", [BUNDLED]);
    const findings = sectionOf(report(BUNDLED, "--format", "md"), "Costliest findings");
    const shares = [...findings.matchAll(/\*\*([\d.]+)% of the program/g)].map(([, share]) => Number(share));
    assert.deepEqual(
      shares,
      shares.toSorted((a, b) => b - a),
    );
    const annotated = asmheatJson("annotate", [BUNDLED]);
    const { address } = annotated.findings.find(({ rule }) => rule === "missing-load");
    const { blame } = annotated.instructions.find((instruction) => instruction.address === address);
    const share = (100 * blame * functions[0].samples[events[0].name]) / events[0].samples;
    assert.match(
      findings,
      new RegExp(`at \`${address.slice(2)}\`.*\n.*\\*\\*${share.toFixed(1)}% of the program`),
    );
    assert.match(findings, /`fill` at/);
  });

  it("reads notes however they were saved, and keeps long ones whole", () => {
    const [first, long] = ["Größe café", "word ".repeat(1000).trim()];
    const text = `${first}\r\n\r\n${long}\r\n`;
    const folder = scratch({
      a: `\ufeff${text}`,
      b: Buffer.from(`\ufeff${text}`, "utf16le"),
      c: Buffer.from(text, "latin1"),
    });
    for (const file of ["a", "b", "c"]) {
      const markdown = report(BUNDLED, "--format", "md", "--notes-file", path.join(folder, file));
      assert.equal(sectionOf(markdown, "Notes"), `Notes\n\n${first}\n\n${long}\n\n`);
    }
  });

  it("writes listings in the syntax that was asked for", () => {
    assert.match(sectionOf(report(BUNDLED, "--format", "md", "--syntax", "att"), "Listing"), /\(%r\w+/);
  });

  it("says what is wrong with its arguments", () => {
    assertFails(["report", BUNDLED, "-o", "report.txt"], 2, /Choose a format/);
    assertFails(
      ["report", BUNDLED, "--format", "csv", "--baseline", BUNDLED],
      2,
      /--baseline is for html and md/,
    );
    assertFails(["report", BUNDLED, "--format", "csv", "-o", path.join(BUNDLED, "x")], 1, /Cannot write/);
  });
});

describe("the overview, of synthetic recordings", () => {
  let server, folder;
  const overviewOf = async (file: string) => {
    await server.ask("asmheat/open", { path: file });
    return server.ask("asmheat/overview", {});
  };
  const textOf = ({ html }) => html.replace(/<[^>]*>/g, "");
  before(async () => {
    const samples = Array.from({ length: 100 }, (_, index) =>
      sample({ address: 0x1100, event: index < 64 ? 0 : 1 }),
    );
    folder = scratch({
      "poor.data": syntheticRecording(
        [mmap({ start: 0x1000, size: 0x1000, path: "/gone/app" }), ...samples, lost(7)],
        [CYCLES, CACHE_MISSES],
      ),
      "empty.data": syntheticRecording([]),
    });
    server = await startServer(folder);
  });
  after(() => server?.child.kill());

  it("warns of few samples, lost data and missing symbols, for the chosen event", async () => {
    const text = textOf(await overviewOf(path.join(folder, "poor.data")));
    assert.match(
      text,
      /Few\. With 64 samples of cycles.* ±12 points.*Some\. 7 samples went missing.*Missing\. 100\.0% of cycles .* in app/,
    );
    await server.ask("asmheat/selectEvent", { event: "cache-misses" });
    assert.match(
      textOf(await server.ask("asmheat/overview", {})),
      /With 36 samples of cache-misses.* ±16 points/,
    );
  });

  it("makes a page of a recording with no samples", async () => {
    const text = textOf(await overviewOf(path.join(folder, "empty.data")));
    assert.match(text, /The recording has no samples/);
    assert.doesNotMatch(text, /NaN|Infinity|undefined/);
  });

  describe("with SPE", () => {
    requires("aarch64-linux-gnu-gcc");
    it("plots memory, and each of its links opens at an instruction of its listing", async () => {
      const program = buildSharing();
      const { html, links } = await overviewOf(
        writeAccesses(program, [...mixedWorkload(program), ...chaseWorkload(program)]),
      );
      assert.match(html, /class="histogram"[^]*class="bytes"/);
      assert.match(
        textOf({ html }),
        /bump at (?:(?!Where).)*CauseMost of its misses come from other cores&#39; writes: false sharing/s,
      );
      assert.match(textOf({ html }), /chase at (?:(?!Where|Cause).)*In source/s);
      const toCode = links.filter(({ listing }) => listing);
      assert.ok(toCode.some(({ address }) => address));
      for (const { listing, address } of toCode) {
        const { instructions } = await server.ask("asmheat/listing", { uri: listing });
        assert.ok(
          instructions.some((instruction) => instruction.address === (address ?? instruction.address)),
        );
      }
    });
  });
});

describe("the overview's findings", () => {
  requires("x86-64", "gcc", "objdump");

  it("leave out code that is wholly a standard library's", () => {
    const source = (file) => `#line 1 "${file}"
      unsigned long wide(volatile unsigned long *x) { unsigned long r; asm("mov $7, %%ecx; xor %%edx, %%edx; div %%rcx" : "=a"(r) : "a"(*x) : "rcx", "rdx"); return r; }
      int main(void) { return 0; }`;
    const findingsWith = (file) => {
      const recording = plant(build({ "a.c": source(file) }, "gcc -O2 -g a.c"), { "^wide .*div": 1000 });
      return sectionOf(report(recording, "--format", "md"), "Costliest findings");
    };
    assert.match(findingsWith("/home/project/a.c"), /constant-division/);
    assert.match(findingsWith("/usr/include/a.h"), /No rule found anything.*standard libraries aside/);
  });
});
