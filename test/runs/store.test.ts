import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import * as v from "valibot";
import { findRun } from "../../server/measure/runs/find";
import { RunFile } from "../../server/measure/runs/format";
import { factsOf } from "../../server/measure/runs/origin";
import { RunStore } from "../../server/measure/runs/store";
import { ROOT, scratch } from "../support/files";
import { newMachine, plantFixture } from "./machine";

const MIB = 2 ** 20;
const namesIn = (store: RunStore) => store.list().runs.map(({ name, manifest }) => name ?? manifest.target);

describe("the store of runs", () => {
  let store: RunStore, day;
  beforeEach(() => ([store, day] = [new RunStore(scratch(), path.join(scratch(), "runs")), 10]));

  const add = (name: string, fill: (folder: string) => void = () => undefined, marks = { name }) =>
    store.add(marks, async (folder) => {
      fill(folder);
      return { ...factsOf({ target: name }), time: `2026-01-${day++}T00:00:00.000Z` };
    });
  const addUnnamed = (target, fill) => add(target, fill, {});
  const holding = (bytes) => (folder) => fs.writeFileSync(path.join(folder, "big"), Buffer.alloc(bytes));

  for (const [when, use] of [
    ["the next is kept", () => add("next")],
    ["one is opened", () => findRun("last", { store })],
  ] as const)
    it(`parts a run's recording from the user's file when ${when}`, async () => {
      const users = path.join(scratch({ "perf.data": "recorded" }), "perf.data");
      const { folder } = await add("linked");
      fs.linkSync(users, path.join(folder, RunFile.recording));
      await use();
      fs.writeFileSync(users, "another");
      assert.equal(fs.readFileSync(path.join(folder, RunFile.recording), "utf8"), "recorded");
    });

  it("finds a run by what a user types", async () => {
    assert.throws(() => store.resolve("last"), /none is kept/);
    const [old, middle, latest] = [await add("same"), await add("café"), await add("same")];
    const idOf = (word) => store.resolve(word).id;
    assert.deepEqual(
      ["last", "last~1", "last~2", "same", " cafe\u0301", old.id, middle.id.slice(0, 7)].map(idOf),
      [latest, middle, old, latest, middle, old, middle].map(({ id }) => id),
    );
    assert.throws(() => idOf("last~3"), /the oldest is last~2/);
    assert.throws(() => idOf(".."), /There is no run/);
    assert.throws(() => old.rename("last~1"), /already means a run/);
    assert.throws(() => old.rename("two\nlines"), /one line/);
    assert.equal((await findRun(old.folder, { store })).id, old.id);
    assert.equal(await findRun(__filename, { store }), undefined);
    await store.delete(old.id);
    await assert.rejects(findRun(old.folder, { store }), /may have been deleted/);
    assert.throws(() => old.setNotes("late"), /has been deleted/);
    assert.deepEqual(fs.readdirSync(store.folder).sort(), [middle.id, latest.id].sort());
  });

  it("gives each folder a baseline, which serves the folders below it", async () => {
    const [first, second] = [await add("first"), await add("second")];
    const [below, other] = [path.join(store.project, "src"), scratch()].map(
      (at) => new RunStore(at, store.folder),
    );
    store.change(first, { baseline: true });
    assert.deepEqual([below.resolve("baseline").name, other.baseline()], ["first", undefined]);
    other.change(second, { baseline: true });
    below.change(first, { baseline: false });
    assert.deepEqual([store.baseline(), other.baseline().name], [undefined, "second"]);
    await store.delete(second.id);
    assert.throws(() => other.resolve("baseline"), /has no baseline/);
  });

  it("removes the oldest past the cap, but none that the user cared about, and not the newest", async () => {
    store.setLimit(1);
    store.change(await addUnnamed("pinned", holding(2 * MIB)), { pinned: true });
    new RunStore(scratch(), store.folder).change(await addUnnamed("baseline of another", holding(MIB)), {
      baseline: true,
    });
    await add("named", holding(MIB));
    store.change(await addUnnamed("noted", holding(MIB)), { notes: "The slow one." });
    (await addUnnamed("with its notes open", holding(MIB))).notesFile();
    const spared = ["with its notes open", "noted", "named", "baseline of another", "pinned"];
    for (const name of ["a", "b", "c"]) await addUnnamed(name, holding(0.375 * MIB));
    assert.deepEqual(namesIn(store), ["c", "b", ...spared]);
    await addUnnamed("huge", holding(2 * MIB));
    assert.deepEqual(namesIn(store), ["huge", ...spared]);
  });

  it("counts a file that runs share once", async () => {
    store.setLimit(1);
    const first = await addUnnamed("a", holding(0.75 * MIB));
    await addUnnamed("b", (folder) => fs.linkSync(first.fileAt("big"), path.join(folder, "big")));
    assert.deepEqual(namesIn(store), ["b", "a"]);
  });

  it("keeps results, alone or with a recording, and checks them on reading", async () => {
    const workload = { program: "./a", args: ["1"], cwd: "", env: { TOKEN: "secret" } };
    const alone = await store.addResults({ host: "box", workload }, { counters: { mean: 2 } });
    plantFixture(store.folder, "0000000a");
    store.get("0000000a").attach("calls", [1]);
    assert.deepEqual(
      store.summaries().map(({ host, command, results }) => [host, command, results]),
      [
        ["box", ["./a", "1"], ["counters"]],
        ["example", ["./demo", "100"], ["calls", "example"]],
      ],
    );
    assert.doesNotMatch(fs.readFileSync(alone.fileAt("run.json"), "utf8"), /secret/);
    assert.deepEqual(alone.result("counters", v.object({ mean: v.number() })), { mean: 2 });
    assert.equal(alone.result("calls", v.any()), undefined);
    assert.throws(
      () => alone.result("counters", v.object({ mean: v.string() })),
      /counters\.json has no valid mean/,
    );
    assert.throws(() => alone.requireRecording(), /has no recording: it holds counters/);
    assert.equal((await findRun("last", { store, needsRecording: true })).id, "0000000a");
  });

  it("survives two writers, and a third that is killed mid-write", async () => {
    const writer = (body: string) =>
      spawn(
        process.execPath,
        [
          ...["--require", "tsx/cjs", "-e"],
          `const store = new (require("./server/measure/runs/store").RunStore)("/", process.argv[1]); (async () => { ${body} })()`,
          store.folder,
        ],
        { cwd: ROOT, stdio: ["ignore", "pipe", "inherit"] },
      );
    const shared = await add("shared");
    const killed = writer(`await store.add({}, (folder) => {
      fs.writeFileSync(folder + "/perf.data", "half"); console.log(); return new Promise((end) => setTimeout(end, 1e6)); })`);
    const busy = ["{ notes: 'n' + i }", "{ name: 'm' + i }"].map((changes) =>
      writer(`for (let i = 0; i < 10; i++) {
        await store.addResults({}, { counters: i }); store.change(store.get("${shared.id}"), ${changes}); }`),
    );
    const exits = Promise.all(busy.map((child) => once(child, "exit")));
    await once(killed.stdout, "data");
    assert.deepEqual((await exits).flat(), [0, null, 0, null]);
    const { runs, unreadable } = store.list();
    assert.deepEqual([runs.length, unreadable, shared.name, shared.notes], [21, [], "m9", "n9"]);

    const partials = () => fs.readdirSync(store.folder).filter((name) => name.endsWith(".partial"));
    assert.equal(partials().length, 1, "its writer still lives");
    killed.kill("SIGKILL");
    await once(killed, "exit");
    await add("after the kill");
    assert.deepEqual(partials(), []);
  });
});

describe("asmheat runs", () => {
  it("names, pins, notes and deletes", () => {
    const { json, text, fails, runsFolder, options } = newMachine();
    assert.match(text("runs").stdout, /No runs are kept yet/);
    for (const day of [1, 2, 3])
      plantFixture(runsFolder, `0000000${day}`, { time: `2026-01-0${day}T00:00:00Z` });
    fails(["runs", "delete", "synthetic"], /Several runs are named/);
    json("runs", "name", "last~2", "before the fix");
    json("runs", "pin", "before the fix");
    json("runs", "baseline", "00000001");
    Object.assign(options, { input: "\ufefffirst\r\n\x1b[31msecond\r\n" });
    const { id, pinned, baseline, notes } = json("runs", "note", "baseline", "-");
    assert.deepEqual([id, pinned, baseline, notes], ["00000001", true, true, "first\n\x1b[31msecond\n"]);
    assert.match(
      text("runs").stdout,
      /^00000001 .* before the fix +baseline, pinned +example +100 samples.* first$/m,
    );
    assert.match(text("runs", "show", "baseline").stdout, /\ufffd\[31msecond[^]*\/demo\/sum\.c/);
    fails(["runs", "delete", "last", "baseline"], /Nothing was deleted/);
    fails(["runs", "name", "last", "two", "words"], /Put quotes/, 2);
    assert.deepEqual(json("runs", "delete", "last", "last~1"), { deleted: ["00000003", "00000002"] });
    json("runs", "delete", "--force", "last");
    assert.deepEqual(json("runs").runs, []);
  });

  it("lists the sound runs beside a damaged and a newer one, and trims neither", async () => {
    const { json, fails, runsFolder } = newMachine();
    const sound = plantFixture(runsFolder, "0000000a");
    fs.truncateSync(path.join(plantFixture(runsFolder, "0000000b"), "run.json"), 40);
    plantFixture(runsFolder, "0000000c", { format: 2, time: { another: "shape" } });
    plantFixture(runsFolder, "0000000d", { command: 7 });
    const { runs, problems } = json("runs");
    assert.deepEqual(
      [...runs, ...problems].map(({ id, code }) => code ?? id),
      ["0000000a", "run-damaged", "run-too-new", "run-damaged"],
    );
    fails(["top", "0000000c"], /format 2, from a newer asmheat.*update it/);
    fs.rmSync(path.join(sound, "sources"), { recursive: true });
    assert.match(
      json("top", "last").problems.find(({ code }) => code === "run-incomplete").message,
      /2 kept files/,
    );
    fs.truncateSync(path.join(sound, "perf.data"), 2000);
    fails(["top", "last"], /its recording was overwritten or cut short/);
    json("runs", "delete", "0000000b");

    const store = new RunStore("/", runsFolder);
    store.change(store.get("0000000a"), { name: "", notes: "" });
    store.setLimit(1);
    const { id } = await store.addResults({}, { counters: "x".repeat(MIB) });
    assert.deepEqual(fs.readdirSync(runsFolder).sort(), ["0000000c", "0000000d", id, "limit.txt"].sort());
  });
});
