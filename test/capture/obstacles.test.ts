import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { coreOf } from "../../server/isa/cores/ids";
import { gatherFacts } from "../../server/measure/capture/facts";
import { Host, LOCAL } from "../../server/measure/capture/host/host";
import { splitAtMarks } from "../../server/measure/capture/host/script";
import { commandLine, inAnyShell } from "../../server/measure/capture/host/shell";
import { perfObstacle, speObstacle } from "../../server/measure/capture/obstacles";
import { configuredHosts } from "../../server/measure/capture/ssh/config";
import { scratch, SHARED } from "../support/files";
import { runs } from "../support/random";
import { requires } from "../support/tools";

describe("why a host has no SPE (made-up hosts)", () => {
  const spe = { isDescribed: true, isDriverLoaded: false, isModuleInstalled: true };
  const metal = {
    architecture: "aarch64",
    cores: [coreOf(0x411fd401)],
    instanceType: "c7g.metal",
    spe,
    hasKpti: false,
    distribution: "ubuntu",
  };
  for (const [changes, code, fix] of [
    [{ architecture: "x86_64" }, "spe-not-arm", /c7g\.metal/],
    [{ cores: [coreOf(0x410fd083)] }, "spe-not-in-core", /Neoverse/],
    [{ instanceType: "c8g.4xlarge" }, "spe-not-metal", /metal size of the c8g family/],
    [{ instanceType: undefined, spe: { ...spe, isDescribed: false } }, "spe-not-described", /firmware/],
    [{ hasKpti: true }, "spe-kpti", /kpti=off.*drops a mitigation/],
    [{ instanceType: "c8g.metal-24xl" }, "spe-module", /^Run "sudo modprobe arm_spe_pmu"/],
    [
      { spe: { ...spe, isModuleInstalled: false } },
      "spe-module",
      /linux-modules-extra-\$\(uname -r\).*modprobe/,
    ],
    [{ spe: { ...spe, isDriverLoaded: true } }, "spe-driver-failed", /dmesg/],
  ]) {
    it(`${code}: ${fix.source}`, () => {
      const obstacle = speObstacle({ ...metal, ...changes });
      assert.deepEqual([obstacle.code, fix.test(obstacle.fix)], [code, true]);
    });
  }
});

describe("a host with no perf", () => {
  it("is told the package manager that it has", async () => {
    const fixWith = async (...managers) => {
      const folder = scratch(Object.fromEntries(managers.map((name) => [name, "#!/bin/sh\n"])));
      const host = new Host(LOCAL).wrapping((script) => `PATH=${folder}\n${script}`);
      return perfObstacle({ ...(await gatherFacts(host, "perf")), distribution: "amzn" }).fix;
    };
    assert.match(await fixWith("yum"), /^Run "sudo yum install perf"/);
    assert.match(await fixWith("yum", "dnf"), /^Run "sudo dnf install perf"/);
    assert.match(await fixWith(), /^Install the package/);
  });
});

describe("core ids", () => {
  requires("shared");
  it("agree with Arm's list", () => {
    const listed = JSON.parse(fs.readFileSync(path.join(SHARED, "arm-telemetry/cpus.json"), "utf8")).cpus;
    const known = listed
      .map(({ cpuid: id, name }) => [coreOf(((Number(id) >> 12) << 24) | ((Number(id) & 0xfff) << 4)), name])
      .filter(([core]) => core.hasSpe !== undefined);
    assert.ok(known.length >= 10);
    for (const [core, name] of known) assert.equal(core.name.replace("-", " "), name.replace("-", " "));
  });
});

describe("talking to a host", () => {
  it("carries any words through a login shell", () => {
    const word = fc.string({ unit: fc.constantFrom(..."a7 '\"\\$`!%\n*~;é-") });
    const property = fc.property(fc.array(word, { minLength: 1 }), (words) => {
      const printed = execFileSync("sh", ["-c", inAnyShell(`printf '%s\\0' ${commandLine(words)}`)], {
        encoding: "utf8",
      });
      assert.deepEqual(printed.split("\0").slice(0, -1), words);
    });
    fc.assert(property, runs(35));
  });

  it("finds its reports wherever the stream is cut", () => {
    const data = fc.string({ unit: fc.constantFrom("@", "@m", "x", "\n") });
    const property = fc.asyncProperty(
      fc.array(data),
      fc.integer({ min: 1, max: 9 }),
      async (pieces, size) => {
        const stream = Buffer.from(pieces.map((piece, index) => `${piece}@mark@n ${index} !\n`).join(""));
        async function* chunks() {
          for (let at = 0; at < stream.length; at += size) yield stream.subarray(at, at + size);
        }
        let seen = "";
        for await (const event of splitAtMarks(chunks(), Buffer.from("@mark@")))
          seen += Buffer.isBuffer(event) ? event : `<${event.name}:${event.value}>`;
        assert.equal(seen, pieces.map((piece, index) => `${piece}<n:${index} !>`).join(""));
      },
    );
    return fc.assert(property, runs(500));
  });

  it("lists the hosts of an SSH config, however it was saved", () => {
    const folder = scratch({ "more d/a.conf": "host=included\n", "more d/b.txt": "Host ignored\n" }, "ssh");
    const config = path.join(folder, "config");
    fs.writeFileSync(
      config,
      `\ufeffHost one two # not-me\r\n  HostName x\r\n\r\nHost * !no web-?\r\nInclude "${folder}/more d/*.conf" ${config}\r\n\tHOST\t"three" one\r\n`,
    );
    assert.deepEqual(configuredHosts(config), ["one", "two", "included", "three"]);
  });
});
