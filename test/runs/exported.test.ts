import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { unzipSync, zipSync } from "fflate";
import * as v from "valibot";
import { cacheFolder } from "../../server/base/cacheFolder";
import { UserError } from "../../server/base/errors";
import { walkFiles } from "../../server/base/walk";
import { exportRun } from "../../server/measure/runs/export";
import { findRun } from "../../server/measure/runs/find";
import { importRun } from "../../server/measure/runs/import";
import { openProfile } from "../../server/measure/runs/openProfile";
import { RunStore } from "../../server/measure/runs/store";
import { unpack } from "../../server/measure/runs/unpack";
import { scratch } from "../support/files";
import { damaged, runs } from "../support/random";
import { codesOf } from "../support/tools";
import { FIXTURE, fixtureFiles, newMachine, plantFixture } from "./machine";

const fileOf = (bytes: Uint8Array) => path.join(scratch({ "a.asmheat": Buffer.from(bytes) }), "a.asmheat");
const fixtureWith = (files) => zipSync({ ...fixtureFiles(), ...files }, { level: 0 });
const text = (content: string) => new Uint8Array(Buffer.from(content));

describe("a run in format 1", () => {
  for (const form of ["exported", "kept"]) {
    it(`opens whole, ${form}`, () => {
      const machine = newMachine();
      if (form === "kept") plantFixture(machine.runsFolder, "d3efb2bd");
      const run = form === "kept" ? "synthetic" : FIXTURE;
      const top = machine.json("top", run);
      assert.deepEqual(
        top.functions.map(({ name, samples }) => `${name} ${samples.cycles}`),
        ["sum 70", "twice 20", "generated 10"],
      );
      assert.deepEqual(codesOf(top), ["synthetic"]);
      const { stdout, stderr } = machine.text("annotate", run);
      assert.match(stdout, /sum\.c:4 +total \+= values\[i\];[^]*70\.0%.* 25e +add +rdx, qword ptr \[rax\]/);
      assert.equal(stderr, "note: These samples are synthetic.\n");
      assert.match(machine.text("annotate", run, "-f", "twice").stdout, /return 2 \* value;/);
      const { id, name, time, host, command, target, notes, results } = machine.json("runs", "show", run);
      assert.deepEqual(
        [id, name, time, host, command, target, notes, results],
        [
          "d3efb2bd",
          "synthetic",
          "2026-01-02T03:04:05.678Z",
          "example",
          ["./demo", "100"],
          "demo",
          "Before the fix.\n",
          ["example"],
        ],
      );
    });
  }
});

describe("an exported run", () => {
  it("is read-only until it is imported, and then exports the same files", async () => {
    const opened = await findRun(FIXTURE);
    assert.throws(() => opened.rename("mine"), /Import it first/);
    const run = await importRun(new RunStore(scratch(), scratch()), FIXTURE, {}, {});
    assert.deepEqual([run.isPinned, run.result("example", v.any())], [true, { count: 3 }]);
    const output = path.join(scratch(), "again.asmheat");
    await exportRun(run, { output }, {});
    const rewritten = { "run.json": undefined, "contents.json": undefined, "perf.data": undefined };
    assert.deepEqual(
      { ...unzipSync(fs.readFileSync(output)), ...rewritten },
      { ...fixtureFiles(), ...rewritten },
    );

    assert.equal((await findRun(output)).notes, "Before the fix.\n");
    run.setNotes("After it.");
    await exportRun(run, { output, omitsSource: true }, {});
    assert.doesNotMatch(Object.keys(unzipSync(fs.readFileSync(output))).join(), /sources/);
    const profile = await openProfile(output);
    assert.deepEqual(
      [profile.run.notes, profile.functions().map(({ name }) => name), codesOf(profile)],
      ["After it.", ["sum", "twice", "generated"], ["synthetic"]],
    );
    profile.close();
  });

  it("replaces no other kind of file, and leaves nothing when it is stopped", async () => {
    const [run, folder] = [await findRun(FIXTURE), scratch({ "main.c": "int main;", "sub/x": "" })];
    const to = (name, task = {}) => exportRun(run, { output: path.join(folder, name) }, task);
    await assert.rejects(to("main.c"), /is not an exported run/);
    await assert.rejects(to("sub"), /is not an exported run/);
    await assert.rejects(to("gone/a"), /Cannot write .*gone.a: no such file/);
    await assert.rejects(to("a", { signal: AbortSignal.abort(new Error("stopped")) }), /stopped/);
    assert.deepEqual(fs.readdirSync(folder), ["main.c", "sub"]);
  });

  it("is unpacked again when the cache has lost a part of it", async () => {
    const [{ path: source }] = (await findRun(FIXTURE)).sourceFiles();
    fs.rmSync(source);
    await findRun(FIXTURE);
    assert.match(fs.readFileSync(source, "utf8"), /^long sum/);
  });

  it("writes nothing outside its own folder", async () => {
    const root = scratch();
    const names = [
      "../out",
      "sources/../../out",
      "..\\out",
      `${root}/out`,
      "C:/out",
      "sources/.. /out",
      "a/b/c/d",
    ];
    for (const name of [...names, "perf.data/out"]) {
      const folder = fs.mkdtempSync(path.join(root, "in-"));
      await assert.rejects(
        unpack(fileOf(fixtureWith({ [name]: text("x") })), folder, {}),
        /is damaged/,
        name,
      );
    }
    assert.deepEqual(
      [...walkFiles(root)].filter((file) => file.endsWith("out")),
      [],
    );

    const contents = JSON.parse(Buffer.from(fixtureFiles()["contents.json"]).toString());
    contents.sources[0].name = "../../private";
    const pointsOut = fixtureWith({ "contents.json": text(JSON.stringify(contents)) });
    await assert.rejects(findRun(fileOf(pointsOut)), /contents\.json has no valid sources\.0\.name/);
  });

  it("is refused, with the cause, when it is too new, too large, damaged or another zip", async () => {
    /** Sets the size that the central directory claims for each entry whose name starts so. */
    const claiming = (zip: Uint8Array, prefix: string, size: number) => {
      const bytes = Buffer.from(zip);
      for (let at = 0; (at = bytes.indexOf("PK\x01\x02", at + 1)) > 0;)
        if (bytes.toString("latin1", at + 46).startsWith(prefix)) bytes.writeUInt32LE(size, at + 24);
      return bytes;
    };
    const many = Object.fromEntries(
      Array.from({ length: 20 }, (_, index) => [`big${index}`, text("0".repeat(999))]),
    );
    const deflated = zipSync({ ...fixtureFiles(), ...many });
    const flipped = Buffer.from(fixtureWith({}));
    flipped[flipped.indexOf("total +=")] ^= 1;
    const { "perf.data": recording, ...withoutRecording } = fixtureFiles();
    const cases: [Uint8Array, RegExp][] = [
      [
        fixtureWith({ "run.json": text('{"format":2}'), "a/b/c/d/e": text("") }),
        /format 2, from a newer asmheat/,
      ],
      [claiming(deflated, "big", 2 ** 32 - 2), /unpacks to 80\.0 GiB, over the limit/],
      [claiming(deflated, "big", 10), /is damaged.*too many bytes/],
      [flipped, /sum\.c fails its checksum/],
      [fs.readFileSync(FIXTURE).subarray(0, 3000), /is damaged: it is cut short/],
      [zipSync(withoutRecording), /its recording is missing/],
      [zipSync({ "perf.data": recording }), /is a zip file, but not an exported run/],
    ];
    const unpacked = () => [...walkFiles(path.join(cacheFolder(), "exports-v1"))].length;
    const before = unpacked();
    for (const [bytes, message] of cases)
      await assert.rejects(openProfile(fileOf(bytes)), (error: Error) => {
        assert.match(error.message, message);
        return error instanceof UserError;
      });
    assert.equal(unpacked(), before);
  });

  it("gives its true counts or a refusal, however it is damaged", async () => {
    let opened = 0;
    const property = fc.asyncProperty(damaged(fs.readFileSync(FIXTURE)), async (bytes) => {
      const profile = await openProfile(fileOf(bytes())).catch((error) =>
        assert.ok(error instanceof UserError, error),
      );
      if (!profile) return;
      assert.equal(profile.total.sampleCount, 100);
      profile.close();
      opened++;
    });
    await fc.assert(property, runs(60));
    assert.ok(opened > 0);
  });
});
