import assert from "node:assert/strict";
import path from "node:path";
import { URI } from "vscode-uri";
import { DEFAULT_VIEW } from "../../server/api/profile";
import { Session } from "../../server/engine/session";
import { lineOf, scratch } from "../support/files";
import { startServer } from "../support/languageServer";
import { eventually, perfRecord, requires, run } from "../support/tools";

/** The steps are long enough to get a preview until they have been analysed. */
const SOURCE = `#include <string.h>
char buffer[1 << 23];
#define STEP(name) __attribute__((noinline)) void name(int count) { \\
    int sum = count, twice = sum + sum; \\
    for (int i = 0; i < twice; i++) { sum += i; __asm__ volatile(PADDING : "+r"(sum)); } }
STEP(first);
STEP(second);
__attribute__((noinline)) void clear(int byte) {
    memset(buffer, byte, sizeof buffer);
    __asm__ volatile("" ::: "memory");
}
int main(void) {
    for (int round = 0; round < 300; round++) { clear(round); first(COUNT); second(COUNT); }
}
`;

describe("answers in the editor, on real recordings", () => {
  requires("x86-64", "gcc", "perf");
  let optimised, server;

  function record(...flags: string[]) {
    const folder = scratch({ "a.c": SOURCE });
    run("gcc", ["-g", ...flags, "a.c", "-o", "program"], { cwd: folder });
    const stacks = ["-F", "1000", "--call-graph", "dwarf,512"];
    const recording = perfRecord(path.join(folder, "perf.data"), [path.join(folder, "program")], stacks);
    return { folder, recording, uri: URI.file(path.join(folder, "a.c")).toString() };
  }
  async function open({ folder, recording }) {
    server = await startServer(folder);
    await server.ask("asmheat/open", { path: recording });
  }
  before(() => (optimised = record("-O2", "-DCOUNT=500", '-DPADDING=".rept 2000; nop; .endr"')));
  afterEach(() => server?.child.kill());

  it("lead from a function that only calls a library to that call", async () => {
    await open(optimised);
    const line = lineOf(path.join(optimised.folder, "a.c"), "memset(") - 1;
    const { places } = await server.ask("asmheat/findCode", { uri: optimised.uri, line });
    const { text } = await server.ask("asmheat/listing", { uri: places[0].listing });
    assert.match(text, /^; clear in [^]*call .*\n(.*▲.*\n)*; ┃ a\.c:9: .*\n.*memset/);
  });

  it("for one function need no analysis of the long ones that it calls", async () => {
    const session = await Session.open({ path: optimised.recording });
    const [main, callee] = ["main", "first"].map((name) => session.findOnStacks(name).function.id);
    await session.listing(main, DEFAULT_VIEW);
    assert.ok(await session.preview(callee, DEFAULT_VIEW));
    await session.explain(DEFAULT_VIEW, main);
    assert.equal(await session.preview(callee, DEFAULT_VIEW), undefined);
    session.close();
  });

  it("name a build with no optimisation once in Problems, and not for each function", async () => {
    const debug = record("-O0", "-DCOUNT=200000", '-DPADDING=""');
    await open(debug);
    const { length } = await eventually(() => {
      const entries = server.diagnostics.get(debug.uri).filter(({ code }) => code === "build");
      return entries.length > 0 ? entries : assert.fail("no entry for the build");
    });
    assert.equal(length, 1);
  });
});
