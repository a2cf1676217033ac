import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { URI } from "vscode-uri";
import { lineOf, scratch } from "../support/files";
import { startServer } from "../support/languageServer";
import { LOAD_LINE, plantSkid } from "../support/plantedSkid";
import { mmap, sample, syntheticRecording } from "../support/synthetic";
import { asmheatJson, eventually } from "../support/tools";

describe("diagnostics from run to run, on synthetic recordings", () => {
  let planted, server, hotListing;
  const uriOf = (name) => URI.file(path.join(planted.folder, name)).toString();
  const lineIn = (name, text) => lineOf(path.join(planted.folder, name), text) - 1;
  const shown = (uri) => server.diagnostics.get(uri) ?? [];
  const onLoad = () =>
    shown(uriOf("grid.c")).filter(({ range }) => range.start.line === lineIn("grid.c", LOAD_LINE));
  const showTabs = (...uris) => server.connection.sendNotification("asmheat/listingTabs", { uris });
  const analyze = async () => {
    const place = { uri: uriOf("fence.c"), line: lineIn("fence.c", "publish(a)") };
    return (await server.ask("asmheat/analyze", { ...place, program: planted.binary })).places[0].listing;
  };

  /** A run of the same program that stays in another function, which has a finding too. */
  function runElsewhere() {
    const { instructions } = asmheatJson("analyze", [planted.binary, "--function", "sum_by_rows"]);
    const { address } = instructions[instructions.findIndex(({ text }) => text.startsWith("ldr")) + 1];
    const size = fs.statSync(planted.binary).size;
    const mapping = mmap({ start: 0x10000, size, path: planted.binary, buildId: "5c".repeat(20) });
    const samples = Array(500).fill(sample({ address: 0x10000 + Number(address), period: 1000 }));
    return path.join(scratch({ "perf.data": syntheticRecording([mapping, ...samples]) }), "perf.data");
  }
  const settled = () => eventually(() => assert.ok(shown(uriOf("grid.c")).length > 0));

  before(() => (planted = plantSkid()));
  beforeEach(async () => {
    server = await startServer(planted.folder);
    hotListing = (await server.ask("asmheat/open", { path: planted.recording })).functions[0].listing;
    await showTabs(hotListing);
    await eventually(() => assert.ok(onLoad().length > 0));
  });
  afterEach(() => server?.child.kill());

  it("go as the next run opens, and stay away from an open function that it never sampled", async () => {
    await server.ask("asmheat/open", { path: runElsewhere() });
    assert.deepEqual([...server.diagnostics.values()].flat(), []);
    await settled();
    assert.deepEqual([onLoad(), shown(hotListing)], [[], []]);
  });

  it("of an analysis go with the next run, until the function is analyzed again", async () => {
    const analysis = await analyze();
    await showTabs(analysis);
    await eventually(() => assert.ok(shown(uriOf("fence.c")).length > 0));
    await server.ask("asmheat/open", { path: planted.record("again.data", { scale: 10 }) });
    await settled();
    assert.deepEqual([shown(uriOf("fence.c")), shown(analysis)], [[], []]);
    await analyze();
    await eventually(() => assert.ok(shown(uriOf("fence.c")).length > 0));
  });
});
