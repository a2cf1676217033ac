import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { PROGRAMS, scratch } from "../support/files";
import { startServer } from "../support/languageServer";
import { requires, run } from "../support/tools";

describe("the language server, between a recording and its run", () => {
  requires("g++", "perf");
  let server, cwd;
  before(async () => {
    cwd = scratch();
    run("g++", ["-O2", "-g", path.join(PROGRAMS, "busyWork.cpp"), "-o", "program"], { cwd });
    server = await startServer(cwd);
  });
  after(() => server?.child.kill());

  const ownRuns = async () => (await server.ask("asmheat/listRuns", {})).runs.filter(({ isHere }) => isHere);
  function record(onRecorded) {
    server.connection.onRequest("asmheat/recorded", onRecorded);
    const workload = { program: "./program", args: ["append"], cwd, env: {} };
    return server.ask("asmheat/record", { workload, output: path.join(cwd, "perf.data") });
  }

  it("lists a function before the run is kept", async () => {
    let early;
    const kept = await record(async ({ hottest }) => {
      const runs = await ownRuns();
      early = { runs, listing: await server.ask("asmheat/listing", { uri: hottest }) };
    });
    assert.match(early.listing.text, /^; split/);
    assert.deepEqual([early.runs.length, (await ownRuns()).length], [0, 1]);
    assert.notEqual(kept.reopen.path, path.join(cwd, "perf.data"));
  });

  it("calls the recording by the name that it will have", async () => {
    let overview;
    await record(async () => void (overview = await server.ask("asmheat/overview", {})));
    assert.match(JSON.stringify(overview), /perf\.data/);
    assert.doesNotMatch(JSON.stringify(overview), /\.partial/);
  });

  it("gives heat to the run's copy of a source that was shown before", async () => {
    await record(({ hottest }) => server.ask("asmheat/listing", { uri: hottest }).then(() => null));
    const copies = await server.ask("asmheat/runSources", { run: (await ownRuns())[0].id });
    const copy = copies.find((each) => each.path.endsWith("busyWork.cpp"));
    const { lines } = await server.ask("asmheat/sourceState", { uri: `file://${copy.path}` });
    assert.ok(lines.length > 0);
  });

  it("narrows a profile only once it is a run", async () => {
    let narrowed;
    await record(() => void (narrowed = server.ask("asmheat/narrow", { threads: ["program"] })));
    assert.equal((await narrowed).reopen.path, (await ownRuns())[0].path);
  });

  it("keeps the recording, and says that there is no run, if the program is overwritten meanwhile", async () => {
    const before = await ownRuns();
    const program = path.join(cwd, "program");
    const { problems } = await record(() => fs.writeFileSync(program, fs.readFileSync(program)));
    assert.match(problems.find(({ code }) => code === "run-not-kept").message, /perf\.data.*overwritten/);
    assert.deepEqual(
      [(await ownRuns()).length, fs.existsSync(path.join(cwd, "perf.data"))],
      [before.length, true],
    );
  });

  it("keeps the run whole if its profile is closed meanwhile", async () => {
    const before = (await ownRuns()).map(({ id }) => id);
    assert.equal(await record(() => server.ask("asmheat/close", {})), null);
    run("rm", ["program"], { cwd });
    const added = (await ownRuns()).find(({ id }) => !before.includes(id));
    const { hottest, problems } = await server.ask("asmheat/open", { path: added.path });
    assert.match((await server.ask("asmheat/listing", { uri: hottest })).text, /push_back/);
    assert.doesNotMatch(problems.map(({ code }) => code).join(), /binar|source/);
  });
});
