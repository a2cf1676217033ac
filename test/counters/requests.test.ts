import assert from "node:assert/strict";
import path from "node:path";
import { URI } from "vscode-uri";
import { lineOf, scratch } from "../support/files";
import { startServer } from "../support/languageServer";
import { CALLS_SOURCES } from "../support/probes";
import { requires, run } from "../support/tools";

describe("the requests of Count Events and Measure Calls", () => {
  requires("perf", "root", "gcc", "unshare");
  const file = path.join(CALLS_SOURCES, "calls.c");
  let server, folder, workload;
  const runs = async () =>
    (await server.ask("asmheat/listRuns", {})).runs.filter(({ project }) => project === folder);

  beforeEach(async () => {
    folder = scratch();
    workload = { program: path.join(folder, "calls"), args: ["two-speeds"], cwd: folder, env: {} };
    run("gcc", ["-g", "-O2", "-pthread", file, "-o", workload.program]);
    server = await startServer(folder);
    await server.ask("asmheat/record", { workload, output: path.join(folder, "perf.data") });
  });
  afterEach(() => server?.child.kill());

  it("add the calls of the function at a line to the open run, and show them again", async () => {
    const source = { uri: URI.file(file).toString(), line: lineOf(file, "return spins;") - 1 };
    const { page } = await server.ask("asmheat/measureCalls", { workload, source });
    assert.deepEqual([page.title, /as measured(<[^>]*>|\s)*100</.test(page.html)], ["Calls to lasts", true]);
    const [{ id, results, recording }, ...others] = await runs();
    assert.deepEqual([results, recording !== null, others], [["calls"], true, []]);
    assert.deepEqual(await server.ask("asmheat/keptCalls", { run: id }), page);
  });

  it("keep the counters of another command in a run of their own", async () => {
    const other = { ...workload, args: [] };
    const { page } = await server.ask("asmheat/countEvents", {
      workload: other,
      events: ["faults"],
      runs: 2,
    });
    const [{ id, results, recording }] = await runs();
    assert.deepEqual([results, recording], [["counters"], null]);
    assert.deepEqual(await server.ask("asmheat/keptCounters", { run: id }), page);
  });
});
