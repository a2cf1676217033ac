// What the language server and the command line make of a source file that is not as it was compiled.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { URI } from "vscode-uri";
import { copyOfExample, lineOf } from "../support/files";
import { startServer } from "../support/languageServer";
import { asmheatJson, CLI, codesOf, perfRecord, requires, run } from "../support/tools";

const LATER = new Date(Date.now() + 3_600_000);
const LONG_AGO = new Date("2001-01-01");

/** Builds and records the example, and then offers what an editor would do and see. */
function project(compile: string) {
  const state = { folder: "", file: "", uri: "", original: "", server: undefined, measured: undefined };
  const ask = (method, params = {}) => state.server.ask(method, params);
  const self = {
    state,
    ask,
    open: (file = "perf.data") => ask("asmheat/open", { path: path.resolve(state.folder, file) }),
    source: () => ask("asmheat/sourceState", { uri: state.uri }),
    lenses: async () =>
      (await ask("textDocument/codeLens", { textDocument: { uri: state.uri } })).map(
        ({ command }) => command.title,
      ),
    save(text, date = LATER) {
      fs.writeFileSync(state.file, text);
      fs.utimesSync(state.file, date, date);
    },
    type: (text) =>
      state.server.connection.sendNotification("textDocument/didOpen", {
        textDocument: { uri: state.uri, languageId: "c", version: 1, text },
      }),
    movedBy: (count) => state.measured.lines.map((entry) => ({ ...entry, line: entry.line + count })),
    /** Everything that the command line and the listing say. */
    async screens() {
      const cli = (...args) =>
        run(process.execPath, [CLI, ...args, "perf.data", "-f", "fill"], { cwd: state.folder });
      const { functions } = await self.open();
      const { text } = await ask("asmheat/listing", {
        uri: functions.find(({ name }) => name === "fill").listing,
      });
      return [text, cli("annotate"), cli("report", "--format", "md")];
    },
    problems: () => codesOf(asmheatJson("annotate", ["perf.data", "-f", "fill"], { cwd: state.folder })),
  };
  before(async () => {
    state.folder = copyOfExample();
    state.file = path.join(state.folder, "grid.c");
    state.uri = URI.file(state.file).toString();
    state.original = fs.readFileSync(state.file, "utf8");
    // Beside a program that is a copy, a source file is judged by the date that these tests give it.
    run("sh", ["-c", `${compile} -O2 grid.c -o built && cp -p built grid`], { cwd: state.folder });
    perfRecord(path.join(state.folder, "perf.data"), [path.join(state.folder, "grid"), "3"]);
    state.server = await startServer(state.folder);
    await self.open();
    state.measured = await self.source();
    assert.ok(state.measured.lines.length > 2 && !state.measured.doubt && !state.measured.isEdited);
  });
  beforeEach(async () => {
    self.save(state.original, LONG_AGO);
    await state.server.connection.sendNotification("textDocument/didClose", {
      textDocument: { uri: state.uri },
    });
  });
  after(() => state.server?.child.kill());
  return self;
}

const asOnWindows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;

describe("edited source, built by gcc, which gives no checksums", () => {
  requires("perf", "gcc");
  const { state, ask, open, source, lenses, save, type, movedBy, screens } = project("gcc -g");

  it("keeps a changed line's figure as stale, and says so in its hover and its function's lens", async () => {
    await open();
    const line = lineOf(state.file, "seed = mix(seed)") - 1;
    await type(`\n${state.original.replace("seed = mix(seed)", "seed = mix(seed + 1)")}`);
    const { lines, staleLines, isEdited, doubt } = await source();
    assert.deepEqual([isEdited, doubt], [true, undefined]);
    assert.deepEqual(
      lines,
      movedBy(1).filter((entry) => entry.line !== line + 1),
    );
    const { share } = state.measured.lines.find((entry) => entry.line === line);
    assert.deepEqual(
      staleLines.map((entry) => [entry.line, entry.share]),
      [[line + 1, share]],
    );
    const position = { line: line + 1, character: 0 };
    const hover = await ask("textDocument/hover", { textDocument: { uri: state.uri }, position });
    assert.match(hover.contents.value.replaceAll("\\", ""), /edited since the profile.*seed = mix\(seed\);/);
    const [fill, ...others] = await lenses();
    assert.match(fill, /· edited since$/);
    assert.match(others.at(0), /· file edited since$/);
  });

  it("does not add a deleted function's samples to the next function", async () => {
    await open();
    const [, ...others] = await lenses();
    await type(state.original.replace(/^.*void fill[^]*?^}\n\n/m, ""));
    assert.deepEqual(
      await lenses(),
      // On some cores a loop has a fix to try, whose lens has no figure that could be stale.
      others.map((title) => (title.startsWith("Try this fix") ? title : `${title} · file edited since`)),
    );
    await type("int other;\n");
    assert.match((await lenses()).join(), /no longer in it/);
  });

  it("takes line endings and a byte order mark for no edit", async () => {
    await open();
    await type(asOnWindows(state.original));
    assert.deepEqual(await source(), state.measured);
  });

  it("follows a file that is replaced on disk while no editor has it open", async () => {
    const { functions } = await open();
    const uri = functions.find(({ name }) => name === "fill").listing;
    const before = (await ask("asmheat/listing", { uri })).source.line;
    save(`\n\n${state.original}`);
    assert.equal((await ask("asmheat/listing", { uri })).source.line, before + 2);
    assert.deepEqual((await source()).lines, movedBy(2));
  });

  it("doubts a file that was saved after the build, where nothing kept its text", async () => {
    save(`\n${state.original}`);
    await open();
    assert.match((await source()).doubt, /newer than the program/);
    assert.match((await lenses())[0], /heat may be on the wrong lines/);
  });

  it("quotes no line of such a file, in a listing, a report or a hover", async () => {
    const line = lineOf(state.file, "seed = mix(seed)") - 1;
    save(state.original.replace("seed = mix(seed)", "seed = mix(EDITED)"));
    for (const text of await screens()) {
      assert.doesNotMatch(text, /EDITED/);
      assert.ok(text.includes(`grid.c:${line + 1}  (file is newer than the build)`), text);
    }
    await type(state.original.replace("seed = mix(seed)", "seed = mix(0)"));
    const hover = await ask("textDocument/hover", {
      textDocument: { uri: state.uri },
      position: { line, character: 0 },
    });
    assert.doesNotMatch(hover.contents.value, /EDITED/);
  });

  describe("in a run, which keeps its sources", () => {
    const record = (program = "./grid") =>
      ask("asmheat/record", {
        workload: { program, args: ["3"], cwd: state.folder, env: {} },
        output: path.join(state.folder, "run.data"),
      });

    it("follows an edit that was saved before the profile was opened", async () => {
      const { reopen } = await record();
      const { lines } = await source();
      save(asOnWindows(`\n${state.original}`));
      await ask("asmheat/open", reopen);
      const moved = lines.map((entry) => ({ ...entry, line: entry.line + 1 }));
      assert.deepEqual(await source(), { lines: moved, staleLines: [], isEdited: true });
    });

    it("doubts an edit between the build and the recording, also when opened again", async () => {
      // An earlier recording of the same build would have kept its text.
      run("gcc", ["-g", "-O1", "grid.c", "-o", "unrecorded"], { cwd: state.folder });
      save(`\n${state.original}`);
      await ask("asmheat/open", (await record("./unrecorded")).reopen);
      assert.match((await source()).doubt, /newer than the program/);
    });
  });
});

for (const compile of ["clang-19 -gdwarf-5", "clang-19 -gdwarf-5 -fno-integrated-as"]) {
  describe(`edited source, with the checksums of ${compile}`, () => {
    requires("perf", "clang-19");
    const { state, open, source, save, type, problems } = project(compile);

    it("trusts a newer file that differs only in line endings and a byte order mark", async () => {
      save(asOnWindows(state.original));
      await open();
      assert.deepEqual(await source(), state.measured);
      assert.ok(!problems().includes("source-changed"));
    });

    it("catches an older file with other text, until the compiled text is back", async () => {
      save(`\n${state.original}`, LONG_AGO);
      await open();
      assert.match((await source()).doubt, /not the one that was compiled/);
      assert.deepEqual((await source()).lines, []);
      assert.ok(problems().includes("source-changed"));
      await type(state.original);
      assert.deepEqual(await source(), state.measured);
    });
  });
}
