// Contended lines, held against `perf c2c report`. The accesses are synthetic; the programs are real.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { PROGRAMS, scratch } from "../support/files";
import { joinFile, splitFile } from "../support/syntheticFile";
import {
  accesses,
  buildSharing,
  HEAP,
  mixedWorkload,
  SOURCE,
  BASE,
  writeAccesses,
} from "../support/syntheticSpeSharing";
import { asmheatJson, perfRecord, requires, run, sum } from "../support/tools";
import { objdumpInstructions } from "./oracles";

/** Each line as [address, hits, samples], and each of its rows as "offset code samples CPUs source". */
function perfLines(file: string, display: "peer" | "tot") {
  const report = run("perf", ["c2c", "report", "--stdio", "--show-all", "-d", display, "-i", file]);
  const [table, pareto] = report.split("Distribution Pareto");
  const details = pareto.split(/^ +\d+(?: +\d+){5} +0x[0-9a-f]+$/m).slice(1);
  return [...table.matchAll(/^ +\d+ +(0x\w+) .*?% +(\d+) +\d+ +\d+ +(\d+)/gm)].map(
    ([, address, hits, samples], index) => ({
      line: [address, Number(hits), Number(samples)],
      rows: [
        ...details[index].matchAll(/% +(0x\w+) +\S+ +\d+ +(0x\w+)(?: +\d+){3} +(\d+) +(\d+) .* (\S+:\d+)/g),
      ]
        .map(([, offset, code, ...rest]) => [Number(offset), Number(code), ...rest].join(" "))
        .sort(),
    }),
  );
}

function ourLines({ lines }, base: number) {
  return lines.map(({ dataAddress, peerHits, samples, accesses }) => {
    const rows = accesses.map(({ offset, address, source }) => {
      const same = accesses.filter((other) => other.offset === offset && other.address === address);
      const figures = [sum(same.map((access) => access.samples)), new Set(same.map(({ cpu }) => cpu)).size];
      return [
        offset,
        base + Number(address),
        ...figures,
        `${path.basename(source[0].file)}:${source[0].line}`,
      ].join(" ");
    });
    return { line: [dataAddress, peerHits, samples], rows: [...new Set(rows)].sort() };
  });
}

describe("contended lines, against perf c2c", () => {
  requires("perf", "gcc", "x86-64");

  it("has the same lines, order, peer hits, offsets and instructions in synthetic SPE", () => {
    const program = buildSharing();
    const fromEachSource = Object.values(SOURCE).flatMap((source) =>
      [101, 102].flatMap((tid) =>
        accesses(tid, program.code.lock, HEAP + 8 * (tid % 2), 3 + source, { source }),
      ),
    );
    const file = writeAccesses(program, [...mixedWorkload(program), ...fromEachSource]);
    const expected = perfLines(file, "peer").filter(({ line: [, hits] }) => hits > 0);
    assert.equal(expected.length, 4);
    assert.deepEqual(ourLines(asmheatJson("sharing", [file]), BASE), expected);
  });

  it("joins two real processes in shared memory only, with their samples made into PEBS loads", () => {
    const folder = scratch();
    const binary = path.join(folder, "program");
    run("gcc", ["-O2", "-g", "-no-pie", path.join(PROGRAMS, "sharedMemory.c"), "-o", binary]);
    const flags = ["-d", "-W", "--sample-cpu", "-c", "250000"];
    const file = perfRecord(
      path.join(folder, "perf.data"),
      ["sh", "-c", `${binary} > ${folder}/places`],
      flags,
    );
    const places = fs.readFileSync(path.join(folder, "places"), "utf8").trim().split("\n");
    const addresses = new Map(
      places.map((row) => row.split(" ").map(Number)).map(([pid, ...own]) => [pid, own]),
    );
    const add = Number(objdumpInstructions(binary).find(({ text }) => text.startsWith("lock")).address);

    // A sample ends in its weight and its data source: here, a load that found the line changed in L3.
    const [IP, PID, DATA_ADDRESS, HIT_MODIFIED] = [8, 16, 32, 2n | (0x42n << 5n) | (0x10n << 19n)];
    const parts = splitFile(fs.readFileSync(file));
    const samples = parts.records.filter(
      (bytes) => bytes.readUInt32LE(0) === 9 && addresses.has(bytes.readUInt32LE(PID)),
    );
    // The first samples come before the memory is mapped.
    for (const [index, bytes] of samples
      .filter((bytes) => Math.abs(Number(bytes.readBigUInt64LE(IP)) - add) < 64)
      .entries()) {
      bytes.writeBigUInt64LE(BigInt(add), IP);
      bytes.writeBigUInt64LE(BigInt(addresses.get(bytes.readUInt32LE(PID))[index % 2]), DATA_ADDRESS);
      bytes.writeBigUInt64LE(120n, bytes.length - 16);
      bytes.writeBigUInt64LE(HIT_MODIFIED, bytes.length - 8);
    }
    fs.writeFileSync(file, joinFile(parts));

    const sharing = asmheatJson("sharing", [file]);
    const [{ kind, variable, mapping, dataAddress, accesses }] = sharing.lines;
    assert.deepEqual([kind, variable, mapping], ["false", null, "/dev/zero (deleted)"]);
    assert.ok(accesses.length > 1);
    assert.ok(accesses.every(({ size, writes, operation }) => size === 8 && writes && operation === "load"));
    // perf also lists each process's own line, as its loads were made to say that they found it changed.
    assert.deepEqual(
      ourLines(sharing, 0),
      perfLines(file, "tot").filter(({ line }) => line[0] === dataAddress),
    );
  });
});
