import assert from "node:assert/strict";
import path from "node:path";
import { URI } from "vscode-uri";
import { lineOf } from "../support/files";
import { startServer } from "../support/languageServer";
import { crossBuildExample, writeSyntheticRun } from "../support/syntheticSpeRun";
import { asmheatJson, sum } from "../support/tools";

describe("the language server, on a synthetic SPE run", () => {
  let server, recording, summary, load, source;
  const ask = (method, params) => server.ask(method, params);
  const hover = async ({ uri, line }) =>
    (await ask("textDocument/hover", { textDocument: { uri }, position: { line, character: 0 } })).contents
      .value;

  before(async () => {
    const program = crossBuildExample();
    const file = path.join(program.folder, "grid.c");
    source = { uri: URI.file(file).toString(), line: lineOf(file, "unsigned cell =") - 1 };
    recording = writeSyntheticRun(program, { cycles: 40 });
    load = asmheatJson("annotate", [recording]).instructions.find(({ text }) => text.startsWith("ldr"));
    server = await startServer(program.folder);
  });
  beforeEach(async () => {
    // The chosen event would carry over from a profile that is open.
    await ask("asmheat/close", {});
    summary = await ask("asmheat/open", { path: recording });
  });
  after(() => server?.child.kill());

  it("starts on cycles, and offers each SPE figure under a label of its own", () => {
    const labels = summary.events.map(({ label }) => label);
    assert.deepEqual([summary.event, new Set(labels).size], ["cycles", labels.length]);
    assert.deepEqual(
      summary.events.filter(({ isMinor }) => !isMinor).map(({ label }) => label),
      ["cycles", "misses", "latency"],
    );
    for (const name of ["spe", "llc-miss", "tlb-miss", "mispredict", "mean-latency", "from-dram"])
      assert.ok(labels.includes(name), name);
  });

  it("moves all heat to the load, and to its source line, when L1 misses are selected", async () => {
    const { functions } = await ask("asmheat/selectEvent", { event: "l1-miss" });
    const { instructions } = await ask("asmheat/listing", { uri: functions[0].listing });
    const hot = instructions.filter(({ heat }) => heat > 0).map(({ address, share }) => [address, share]);
    assert.deepEqual(hot, [[load.address, 1]]);
    assert.deepEqual((await ask("asmheat/sourceState", { uri: source.uri })).lines, [
      { line: source.line, share: "100.0%", heat: 5, isInlined: false },
    ]);
  });

  it("shows a rate itself, and not a share, in the gutter", async () => {
    await ask("asmheat/selectEvent", { event: "l1-miss-rate" });
    const [{ share }] = (await ask("asmheat/sourceState", { uri: source.uri })).lines;
    assert.equal(share, `${((100 * load.spe.l1Miss) / load.samples.spe).toFixed(1)}%`);
  });

  it("keeps every instruction within a half-width pane, whatever is selected", async () => {
    for (const { name } of summary.events) {
      await ask("asmheat/selectEvent", { event: name });
      const { text, instructions } = await ask("asmheat/listing", { uri: summary.functions[0].listing });
      const lines = instructions.map(({ line }) => text.split("\n")[line].replace(/ +;.*/, ""));
      assert.deepEqual(
        lines.filter(({ length }) => length > 54),
        [],
        name,
      );
    }
  });

  it("has a column for each event, and for misses and latency, only with measured heat", async () => {
    const text = async () => (await ask("asmheat/listing", { uri: summary.functions[0].listing })).text;
    assert.match(await text(), /^cycles \(~ is an estimate\)$/m);
    await ask("asmheat/selectHeat", { isCorrected: false });
    assert.match(await text(), /cycles +spe +misses +latency/);
  });

  it("shows misses, latencies, sources and a histogram in both hovers", async () => {
    const uri = summary.functions[0].listing;
    const { instructions } = await ask("asmheat/listing", { uri });
    const text = await hover({
      uri,
      line: instructions.find(({ address }) => address === load.address).line,
    });
    const { spe, samples } = load;
    for (const shown of [text, await hover(source)]) {
      assert.ok(shown.includes(`**L1 misses:** ${spe.l1Miss} of ${samples.spe} accesses`), shown);
      assert.ok(shown.includes(`${(spe.latency.translation / samples.spe).toFixed(1)} translation`), shown);
      assert.ok(shown.includes(`DRAM ${spe.sources.dram} (`), shown);
      assert.match(shown, /^ *128-255 █+ +\d+$/m);
    }
    const bars = [...text.matchAll(/^ *\d+-\d+ █* +(\d+)$/gm)].map(([, count]) => Number(count));
    assert.equal(sum(bars), samples.spe);
  });
});
