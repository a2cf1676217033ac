import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { URI } from "vscode-uri";
import { skidSection } from "../../server/frontends/lsp/markdown";
import { lineOf } from "../support/files";
import { startServer } from "../support/languageServer";
import { LOAD_LINE, plantSkid } from "../support/plantedSkid";
import { eventually, sum } from "../support/tools";

const [WARNING, INFORMATION] = [2, 3];

describe("skid and findings in the language server, on a synthetic recording", () => {
  let planted, server, summary, listingUri, load;
  const uriOf = (name) => URI.file(path.join(planted.folder, name)).toString();
  const positionOf = (name, text) => ({
    uri: uriOf(name),
    line: lineOf(path.join(planted.folder, name), text) - 1,
  });
  const at = ({ uri, line }) => ({ textDocument: { uri }, position: { line, character: 0 } });
  const hover = async (position) => (await server.ask("textDocument/hover", at(position))).contents.value;
  const listing = (uri = listingUri) => server.ask("asmheat/listing", { uri });
  const rowOf = ({ instructions }, { address }) => instructions.find((row) => row.address === address);
  const shown = (uri, rule?) =>
    (server.diagnostics.get(uri) ?? []).filter(({ code }) => !rule || code === rule);
  const published = (uri, rule) =>
    eventually(() => shown(uri, rule)[0] ?? assert.fail(`no ${rule} in ${uri}`));
  const cleared = (uri, rule?) => eventually(() => assert.deepEqual(shown(uri, rule), []));
  const lineIn = ({ range }) => range.start.line;
  const notify = (method, params) => server.connection.sendNotification(method, params);
  const configure = (asmheat) => notify("workspace/didChangeConfiguration", { settings: { asmheat } });
  const analyze = (name, text) =>
    server.ask("asmheat/analyze", { ...positionOf(name, text), program: planted.binary });

  before(() => {
    planted = plantSkid();
    load = positionOf("grid.c", LOAD_LINE);
  });
  beforeEach(async () => {
    server = await startServer(planted.folder);
    summary = await server.ask("asmheat/open", { path: planted.recording });
    listingUri = summary.functions[0].listing;
  });
  afterEach(() => server?.child.kill());

  it("gives one cause one entry, at its line, with its finding folded in and no skid", async () => {
    await listing();
    const entry = await published(load.uri, "memory");
    assert.deepEqual([lineIn(entry), entry.severity], [load.line, WARNING]);
    assert.match(
      entry.message,
      /^\[99% of the run\] .*waits for its loads.*\nFix: .*\nGain: .*\nmissing-load: /,
    );
    const { location } = entry.relatedInformation[0];
    assert.deepEqual(
      [location.uri, lineIn(location)],
      [listingUri, rowOf(await listing(), planted.load).line],
    );
    assert.deepEqual([...server.diagnostics.values()].flat(), [entry]);
  });

  it("reports cold code when it is opened, by cost, until the profile closes", async () => {
    await published(load.uri, "memory");
    assert.equal(shown(load.uri).length, 1);
    await listing(summary.functions[1].listing);
    await eventually(() =>
      assert.deepEqual(
        shown(load.uri).map(({ severity }) => severity),
        [WARNING, INFORMATION],
      ),
    );
    await server.ask("asmheat/close", {});
    await Promise.all([...server.diagnostics.keys()].map((uri) => cleared(uri)));
  });

  it("opens the listing with the answer, repeats it at its instruction, and begins both hovers with it", async () => {
    const contents = await listing();
    const [rows, { line, lastLine }] = [contents.text.split("\n"), rowOf(contents, planted.load)];
    const answer = /Why[^]*waits for its loads[^]*Fix[^]*Gain/;
    assert.match(rows[1], /99% of the run, at grid\.c:31: waiting for/);
    assert.match(rows.slice(line, lastLine + 1).join("\n"), answer);
    for (const position of [load, { uri: listingUri, line }, { uri: listingUri, line: lastLine }]) {
      const text = (await hover(position)).replaceAll("\\", "");
      assert.ok(text.startsWith("- **Why:**"), text);
      assert.match(text, answer);
    }
    assert.doesNotMatch(await hover(positionOf("grid.c", "sum += mix(cell)")), /Why/);
    const { range } = await published(load.uri, "memory");
    const onEntry = await server.ask("textDocument/hover", { ...at(load), position: range.start });
    assert.doesNotMatch(onEntry.contents.value, /Why/, "the editor shows the entry's text there");
    assert.doesNotMatch(contents.text, /▲ missing-load/, "the answer speaks for it");
    assert.match(
      await hover({ uri: listingUri, line: lastLine }),
      /99\\% of the run[^]*In assembly:[^]*In source:/,
    );
  });

  it("explains a skid flag at both ends, in assembly and source, and leads from one to the other", async () => {
    const contents = await listing();
    const [culprit, suspect] = [planted.load, planted.suspect].map((op) => rowOf(contents, op));
    for (const [{ line, chain }, claim] of [
      [culprit, "Likely cause"],
      [suspect, "These samples likely come from"],
    ])
      for (const position of [{ uri: listingUri, line }, contents.chains[chain][0]])
        assert.match(await hover(position), RegExp(`\\*\\*Skid:\\*\\* ${claim}.*\`.*Confidence`));
    assert.match(contents.text.split("\n")[suspect.lastLine], /▲ skid from/);
    const target = await server.ask(
      "textDocument/definition",
      at({ uri: listingUri, line: suspect.lastLine }),
    );
    assert.equal(lineIn(target), culprit.line);
  });

  it("leads from an instruction to its line in a header, which has no row", async () => {
    const { text } = await listing();
    const line = text.split("\n").findIndex((row) => / mul /.test(row));
    const target = await server.ask("textDocument/definition", at({ uri: listingUri, line }));
    assert.doesNotMatch(text, /mix\.h/);
    assert.deepEqual({ uri: target.uri, line: lineIn(target) }, positionOf("mix.h", "value *="));
  });

  it("starts on the estimate, and switches to measured heat with the same total, rows and measured counts", async () => {
    const gutter = async () => (await server.ask("asmheat/sourceState", { uri: load.uri })).lines;
    const total = (lines) => sum(lines.map(({ share }) => parseFloat(share.replace("~", "")) || 0));
    const [after, corrected] = [await listing(), await gutter()];
    const [hoverOfSuspect, hoverOfLoad] = [
      await hover({ uri: listingUri, line: rowOf(after, planted.suspect).line }),
      await hover(load),
    ];
    assert.equal((await server.ask("asmheat/findCode", load)).places[0].address, planted.load.address);
    assert.equal((await server.ask("asmheat/selectHeat", { isCorrected: false })).isCorrected, false);
    const [before, measured] = [await listing(), await gutter()];
    assert.deepEqual(
      [before, after].map((rows) => rowOf(rows, planted.load).heat),
      [1, 5],
    );
    assert.deepEqual(...[before, after].map(({ instructions }) => instructions.map(({ line }) => line)));
    assert.match(before.text, /Heat: as measured/);
    assert.match(after.text, /Heat: corrected for skid[^]*cycles \(~ is an estimate\)/);
    assert.ok(Math.abs(sum(after.instructions.map(({ share }) => share)) - 1) < 1e-9);
    assert.equal(corrected[0].line, load.line);
    assert.match(corrected[0].share, /^~9\d\.\d%$/);
    const figureIn = (rows) => rows.text.split("\n")[rowOf(rows, planted.load).line].trim().split(" ")[0];
    assert.equal(figureIn(after), corrected[0].share);
    assert.match(figureIn(before), /^0\.\d\d%$/);
    assert.ok(Math.abs(total(corrected) - total(measured)) < 0.3);
    assert.match(hoverOfSuspect, /estimated[^]*\| 8,020 \|/);
    assert.match(hoverOfLoad, /estimated \*\*9[^]*\| 20 \|/);
  });

  it("gives an inlined function's lens the sum of its lines, with either heat", async () => {
    const pile = planted.body.find(({ source }) => source[0].file.endsWith("mix.h"));
    await server.ask("asmheat/open", { path: planted.record("inlined.data", { pile }) });
    const uri = uriOf("mix.h");
    const figureOf = (text) => parseFloat(text.replace("~", "")) || 0;
    const lensAndLines = async () => {
      const [{ command }] = await server.ask("textDocument/codeLens", { textDocument: { uri } });
      const { lines } = await server.ask("asmheat/sourceState", { uri });
      const lens = figureOf(command.title);
      assert.ok(Math.abs(lens - sum(lines.map(({ share }) => figureOf(share)))) < 0.3, command.title);
      return lens;
    };
    const corrected = await lensAndLines();
    await server.ask("asmheat/selectHeat", { isCorrected: false });
    assert.ok((await lensAndLines()) > corrected + 50);
  });

  it("gives a long function's heat first, and its analysis when asked again", async () => {
    const uri = listingUri.replaceAll("sum_by_columns", "long_loop");
    const preview = await server.ask("asmheat/listing", { uri, allowsPreview: true });
    const whole = await listing(uri);
    assert.deepEqual(
      [preview, whole].map(({ isPreview, text }) => [isPreview, text.includes("per iteration")]),
      [
        [true, false],
        [undefined, true],
      ],
    );
    assert.deepEqual(
      ...[preview, whole].map(({ instructions }) => instructions.map(({ address }) => address)),
    );
    assert.equal(
      (await server.ask("asmheat/listing", { uri: listingUri, allowsPreview: true })).isPreview,
      undefined,
    );
  });

  it("follows an edit, and drops the finding of a changed line", async () => {
    const text = fs.readFileSync(path.join(planted.folder, "grid.c"), "utf8");
    await published(load.uri, "memory");
    await notify("textDocument/didOpen", {
      textDocument: { uri: load.uri, languageId: "c", version: 1, text: `\n\n${text}` },
    });
    await eventually(() => assert.equal(lineIn(shown(load.uri, "memory")[0]), load.line + 2));
    const contentChanges = [{ text: text.replace(LOAD_LINE, "long cell =") }];
    await notify("textDocument/didChange", { textDocument: { uri: load.uri, version: 2 }, contentChanges });
    await cleared(load.uri, "memory");
  });

  it("puts no finding on the lines of a file that changed before it was first read", async () => {
    const other = plantSkid();
    const file = path.join(other.folder, "grid.c");
    fs.writeFileSync(file, `// Moves every line.\n${fs.readFileSync(file, "utf8")}`);
    fs.utimesSync(file, new Date(), new Date(Date.now() + 3_600_000));
    const { hottest } = await server.ask("asmheat/open", { path: other.recording });
    await listing(hottest);
    await published(hottest, "memory");
    assert.deepEqual(shown(URI.file(file).toString()), []);
  });

  it("takes its settings at once, and offers to turn a rule off", async () => {
    const hazard = await published(load.uri, "memory");
    const params = {
      textDocument: { uri: load.uri },
      range: hazard.range,
      context: { diagnostics: [hazard] },
    };
    const [fix] = await server.ask("textDocument/codeAction", params);
    await configure({ disabledRules: [...fix.command.arguments, "skid"], core: "cortex-a55" });
    assert.deepEqual(fix.command.arguments, ["missing-load"]);
    await eventually(() => assert.doesNotMatch(shown(load.uri, "memory")[0].message, /missing-load/));
    const { text } = await listing();
    assert.ok(text.includes("Core: Cortex-A55") && !text.includes("▲"));
    const line = text.split("\n").findIndex((row) => row.includes("per iteration"));
    assert.match(await hover({ uri: listingUri, line }), /Critical chain[^]*Estimate for Cortex/);
    await configure({ disabledRules: 7, core: "pentium-9" });
    await eventually(() => assert.match(shown(load.uri, "memory")[0].message, /missing-load/));
    assert.match((await listing()).problems[0].message, /asmheat\.core was ignored/);
  });

  it("analyzes a function beside the open profile, and reports a system header's copies once, at the user's line", async () => {
    const { places } = await analyze("fence.c", "publish(a)");
    assert.match(
      (await listing(places[0].listing)).text,
      /^; signal_both in grid \(aarch64\)\n; Analysis with no recording/,
    );
    await published(uriOf("fence.c"), "redundant-barrier");
    assert.equal((await listing(places[0].listing)).text.match(/▲ redundant-barrier/g).length, 2);
    assert.deepEqual(shown(places[0].listing), []);
    assert.deepEqual(shown(uriOf("fence.c"), "redundant-barrier").map(lineIn), [2]);
    assert.deepEqual(shown(uriOf("sysroot/sync.h")), []);
    assert.match((await listing()).text, /of the program's cycles/);
    await notify("asmheat/listingTabs", { uris: [] });
    await cleared(uriOf("fence.c"));
    await published(load.uri, "memory");
  });

  it("finds the code of a function that was only inlined, and says when there is none", async () => {
    await server.ask("asmheat/close", {});
    const { places, message } = await analyze("mix.h", "value *=");
    assert.deepEqual(places.map(({ name }) => name).sort(), ["fill", "sum_by_columns"]);
    assert.match(message, /mix was inlined/);
    const contents = await listing(places[0].listing);
    assert.equal(contents.chains[rowOf(contents, places[0]).chain][0].uri, uriOf("mix.h"));
    assert.match(contents.text, /per iteration/);
    await assert.rejects(analyze("fence.c", "never_called"), /no code for a function never_called/);
  });
});

describe("a skid flag's hover", () => {
  it("keeps a binary's text from being read as markup", () => {
    const [at, call] = ["nop", "call a<b>"].map((text, index) => ({ text, index, address: 4 * index }));
    const contenders = [
      { instruction: call, part: 1, stall: "call", witness: { event: "[x](command:y) ``[z](w)`", share: 1 } },
    ];
    const finding = { rule: "skid", at, related: [call], facts: { event: "cycles", samples: 9, contenders } };
    const markdown = skidSection({ finding, at, role: "suspect" });
    assert.ok(markdown.includes("`call a<b>`") && markdown.includes("command"));
    assert.doesNotMatch(markdown, /\]\(/);
  });
});
