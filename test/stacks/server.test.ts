import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { URI } from "vscode-uri";
import { lineOf } from "../support/files";
import { startServer } from "../support/languageServer";
import { perfRecord, requires } from "../support/tools";
import { buildCalls, CALLS_SOURCE, FRAME_POINTERS, perfStacks } from "./support";

describe("call stacks in the language server", () => {
  requires("x86-64", "gcc", "perf");
  let server, summary, uri, theirs;
  const line = (text) => lineOf(CALLS_SOURCE, text) - 1;
  const holding = (name) => theirs.filter((stack) => stack.includes(name)).length;
  const share = (name) => `${((100 * holding(name)) / theirs.length).toFixed(1)}%`;
  const lensesAt = async (wanted) =>
    (await server.ask("textDocument/codeLens", { textDocument: { uri } }))
      .filter(({ range }) => range.start.line === wanted)
      .map(({ command }) => command.title);

  before(async () => {
    const program = buildCalls("gcc", FRAME_POINTERS);
    const folder = path.dirname(program);
    const recording = perfRecord(path.join(folder, "perf.data"), [program, "10000000"], ["-g"]);
    theirs = perfStacks(recording);
    uri = URI.file(path.join(folder, "calls.c")).toString();
    server = await startServer(folder);
    summary = await server.ask("asmheat/open", { path: recording });
  });
  afterEach(() => server?.connection.sendNotification("textDocument/didClose", { textDocument: { uri } }));
  after(() => server?.child.kill());

  it("lists totals, also of functions with no samples of their own", () => {
    assert.equal(summary.stacks.functions.find(({ name }) => name === "heavy").total, share("heavy"));
  });

  it("puts a call's cost on its line, and on each line that it was inlined at", async () => {
    for (const text of ["// inlined", "// second"])
      assert.deepEqual(await lensesAt(line(text)), [`${share("heavy")} in heavy`]);
    assert.ok((await lensesAt(line("void recurse"))).includes(`${share("recurse")} total · callers`));
    const position = { line: line("// recurse"), character: 4 };
    const { contents } = await server.ask("textDocument/hover", { textDocument: { uri }, position });
    const nested = theirs.filter((stack) => stack.indexOf("recurse") !== stack.lastIndexOf("recurse")).length;
    assert.ok(contents.value.includes(`In **recurse** (${nested} samples)`), contents.value);
  });

  it("moves them with an edit, and drops that of a line that changed", async () => {
    const text = `\n\n${fs.readFileSync(CALLS_SOURCE, "utf8").replace("light(rounds);", "light(0);")}`;
    await server.connection.sendNotification("textDocument/didOpen", {
      textDocument: { uri, languageId: "c", version: 1, text },
    });
    assert.deepEqual(await lensesAt(line("// heavy") + 2), [`${share("heavy")} in work`]);
    assert.deepEqual(await lensesAt(line("// first") + 2), []);
    const { page } = await server.ask("asmheat/callers", { uri, line: line("// heavy") + 2 });
    assert.equal(page.title, "Calls of heavy");
  });
});
