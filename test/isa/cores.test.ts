import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { UserError } from "../../server/base/errors";
import { CORE_NAMES, coreNamed, coreOfRecording } from "../../server/isa/cores/choose";
import { coreOf } from "../../server/isa/cores/ids";
import { STAND_INS } from "../../server/isa/cores/standIns";
import { TABLES } from "../../server/isa/cores/tables/list";
import { SHARED } from "../support/files";
import { requires } from "../support/tools";

const recorded = (midr?: string) => coreOfRecording("aarch64", midr);

describe("choosing a core", () => {
  it("takes the table that a recording's MIDR names, whatever the revision", () => {
    const cores = {
      "0x00000000413fd0c1": "neoverse-n1",
      "0x00000000411fd401": "neoverse-v1",
      "0x00000000410fd490": "neoverse-n2",
      "0x000000006d0fd490": "neoverse-n2",
      "0x00000000410fd4f1": "neoverse-v2",
      "0x00000000410fd841": "neoverse-v3",
      "0x00000000410fd8e0": "neoverse-n3",
      "0x00000000410fd083": "cortex-a72",
      "0x00000000414fd0b1": "cortex-a76",
      "0x00000000412fd050": "cortex-a55",
      "0x00000000410fd034": "cortex-a53",
    };
    for (const [midr, id] of Object.entries(cores))
      assert.deepEqual([recorded(midr).model.id, recorded(midr).standIn], [id, undefined]);
  });

  it("names a stand-in, and what it stands in for", () => {
    const cases: [string | undefined, RegExp, string][] = [
      ["0x00000000410fd830", /Neoverse V3AE.* Neoverse V3 is a stand-in/, "noTable"],
      ["0x00000000481fd010", /Kunpeng 920.* Neoverse N1 is a stand-in/, "noTable"],
      ["0x00000000990f1230", /unknown core \(implementer 0x99, part 0x123\).* stand-in/, "noTable"],
      [undefined, /No core was named.* Neoverse N1 is a stand-in/, "unnamed"],
      ["rubbish", /stand-in/, "unnamed"],
    ];
    for (const [midr, sentence, cause] of cases) {
      assert.match(recorded(midr).standIn, sentence);
      assert.equal(recorded(midr).standInCause, cause);
    }
  });

  it("has a table or a stand-in of its own for every 64-bit core that it knows by name", () => {
    const listed = new Set([...TABLES, ...STAND_INS].map(({ name }) => name));
    const names = [0x41, 0x43, 0x48, 0x50, 0x51, 0xc0].flatMap((maker) =>
      Array.from({ length: 0x1000 }, (_, part) => coreOf(maker * 2 ** 24 + part * 16).name),
    );
    assert.deepEqual(
      names.filter(
        (name) =>
          !/^(Unknown|ARM11|Cortex-(A[5789]|A1[57]|A32|R[4578]|R52\+?|M\d+)$)/.test(name) &&
          !listed.has(name),
      ),
      [],
    );
  });

  it("keeps a stand-in from claiming what the real core lacks", () => {
    for (const midr of ["0x411fd072", "0x410fd092", "0x410fd040"])
      assert.equal(recorded(midr).model.hasLse, false);
    assert.equal(recorded("0x500f0000").model.hasCrc, false);
    assert.equal(recorded("0x410fd0a0").model.hasLse, true);
  });

  it("tells x86 cores apart by their false dependencies", () => {
    const waits = (cpuId?: string) => coreOfRecording("x86-64", cpuId).model.waitsForDestination;
    assert.deepEqual(waits("GenuineIntel,6,63,2"), ["popcnt", "lzcnt", "tzcnt"]);
    assert.deepEqual(waits("GenuineIntel,6,85,7"), ["popcnt"]);
    for (const cpuId of ["GenuineIntel,6,143,8", "AuthenticAMD,25,1,1", "AuthenticAMD,23,49,0"])
      assert.deepEqual(waits(cpuId), []);
    assert.deepEqual(waits(undefined), ["popcnt"]);
  });

  it("takes an x86 core's table by its CPUID, and says which one stands in for any other", () => {
    const cases = {
      "AuthenticAMD,25,1,1": ["znver3"],
      "AuthenticAMD,25,17,1": ["znver4"],
      "AuthenticAMD,25,97,2": ["znver4"],
      "GenuineIntel,6,85,7": ["skylake"],
      "GenuineIntel,6,106,6": ["icelake-server"],
      "GenuineIntel,6,143,8": ["sapphirerapids"],
      "AuthenticAMD,26,2,1": ["znver4", /znver5, so Zen 4 is a stand-in/],
      "GenuineIntel,19,1,0": [
        "x86-64",
        /unknown core \(GenuineIntel, family 19, model 1\), so generic x86-64 is/,
      ],
    };
    for (const [cpuId, [id, sentence = /^$/]] of Object.entries(cases)) {
      const { model, standIn = "" } = coreOfRecording("x86-64", cpuId);
      assert.deepEqual([model.id, sentence.test(standIn)], [id, true], cpuId);
    }
  });

  describe("by Arm's own list", () => {
    requires("shared");
    it("knows each core's name, and those of every Raspberry Pi", () => {
      const { cpus } = JSON.parse(fs.readFileSync(path.join(SHARED, "arm-telemetry/cpus.json"), "utf8"));
      for (const { cpuid, name } of [...cpus, { cpuid: "0x41b76", name: "ARM1176" }])
        assert.equal(coreOf((Number(cpuid) >> 12) * 2 ** 24 + (Number(cpuid) & 0xfff) * 16).name, name);
    });
  });

  it("takes names in any case and spacing", () => {
    for (const { id, architecture } of TABLES) assert.equal(coreNamed(architecture, id).model.id, id);
    assert.equal(coreNamed("aarch64", " Neoverse V1 ").model.id, "neoverse-v1");
    assert.equal(coreNamed("x86-64", "X86_64").standIn, undefined);
    assert.match(coreNamed("aarch64", "cortex-x1").standIn, /Cortex-X1.* Neoverse V1 is a stand-in/);
    assert.match(coreNamed("x86-64", "znver5").standIn, /stand-in/);
    assert.equal(coreNamed("aarch64", "generic").standInCause, "unnamed");
  });

  it("lists the choices for a wrong name", () => {
    const forArm = CORE_NAMES.filter((id) => /^(cortex|neoverse)/.test(id));
    const listsChoices = (error) =>
      error instanceof UserError && forArm.every((id) => error.message.includes(id));
    assert.throws(() => coreNamed("aarch64", "pentium"), listsChoices);
    assert.throws(() => coreNamed("x86-64", "neoverse-n1"), /an aarch64 core, but this code is for x86-64/);
  });
});
