import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { URI } from "vscode-uri";
import { EXAMPLE, lineOf } from "../support/files";
import { startServer } from "../support/languageServer";
import { buildSharing, chaseWorkload, mixedWorkload, writeAccesses } from "../support/syntheticSpeSharing";
import { eventually } from "../support/tools";

describe("the language server, on synthetic SPE loads and stores", () => {
  let server, program, summary, file, uri;
  const rowOf = (text) => lineOf(file, text) - 1;
  const flagged = () => (server.diagnostics.get(uri) ?? []).filter(({ code }) => code === "false-sharing");
  const rowsAre = (rows) =>
    eventually(() =>
      assert.deepEqual(
        flagged().map(({ range }) => range.start.line),
        rows,
      ),
    );
  const configure = (disabledRules) =>
    server.connection.sendNotification("workspace/didChangeConfiguration", {
      settings: { asmheat: { disabledRules } },
    });
  const scopesAt = async (position) =>
    [...(await server.ask("asmheat/tiers", { position })).html.matchAll(/Memory tiers of ([^<]+)/g)].map(
      ([, title]) => title,
    );
  let rows;

  beforeEach(async () => {
    program = buildSharing();
    file = path.join(program.folder, "sharing.c");
    uri = URI.file(file).toString();
    // gcc gives the load of `reader1` to the brace after it.
    rows = [rowOf("*counter += 1"), rowOf("&buf.lock0"), rowOf("return buf.reader1") + 1];
    server = await startServer(program.folder);
    const recording = writeAccesses(program, [...mixedWorkload(program), ...chaseWorkload(program)]);
    summary = await server.ask("asmheat/open", { path: recording });
  });
  afterEach(() => server?.child.kill());

  it("flags the lines that share falsely, and links the other side and the fields", async () => {
    await rowsAre(rows);
    const { message, severity, relatedInformation } = flagged()[1];
    assert.equal(severity, 2);
    assert.match(
      message,
      /^\[33\.3% of peer hits\] False sharing: `buf.lock0`.*`buf.reader1`.*\nStart `buf.reader1`/,
    );
    assert.deepEqual(
      relatedInformation.map(({ location, message }) => [location.range.start.line, message]),
      [
        [rowOf("atomic_long lock0"), "buf.lock0 is declared here"],
        [rowOf("long reader1"), "buf.reader1 is declared here"],
        [rows[2], "Reads buf.reader1"],
      ],
    );
  });

  it("turns the rule off and on", async () => {
    await configure(["false-sharing"]);
    await rowsAre([]);
    await configure([]);
    await rowsAre(rows);
  });

  it("gives the tiers of the load, line or function at a position, and of all around it", async () => {
    const around = ["chase", "the whole recording"];
    const { listing } = summary.functions.find(({ name }) => name === "chase");
    const { instructions } = await server.ask("asmheat/listing", { uri: listing });
    const load = instructions.find(({ address }) => Number(address) === program.code.chase);
    assert.deepEqual(await scopesAt({ uri: listing, line: load.line }), [
      `the load at ${load.address.slice(2)}`,
      ...around,
    ]);
    const loop = rowOf("node = node->next");
    assert.deepEqual(await scopesAt({ uri, line: loop }), [`sharing.c:${loop + 1}`, ...around]);
    assert.match((await scopesAt({ uri, line: loop + 1 }))[0], /^the loop at/);
    assert.deepEqual(await scopesAt({ uri, line: 0 }), around.slice(1));
  });

  it("follows an edit", async () => {
    const textDocument = { uri, languageId: "c", version: 1, text: `\n${fs.readFileSync(file, "utf8")}` };
    await server.connection.sendNotification("textDocument/didOpen", { textDocument });
    await rowsAre(rows.map((row) => row + 1));
  });

  it("has no page and no flags for a profile without data addresses", async () => {
    await server.ask("asmheat/open", { path: path.join(EXAMPLE, "recorded/perf.data") });
    assert.equal(await server.ask("asmheat/sharing", {}), null);
    await rowsAre([]);
  });
});
