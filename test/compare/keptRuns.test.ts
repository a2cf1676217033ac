import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { URI } from "vscode-uri";
import { perfSamples } from "../oracle/oracles";
import { PROGRAMS, scratch } from "../support/files";
import { startServer } from "../support/languageServer";
import { asmheat, asmheatJson, perfRecord, requires, run, sum } from "../support/tools";

const SLOW = fs.readFileSync(path.join(PROGRAMS, "buckets.c"), "utf8");

describe("comparing real runs", () => {
  requires("x86-64", "gcc", "perf");
  let options, folder, server, runs;

  before(() => {
    folder = scratch();
    options = { cwd: folder, env: { ...process.env, XDG_DATA_HOME: scratch() } };
    const short = SLOW.replace("30000000", "15000000").replace("60000000", "20000000");
    for (const text of [short, undefined, `\n\n${short.replace("% buckets", "& (buckets - 1)")}`]) {
      if (text) fs.writeFileSync(path.join(folder, "a.c"), text);
      if (text) run("gcc", ["-O2", "-g", "a.c", "-o", "a"], options);
      assert.equal(asmheat(["record", "--", "./a"], options).status, 0);
    }
  });
  after(() => server?.child.kill());

  it("compares the time that perf counted", () => {
    const other = perfRecord(path.join(folder, "other.data"), [path.join(folder, "a")], ["-F", "997"]);
    const { total, functions } = asmheatJson("diff", [other, "last"], options);
    assert.equal(total.before, sum(perfSamples(other).map(({ period }) => period)));
    assert.equal(total.before, sum(functions.map(({ before }) => before)));
  });

  it("shows the gain on the edited line, after the binary and the source were overwritten", () => {
    const { functions, lines } = asmheatJson(
      "diff",
      ["last~2", "last~1", "--to", "last", "--noise", "50"],
      options,
    );
    assert.deepEqual([functions[0].name, functions[0].samples.before > 0], ["probe", true]);
    assert.ok(functions[0].percent < -50);
    assert.deepEqual(lines[0].lines, { before: [7], after: [9] });
  });

  it("follows the baseline in the editor, until told to stop", async () => {
    const dataHome = process.env.XDG_DATA_HOME;
    process.env.XDG_DATA_HOME = options.env.XDG_DATA_HOME;
    server = await startServer(folder).finally(() => (process.env.XDG_DATA_HOME = dataHome));
    const ask = (name, params = {}) => server.ask(`asmheat/${name}`, params);
    ({ runs } = await ask("listRuns"));
    const [fixed, second, first] = runs;
    await ask("open", { path: second.path });
    assert.equal(await ask("comparison"), null);
    const choices = await ask("baselineChoices");
    assert.deepEqual(
      choices.map(({ run, reason }) => [run.id, reason]),
      [
        [first.id, "previous run"],
        [fixed.id, undefined],
      ],
    );
    await assert.rejects(ask("compare", { path: second.path }), /That is the open profile/);

    await ask("changeRun", { run: first.id, baseline: true, name: "<b>old</b>" });
    // How long these runs took is up to the machine's load, so only an allowance beyond any load is certain.
    assert.match((await ask("comparison", { noisePercent: 1e5 })).detail, /^No significant change/);
    await ask("open", { path: fixed.path });
    assert.match((await ask("comparison")).detail, /probe -\d+%/);
    assert.doesNotMatch((await ask("comparisonPage")).html, /<b>old/);

    const uri = URI.file(path.join(folder, "a.c")).toString();
    const text = `// Typed since.\n${fs.readFileSync(path.join(folder, "a.c"), "utf8")}`;
    await server.connection.sendNotification("textDocument/didOpen", {
      textDocument: { uri, languageId: "c", version: 1, text },
    });
    const [best] = await ask("changedLines", { uri });
    assert.deepEqual([best.verdict, /buckets - 1/.test(text.split("\n")[best.line])], ["better", true]);

    await ask("stopComparing");
    await ask("open", { path: second.path });
    assert.deepEqual([await ask("comparison"), await ask("changedLines", { uri })], [null, []]);
    await ask("compare", { path: fixed.path });
    assert.match((await ask("comparison")).detail, /probe (\+\d+%|\d+×)/);
  });
});
