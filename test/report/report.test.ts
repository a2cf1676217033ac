import assert from "node:assert/strict";
import path from "node:path";
import { build, plant } from "../compare/plant";
import { scratch } from "../support/files";
import { startServer } from "../support/languageServer";
import { CACHE_MISSES, CYCLES, lost, mmap, sample, syntheticRecording } from "../support/synthetic";
import { buildSharing, chaseWorkload, mixedWorkload, writeAccesses } from "../support/syntheticSpeSharing";
import { asmheatJson, assertFails } from "../support/tools";
import { BUNDLED, report, sectionOf } from "./reports";

describe("report, of the bundled recording", () => {
  it("opens with the answers, and does not repeat them as findings", () => {
    const [first] = asmheatJson("explain", [BUNDLED]).answers;
    const markdown = report(BUNDLED, "--format", "md");
    assert.match(
      markdown,
      /^# .*\n\n## What limits it\n\n### 78% of the run, in `sum_by_columns` at grid\.c:31/,
    );
    const html = report(BUNDLED, "--format", "html");
    for (const opening of [
      sectionOf(markdown, "What limits it"),
      html.slice(0, html.lastIndexOf("What was recorded")).replace(/<\/?code>/g, "`"),
    ])
      for (const words of [first.summary, first.fix, "times as fast", ": a chain of results"])
        assert.ok(opening.includes(words), words);
    assert.doesNotMatch(markdown.slice(0, markdown.indexOf("## Listing")), /missing-load/);
    assert.deepEqual(sectionOf(markdown, "Listing").match(/^### .*/gm), [
      "### \\[1\\] This load probably misses the cache.",
    ]);
  });

  it("goes on to the hot functions and the hot loop, and has only the caveats that apply", () => {
    const markdown = report(BUNDLED, "--format", "md");
    assert.deepEqual(markdown.match(/^## .*/gm).slice(1, 3), ["## Hot functions", "## The hot loop"]);
    assert.match(
      sectionOf(markdown, "The hot loop"),
      /\.L2:\n.*grid\.c:31\n~62\.3% .* mov [^]* jne +\.L2\n```/,
    );
    assert.deepEqual(sectionOf(markdown, "How far").match(/(?<=^- \*\*)\w+/gm), ["Skid"]);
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

  it("writes listings, and quotes instructions, in the syntax that was asked for", () => {
    const markdown = report(BUNDLED, "--format", "md", "--syntax", "att");
    assert.match(sectionOf(markdown, "Listing"), /\(%r\w+/);
    assert.match(sectionOf(markdown, "What limits it"), /`movl \(%rdx, %rsi\), %edi` at/);
    const { findings } = asmheatJson("annotate", [BUNDLED, "--syntax", "att"]);
    assert.match(findings.find(({ rule }) => rule === "skid").summary, /`movl \(%rdx/);
  });

  it("says what is wrong with its arguments", () => {
    assertFails(["report", BUNDLED, "-o", "report.txt"], 2, /Choose a format/);
    assertFails(
      ["report", BUNDLED, "--format", "csv", "--baseline", BUNDLED],
      2,
      /--baseline is for html, md/,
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
  const divides = (name) =>
    `unsigned long ${name}(volatile unsigned long *x) { unsigned long r; asm("mov $7, %%ecx; xor %%edx, %%edx; div %%rcx" : "=a"(r) : "a"(*x) : "rcx", "rdx"); return r; }`;
  const reportOf = (file, names, counts) => {
    const source = `#line 1 "${file}"
      ${names.map(divides).join("\n")}
      int main(void) { return 0; }`;
    return report(plant(build({ "a.c": source }, "gcc -O2 -g a.c"), counts), "--format", "md");
  };

  it("are ranked across functions by their share of the program", () => {
    const markdown = reportOf("/home/project/a.c", ["lesser", "wide"], {
      "^lesser .*div": 250,
      "^wide .*div": 750,
    });
    assert.match(
      sectionOf(markdown, "Other findings"),
      /`wide` at.*\n.*\*\*75\.0% of the program.*constant-division[^]*`lesser` at.*\n.*\*\*25\.0% of the program/,
    );
  });

  it("leave out code that is wholly a standard library's", () => {
    const [opening, listings] = reportOf("/usr/include/a.h", ["wide"], { "^wide .*div": 1000 }).split(
      "## Listing",
    );
    assert.doesNotMatch(opening, /constant-division/);
    assert.match(listings, /constant-division/);
  });
});
