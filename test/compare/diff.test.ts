import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { URI } from "vscode-uri";
import type { Change } from "../../server/engine/compare/noise";
import { percentText } from "../../server/report/comparison/figures";
import { perfSamples } from "../oracle/oracles";
import { PROGRAMS, scratch } from "../support/files";
import { startServer } from "../support/languageServer";
import { asmheat, asmheatJson, assertFails, perfRecord, requires, run, sum } from "../support/tools";
import { build, plant } from "./plant";

const SLOW = fs.readFileSync(path.join(PROGRAMS, "buckets.c"), "utf8");

describe("asmheat diff, on synthetic recordings", () => {
  requires("x86-64", "gcc", "objdump");
  let baseline, slower;

  before(() => {
    const program = build({ "a.c": SLOW }, "gcc -O2 -g a.c");
    baseline = plant(program, { "^probe .*div": 8000, "^steady .*imul": 2000 });
    slower = plant(program, { "^probe .*div": 8000, "^steady .*imul": 2600 });
  });

  it("exits with 3 only for a regression that is beyond both noise and the threshold", () => {
    const failed = asmheat(["diff", baseline, slower, "-f", "steady", "--threshold", "10"]);
    assert.equal(failed.status, 3);
    assert.match(failed.stderr, /^regression: steady \+30%/);
    assert.match(failed.stdout, /2\.00 s +2\.60 s +\+600 ms +\+30% +±\d+ ms +▲ worse +steady/);
    assert.match(failed.stdout, /2\.00 s .* imul .* │ +2\.60 s .* imul /);
    assert.equal(asmheat(["diff", baseline, slower, "--threshold", "1", "--noise", "1%"]).status, 3);
    assert.equal(asmheat(["diff", baseline, slower, "-f", "steady", "--threshold", "60"]).status, 0);
    assert.equal(asmheat(["diff", slower, baseline, "-f", "steady", "--threshold", "0"]).status, 0);
  });

  it("gives no result, and not a pass, for a run that was cut short or a function that did not run", () => {
    const cut = path.join(scratch({ "cut.data": fs.readFileSync(slower).subarray(0, 100_000) }), "cut.data");
    const { status, stderr } = asmheat(["diff", baseline, cut, "--threshold", "5"]);
    assert.equal(status, 1);
    assert.match(stderr, /^cannot tell: .*may hold only part of the work/s);
    assertFails(["diff", baseline, slower, "-f", "nothing", "--threshold", "5"], 1, /is in neither run/);
    assertFails(["diff", baseline], 2, /Name two runs/);
    assertFails(["diff", baseline, slower, slower], 2, /--to/);
    assertFails(["diff", baseline, slower, "--threshold", "2,5"], 2, /takes a percentage/);
  });

  it("takes a run that is named in two ways for one, and states the noise as it was given", () => {
    const link = path.join(scratch(), "link.data");
    fs.symlinkSync(baseline, link);
    const { stdout } = asmheat(["diff", baseline, link, "--to", slower, "--noise", "12.5"]);
    assert.doesNotMatch(stdout, /repeat/);
    assert.match(stdout, /and 12\.5% between/);
  });

  it("says that inlined code has moved, and names it and its own lines beside the listing", () => {
    const sources = (attribute) => ({
      "a.c": '#include "step.h"\nint main(int count, char **words) {\n  return step(count);\n}\n',
      "step.h": `static ${attribute} int step(int count) {\n  return 1000 / count;\n}\n`,
    });
    const apart = build(sources("__attribute__((noinline))"), "gcc -O2 -g a.c");
    const inlined = build(sources("inline"), "gcc -O2 -g a.c");
    const runs = [plant(apart, { "^step .*div": 4000 }), plant(inlined, { "^main .*div": 4000 })];
    assert.match(asmheat(["diff", ...runs]).stdout, /gone .* moved +step \(now inlined into main\)/);
    const { stdout } = asmheat(["diff", ...runs, "-f", "step"]);
    assert.match(stdout, /Before: step, .*│ After: step, inlined into main, /);
    assert.match(stdout, / :2 idiv .*│ +4\.00 s .* step\.h:2 idiv /);
  });

  it("calls nothing -100% that still has a cost", () => {
    assert.equal(percentText({ before: 1e6, after: 1 } as Change), "-99.9%");
  });

  it("warns of counters from another CPU, or of another part of the work", () => {
    const counters = [{ name: "cycles", mean: 1, runs: [1] }];
    const cwd = scratch({
      "a.json": JSON.stringify({
        counters,
        cpu: "Neoverse V1",
        problems: [{ code: "user-space-only", message: "" }],
      }),
      "b.json": JSON.stringify({ counters, cpu: "Neoverse V2", problems: [] }),
    });
    const codes = (...names) =>
      asmheatJson(
        "diff",
        names.map((name) => path.join(cwd, name)),
      ).problems.map(({ code }) => code);
    assert.deepEqual(codes("a.json", "b.json"), ["different-cpus", "different-scopes"]);
    assert.deepEqual(codes("a.json", "a.json"), []);
  });

  it("compares the JSON of stat", () => {
    const stat = (runs) =>
      JSON.stringify({
        counters: [
          { name: "cycles", mean: null, runs: [] },
          { name: "task-clock", unit: "msec", mean: 1, runs },
        ],
      });
    const cwd = scratch({
      "a.json": `\ufeff${stat([99, 100, 101])}`,
      "b.json": stat([129, 130, 131]),
      "c.json": "{",
    });
    const { status, stdout, stderr } = asmheat(["diff", "a.json", "--to", "b.json", "--threshold", "10"], {
      cwd,
    });
    assert.equal(status, 3);
    assert.match(stdout, /task-clock +100 ms +130 ms +\+30\.0 ms +\+30% .* worse +3, 3 +<0\.001/);
    assert.match(stderr, /Not compared: cycles/);
    assertFails(["diff", "a.json", "c.json"], 1, /c\.json does not hold counters/, { cwd });
  });
});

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
