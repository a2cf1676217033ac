import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { CancellationTokenSource, LSPErrorCodes, WorkDoneProgress } from "vscode-languageserver-protocol";
import { URI } from "vscode-uri";
import { writeRepeated } from "../bench/recordings";
import { tally } from "../oracle/compare";
import { perfSamples, symbolAddresses, symbolizerFrames } from "../oracle/oracles";
import { copyOfExample, lineOf, PROGRAMS, scratch } from "../support/files";
import { startServer } from "../support/languageServer";
import { eventually, isRunning, perfRecord, requires, run } from "../support/tools";

describe("the language server", () => {
  requires("x86-64", "perf", "gcc", "g++", "llvm-symbolizer-19");
  let folder, link, server, recording, summary;
  /** The editor has the folder open through a symbolic link. */
  const uriOf = (name) => URI.file(path.join(link, name)).toString();
  const positionOf = (name, text) => ({ uri: uriOf(name), line: lineOf(path.join(folder, name), text) - 1 });
  const at = ({ uri, line }) => ({ textDocument: { uri }, position: { line, character: 0 } });
  const launch = (script) => ({
    workload: { program: "sh", args: ["-c", script], cwd: folder, env: { GREETING: "héllo" } },
    output: path.join(folder, "run.data"),
  });

  before(async () => {
    folder = copyOfExample(
      { "shapes.cpp": fs.readFileSync(path.join(PROGRAMS, "shapes.cpp"), "utf8") },
      "a é&b#c",
    );
    fs.symlinkSync(folder, (link = path.join(scratch(), "link")));
    run(
      "sh",
      [
        "-c",
        "gcc -g -O2 grid.c -o grid && g++ -g -O2 shapes.cpp -o shapes && gcc -shared -fPIC grid.c -o libgrid.so",
      ],
      { cwd: folder },
    );
    recording = perfRecord(path.join(folder, "perf.data"), [path.join(folder, "grid"), "8"]);
    server = await startServer(link);
  });
  beforeEach(async () => (summary = await server.ask("asmheat/open", { path: recording })));
  after(() => server?.child.kill());

  it("reports the progress of a long load, and on cancelling keeps the profile that was open", async () => {
    const long = writeRepeated(recording, 3_000_000, path.join(scratch(), "long.data"));
    const cancellation = new CancellationTokenSource();
    const reports = [];
    server.connection.onProgress(WorkDoneProgress.type, "long", (value) => {
      reports.push(value);
      if (value.kind === "report") cancellation.cancel();
    });
    const loading = server.connection.sendRequest(
      "asmheat/open",
      { path: long, workDoneToken: "long" },
      cancellation.token,
    );
    await assert.rejects(loading, { code: LSPErrorCodes.RequestCancelled });
    assert.equal(reports.find(({ kind }) => kind === "report").message, "Reading samples");
    assert.equal((await server.ask("asmheat/selectEvent", { event: summary.event })).path, recording);
  });

  it("gives each source line the share that perf and llvm-symbolizer give it, in the header and at the call site", async () => {
    await server.ask("asmheat/selectHeat", { isCorrected: false });
    const binary = path.join(folder, "grid");
    const [samples, starts] = [perfSamples(recording), symbolAddresses(binary)];
    const addresses = samples
      .filter(({ module, symbol }) => module === binary && starts.has(symbol))
      .map(({ symbol, offset }) => `0x${(starts.get(symbol) + offset).toString(16)}`);
    const frames = symbolizerFrames(binary, addresses).flat();
    for (const name of ["grid.c", "mix.h"]) {
      const expected = tally(
        frames.filter(({ file }) => file.endsWith(name)),
        ({ line }) => line - 1,
      );
      const { lines } = await server.ask("asmheat/sourceState", { uri: uriOf(name) });
      assert.deepEqual(new Set(lines.map(({ line }) => String(line))), new Set(Object.keys(expected)));
      for (const { line, share } of lines)
        assert.ok(Math.abs((parseFloat(share) || 0) - (100 * expected[line]) / samples.length) < 0.051);
      const hover = await server.ask("textDocument/hover", at({ uri: uriOf(name), line: lines[0].line }));
      assert.ok(hover.contents.value.includes(`| ${expected[lines[0].line].toLocaleString("en-US")} |`));
    }
    await server.ask("asmheat/selectHeat", { isCorrected: true });
  });

  it("follows a call to its function, and a PLT call to its stub", async () => {
    const uri = summary.functions
      .find(({ name }) => name === "fill")
      .listing.replace("symbol%3Dfill", "symbol%3Dmain");
    const lines = (await server.ask("asmheat/listing", { uri })).text.split("\n");
    for (const [call, title, first] of [
      [/call +sum_by_rows\b/, "sum_by_rows", /\w/],
      [/call +printf@plt\b/, "printf@plt", /jmp .*; printf$/],
    ]) {
      const location = await server.ask(
        "textDocument/definition",
        at({ uri, line: lines.findIndex((line) => call.test(line)) }),
      );
      const { text, instructions } = await server.ask("asmheat/listing", { uri: location.uri });
      assert.ok(text.startsWith(`; ${title} in grid`));
      assert.equal(location.range.start.line, instructions[0].line);
      assert.match(text.split("\n")[instructions[0].line], first);
    }
  });

  it("links instructions to sources under the path that the editor knows", async () => {
    const { instructions, chains } = await server.ask("asmheat/listing", {
      uri: summary.functions.find(({ name }) => name === "fill").listing,
    });
    const chain = [positionOf("mix.h", "value *="), positionOf("grid.c", "seed = mix(seed)")];
    assert.ok(instructions.some((row) => JSON.stringify(chains[row.chain]) === JSON.stringify(chain)));
  });

  it("moves heat with edited text, and takes it off a changed line", async () => {
    const uri = uriOf("mix.h");
    const before = (await server.ask("asmheat/sourceState", { uri })).lines;
    const lines = fs
      .readFileSync(path.join(folder, "mix.h"), "utf8")
      .split("\n")
      .with(before[0].line, "changed();");
    await server.connection.sendNotification("textDocument/didOpen", {
      textDocument: { uri, languageId: "c", version: 1, text: `\r\n${lines.join("\r\n")}` },
    });
    const after = (await server.ask("asmheat/sourceState", { uri })).lines;
    await server.connection.sendNotification("textDocument/didClose", { textDocument: { uri } });
    assert.deepEqual(
      after.map(({ line, share }) => [line, share]),
      before.slice(1).map(({ line, share }) => [line + 1, share]),
    );
  });

  it("reaches every copy of a template from its source, hottest first", async () => {
    await server.ask("asmheat/open", {
      path: perfRecord(path.join(folder, "shapes.data"), [path.join(folder, "shapes"), "20"]),
    });
    const { name, places, message } = await server.ask(
      "asmheat/findCode",
      positionOf("shapes.cpp", "T sum{}"),
    );
    assert.deepEqual([name, places.length, message], ["total", 2, undefined]);
    assert.ok(parseFloat(places[0].share) >= parseFloat(places[1].share));
    for (const place of places)
      assert.ok(
        (await server.ask("asmheat/listing", { uri: place.listing })).text.startsWith(`; ${place.name} in`),
      );
  });

  it("does not credit a static function with its namesake's samples when there is no debug info", async () => {
    const work = "static void work(void) { for (volatile long i = 0; i < 100000000; i++); }\n";
    const cwd = scratch({
      "a.c": `${work}int main(void) { work(); }`,
      "b.c": `${work}void idle(void) { work(); }`,
    });
    run("gcc", ["a.c", "b.c", "-o", "both"], { cwd });
    await server.ask("asmheat/open", {
      path: perfRecord(path.join(cwd, "perf.data"), [path.join(cwd, "both")]),
    });
    const placesIn = async (name) =>
      (await server.ask("asmheat/findCode", { uri: URI.file(path.join(cwd, name)).toString(), line: 0 }))
        .places.length;
    assert.deepEqual([await placesIn("a.c"), await placesIn("b.c")], [1, 0]);
  });

  it("keeps the open profile when another fails to load", async () => {
    await assert.rejects(
      server.ask("asmheat/open", { path: path.join(folder, "grid.c") }),
      /not a perf recording/,
    );
    assert.ok((await server.ask("asmheat/sourceState", { uri: uriOf("grid.c") })).lines.length > 0);
    await server.ask("asmheat/close", {});
    assert.deepEqual((await server.ask("asmheat/sourceState", { uri: uriOf("grid.c") })).lines, []);
  });

  it("offers programs, newest first, and no libraries", async () => {
    assert.deepEqual(
      (await server.ask("asmheat/findPrograms", { folder })).map((file) => path.basename(file)),
      ["shapes", "grid"],
    );
  });

  it("passes on the start and the end of a flood of output", async () => {
    let output = "";
    server.connection.onNotification("asmheat/output", ({ text }) => (output += text));
    await server.ask(
      "asmheat/record",
      launch('echo "$GREETING"; yes | head -c 100000000; yes | head -c 50000000 >&2; sleep 0.2; echo done'),
    );
    assert.match(output, /^Sampling .*\nhéllo\ny\n[^]*\[[\d,]+ characters of output left out\][^]*done\n$/);
    assert.ok(output.length < 2_000_000);
  });

  it("ends a recording, and removes its file, when the editor goes away", async () => {
    const { child, ask, connection } = await startServer(folder);
    ask("asmheat/record", launch("echo $$ > pid; exec ./grid 100000")).catch(() => undefined);
    const pid = await eventually(
      () => Number(fs.readFileSync(path.join(folder, "pid"), "utf8")) || assert.fail(),
    );
    child.stdin.end();
    await once(child, "exit");
    connection.dispose();
    await eventually(() => assert.equal(isRunning(pid), false), 5000);
    assert.deepEqual(
      fs.readdirSync(folder).filter((name) => name.endsWith(".partial")),
      [],
    );
  });
});
