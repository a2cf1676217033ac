// `fields` on synthetic recordings of a real program, whose samples are planted by objdump's offsets.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Session } from "../../server/engine/session";
import { parseObjdump } from "../oracle/oracles";
import { prebuilt, textIn } from "../support/prebuilt";
import { mmap, sample, syntheticRecording } from "../support/synthetic";
import { accesses, BASE, HIT, PID, SOURCE, writeAccesses } from "../support/syntheticSpeSharing";
import { asmheat, asmheatJson } from "../support/tools";
import { sourcesOf } from "./cases";

const MAPPING = { start: BASE, offset: 0, size: 0x1000 };
const VIEW = { heat: "confident", syntax: "intel", disabledRules: [] } as const;

describe("fields", () => {
  let folder: string, binary: string, withSpe: string, types;
  const at = (name: string, pattern: RegExp) =>
    Number(
      parseObjdump(textIn(folder, "objdump.txt")).find(
        ({ symbol, text }) => symbol === name && pattern.test(text),
      ).address,
    );
  const typeNamed = (name: string) => types.find((type) => type.name === name);
  const fieldOf = (type, name: string) => type.fields.find((field) => field.name === name);

  before(() => {
    folder = prebuilt(
      sourcesOf("layouts.c"),
      `aarch64-linux-gnu-gcc -O2 -g -Wl,--build-id layouts.c -o layouts
      aarch64-linux-gnu-objdump -d --no-show-raw-insn layouts > objdump.txt
      readelf -n layouts > readelf.txt`,
    );
    binary = path.join(folder, "layouts");
    const miss = { source: SOURCE.dram, total: 196 };
    withSpe = writeAccesses({ folder, binary, base: BASE, mapping: MAPPING }, [
      ...accesses(PID, at("weigh", /^ldur\s+d/), 0, 100, miss),
      ...accesses(PID, at("weigh", /^ldr\s+s/), 0, 100, HIT),
      ...accesses(PID, at("follow", /^ldr.*#128/), 0, 50, miss),
      ...accesses(PID, at("total", /^ld[rp]/), 0, 25, miss),
    ]);
    ({ types } = asmheatJson("fields", [withSpe]));
  });

  it("ranks types by SPE's latency, and gives each field its misses", () => {
    assert.deepEqual(
      types.map(({ name, size }) => [name, size]),
      [
        ["Particle", 128],
        ["Link", 136],
        ["Tight", 16],
      ],
    );
    const [mass, point] = ["mass", "at"].map((name) => fieldOf(types[0], name));
    const total = 175 * 196 + 100 * 4;
    assert.deepEqual(
      [mass.offset, mass.size, mass.share, mass.misses],
      [8, 8, (100 * 196) / total, 100 / 175],
    );
    assert.deepEqual([point.share, point.misses], [400 / total, 0]);
  });

  it("finds holes, and what is fetched but never used", () => {
    const { holes, fields, lines, usedBytes } = typeNamed("Particle");
    assert.deepEqual([holes, lines, usedBytes], [[{ offset: 1, size: 7 }], 2, 16]);
    assert.deepEqual(
      fields.map(({ use }) => use),
      ["fetched", "used", "fetched", "used"],
    );
  });

  it("suggests a split for an array, an order for a list, and nothing where no line would be saved", () => {
    assert.deepEqual(
      types.map(({ suggestion }) => suggestion),
      [
        { kind: "split", fields: ["mass", "at"], size: 16, lines: 0.25 },
        { kind: "order", fields: ["next", "value", "note"], size: 136, lines: 1 },
        null,
      ],
    );
  });

  it("draws each type over its cache lines", () => {
    const { stdout } = asmheat(["fields", withSpe]);
    assert.match(stdout, /^×{4} +1 +7 +\(hole\)\n {4}█{4} +8 +8 +56\.5% +57\.1% {2}mass: double$/m);
    assert.match(stdout, /^Cache line 2 ─+\n█{4} +128 +8 .* value: long int$/m);
    assert.match(stdout, /Split it: keep mass, at in this array/);
  });

  it("gives the cost of the field that a line declares, inside whatever type", async () => {
    const session = await Session.open({ path: withSpe });
    const source = path.join(folder, "layouts.c");
    const declaredAt = async (text: string) => {
      const line =
        textIn(folder, "layouts.c")
          .split("\n")
          .findIndex((each) => each.includes(text)) + 1;
      const found = await session.fieldsDeclaredAt({ path: source, line }, VIEW);
      return found.map(({ owner, name, misses }) => [owner, name, misses]);
    };
    assert.deepEqual(await declaredAt("double mass"), [["Particle", "mass", 100 / 175]]);
    assert.deepEqual(await declaredAt("float x, y"), [["Point", "y", 0]]);
    assert.deepEqual(await declaredAt("char note"), []);
    session.close();
  });

  it("moves samples that skidded back to the field that was slow", () => {
    const [value, next] = [at("follow", /^ldr.*#128/), at("follow", /^ldr\s+x1, \[x1\]/)];
    assert.equal(next, value + 4);
    const file = path.join(folder, "skid.data");
    const samples = Array.from({ length: 500 }, () => sample({ address: BASE + next }));
    fs.writeFileSync(file, syntheticRecording([mmap({ ...MAPPING, path: binary }), ...samples]));
    const [link] = asmheatJson("fields", [file]).types;
    assert.ok(fieldOf(link, "value").share > 0.5, JSON.stringify(link.fields));
  });
});
