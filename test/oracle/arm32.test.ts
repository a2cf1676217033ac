import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { UserError } from "../../server/base/errors";
import { analyzeFunction } from "../../server/engine/open/analyzedFunction";
import { disassembleArm } from "../../server/isa/arm/disassemble";
import { annotate } from "../../server/profile/annotation";
import { Profile } from "../../server/profile/profile";
import { PROGRAMS, scratch } from "../support/files";
import { damaged, runs } from "../support/random";
import { mmap, sample, syntheticRecording } from "../support/synthetic";
import { asmheat, asmheatJson, codesOf, requires, run, sum } from "../support/tools";
import { assertFramesEqualSymbolizer, listingsOf, tally } from "./compare";
import { objdumpInstructions, perfSamples } from "./oracles";

const tool = (name) => `arm-linux-gnueabihf-${name}`;
const CLANG = "clang-19 --target=armv7a-linux-gnueabihf -fuse-ld=lld";
const LIBC = "/usr/arm-linux-gnueabihf/lib/libc.so.6";
const OURS = /^(thumb_|arm_|main$)/;
const DATA = /^\.(word|short|byte)/;
const BASE = 0xb6f0_0000;

function build(command: string, source = path.join(PROGRAMS, "modes.c")) {
  const [compiler, ...flags] = command.split(" ");
  const binary = path.join(scratch(), "modes");
  run(compiler, ["-g", ...flags, "-o", binary, source]);
  return binary;
}

const objdump = (binary) => objdumpInstructions(binary, tool("objdump"), []);

/** Synthetic samples on most instructions of our own functions. */
function recordingOf(binary: string, instructions) {
  const [, offset, address] = /LOAD +(\S+) +(\S+) .* R E /.exec(run("readelf", ["-lW", binary])).map(Number);
  const samples = instructions
    .filter(({ symbol, text }) => OURS.test(symbol) && !DATA.test(text))
    .flatMap((at, index) =>
      Array(index % 4).fill(
        sample({ address: BASE + Number(at.address) - address + offset, period: 100 + index }),
      ),
    );
  const recording = `${binary}.data`;
  fs.writeFileSync(
    recording,
    syntheticRecording([mmap({ start: BASE, size: 0x10000, path: binary }), ...samples]),
  );
  return recording;
}

/** Where each instruction is, whether it is data, and where it branches to. */
function outline({ address, text }) {
  const target = /^(?:b(?!ic|f[ic]|kpt)\w*(?:\.[nw])?|cbn?z)\s+(?:\w+, )?(?:#0x)?([0-9a-f]+)(?: <|$)/.exec(
    text,
  )?.[1];
  return `${address} ${DATA.test(text) ? "data" : "code"} ${target ?? ""}`;
}

function assertEqualsObjdump(instructions, expected) {
  const first = expected.findIndex(({ address }) => address === instructions[0].address);
  const theirs = expected.slice(first, first + instructions.length);
  assert.deepEqual(instructions.map(outline), theirs.map(outline));
  theirs.forEach(({ text }, index) => {
    const stub = /<\w+@plt>/.exec(text)?.[0];
    if (stub) assert.ok(instructions[index].text.endsWith(stub), `${instructions[index].text} is ${text}`);
  });
}

describe("32-bit Arm code, with synthetic samples", () => {
  requires("perf", "readelf", tool("gcc"), "clang-19", "llvm-symbolizer-19");

  for (const command of [
    `${tool("gcc")} -O0`,
    `${tool("gcc")} -O2`,
    `${tool("gcc")} -Os -fno-pie -no-pie -gdwarf-4`,
    `${CLANG} -O2`,
    `${CLANG} -O1 -fno-pie -no-pie`,
  ]) {
    it(`agrees with perf, objdump and llvm-symbolizer, stripped or not: ${command}`, async () => {
      const binary = build(command);
      const expected = objdump(binary);
      const recording = recordingOf(binary, expected);
      const ours = await listingsOf(recording, binary);
      assert.equal(ours.listings.length, 5);
      for (const { instructions } of ours.listings) assertEqualsObjdump(instructions, expected);
      assertFramesEqualSymbolizer(binary, ours);
      assert.deepEqual(
        tally(
          ours.top.functions,
          ({ name }) => name,
          ({ periods }) => sum(Object.values(periods)),
        ),
        tally(
          perfSamples(recording),
          ({ symbol }) => symbol,
          ({ period }) => period,
        ),
      );

      // Every case of a switch is inside the loop around it.
      const switches = ours.listings.filter((listing) => /switch/.test(listing.function.name));
      assert.ok(switches.length > 0);
      for (const { loops, instructions } of switches) {
        const call = Number(instructions.find(({ text }) => /^blx? /.test(text)).address);
        assert.ok(loops.some(({ start, end }) => Number(start) <= call && call <= Number(end)));
      }

      run(tool("strip"), [binary]);
      const profile = Profile.ofProgram(binary);
      const [module] = profile.modules;
      for (const listing of ours.listings.filter((listing) => listing.function.name !== "main")) {
        const routine = module.binary.routineAt(Number(listing.function.address));
        assert.equal(routine.start, Number(listing.function.address));
        const { instructions } = await annotate(profile, module.functionOf(routine));
        const isRun = ({ text }) => !DATA.test(text) && !/^nop/.test(text);
        const bare = ({ address, text }) => `${address} ${text.replace(/ <.*/, "")}`;
        const found = instructions
          .map(({ address, mnemonic, operands }) => ({
            address: `0x${address.toString(16)}`,
            text: `${mnemonic} ${operands}`,
          }))
          .filter(({ address }) => Number(address) <= Number(listing.instructions.at(-1).address));
        assert.deepEqual(found.filter(isRun).map(bare), listing.instructions.filter(isRun).map(bare));
      }
      profile.close();
    });
  }

  it("has loops, leaves blame as measured, and says what it lacks", () => {
    const binary = build(`${tool("gcc")} -O2`);
    const args = [recordingOf(binary, objdump(binary)), "--function", "thumb_switch"];
    const listing = asmheatJson("annotate", args);
    const periodOf = ({ periods }) => sum(Object.values(periods));
    assert.deepEqual(
      [listing.architecture, listing.core.id, listing.skid.status, listing.findings, codesOf(listing)],
      ["arm", "none", "not-applicable", [], ["not-analyzed", "unverified-binary"]],
    );
    assert.ok(listing.loops.length > 0 && listing.loops.every(({ cycles }) => cycles === null));
    for (const instruction of listing.instructions)
      assert.equal(instruction.blame, periodOf(instruction) / periodOf(listing.function));
    assert.match(
      asmheat(["annotate", ...args]).stdout,
      /no instruction tables for 32-bit Arm[^]*Loop \w+-\w+\n/,
    );
  });

  it("follows IT blocks, and a change of mode inside a function", () => {
    const source = `.syntax unified\n.thumb\n.globl main\n.type main, %function\nmain: cmp r0, #1\nitte eq\naddeq r0, r1
      moveq r1, r0\nbxne lr\nadds r0, #1\n.align 2\nbx pc\nnop\n.arm\nsubs r0, r0, #1\ncrc32b r0, r0, r1\nbx lr\n.size main, .-main\n`;
    const binary = build(
      `${tool("gcc")} -march=armv8-a+crc+simd`,
      path.join(scratch({ "it.s": source }), "it.s"),
    );
    const { instructions } = asmheatJson("analyze", [binary, "--function", "main"]);
    assert.equal(
      instructions.map(({ text }) => text.split(" ")[0]).join(" "),
      "cmp itte addeq moveq bxne adds bx nop subs crc32b bx",
    );
  });

  it("reads Debian's libc, linked in and as the stripped library", async () => {
    const binary = build(`${tool("gcc")} -O2 -static`);
    const marked = objdump(binary);
    const [stripped, whole] = [Profile.ofProgram(LIBC), Profile.ofProgram(binary)];
    const listingOf = async (profile, symbol) => {
      const [module] = profile.modules;
      const routine = module.binary.routines.find(({ symbols }) =>
        symbols.some(({ name }) => name === symbol),
      );
      return (await annotate(profile, module.functionOf(routine))).instructions;
    };
    for (const symbol of ["malloc", "qsort_r", "strtol", "memmove", "strlen", "_IO_file_xsputn"]) {
      const instructions = await listingOf(whole, symbol);
      assertEqualsObjdump(
        instructions.map(({ address, mnemonic, operands }) => ({
          address: `0x${address.toString(16)}`,
          text: `${mnemonic} ${operands}`,
        })),
        marked,
      );
      // With no marks to hold it against, every branch within a function must land on an instruction.
      const code = await listingOf(stripped, symbol);
      const starts = new Set(
        code.filter(({ mnemonic }) => !mnemonic.startsWith(".")).map(({ address }) => address),
      );
      const inner = code.filter(({ target }) => target >= code[0].address && target <= code.at(-1).address);
      assert.ok(
        inner.every(({ target }) => starts.has(target)) && code.every(({ mnemonic }) => mnemonic !== ".inst"),
        symbol,
      );
    }
    for (const profile of [stripped, whole]) profile.close();
  });

  it("finds an A32 memcpy that only a pointer leads to, amid stripped Thumb code", async () => {
    const binary = build(`${tool("gcc")} -O2 -static`);
    const expected = objdump(binary).filter(({ symbol }) => symbol === "__memcpy_neon");
    run(tool("strip"), [binary]);
    const profile = Profile.ofProgram(binary);
    const [module] = profile.modules;
    const { instructions } = await annotate(
      profile,
      module.functionOf(module.binary.routineAt(Number(expected[0].address))),
    );
    const loads = new Set(
      instructions.filter(({ mnemonic }) => /^vld/.test(mnemonic)).map(({ address }) => address),
    );
    const wanted = expected.filter(({ text }) => /^vld/.test(text));
    assert.ok(wanted.length > 10 && wanted.every(({ address }) => loads.has(Number(address))));
    profile.close();
  });

  it("lists a damaged, stripped binary or refuses it", async () => {
    const binary = build(`${CLANG} -O2 -s -funwind-tables`);
    const property = fc.asyncProperty(damaged(fs.readFileSync(binary)), async (make) => {
      fs.writeFileSync(binary, make());
      let profile;
      try {
        const [module] = (profile = Profile.ofProgram(binary)).modules;
        const start = module.binary.code.section(".text")?.start ?? 0;
        const routines = new Set(
          Array.from({ length: 32 }, (_, step) => module.binary.routineAt(start + 40 * step)),
        );
        for (const routine of routines)
          if (routine) await analyzeFunction(await annotate(profile, module.functionOf(routine)));
      } catch (error) {
        assert.ok(error instanceof UserError, error);
      }
      profile?.close();
    });
    await fc.assert(property, runs(25));
  });

  it("puts every byte of random code in exactly one instruction", async () => {
    const pieces = fc.oneof(
      fc.uint8Array({ maxLength: 8 }),
      fc
        .constantFrom("dfe800f0", "0148", "00f19f97", "00f18f90", "08bf")
        .map((hex) => Buffer.from(hex, "hex")),
    );
    const property = fc.asyncProperty(
      fc.array(pieces, { maxLength: 200, size: "max" }),
      fc.constantFrom("a32", "thumb", undefined),
      async (parts, mode) => {
        const bytes = Buffer.concat(parts);
        let next = 0x1000;
        for (const { address, size } of await disassembleArm(bytes, next, [], mode)) {
          assert.equal(address, next);
          next += size;
        }
        assert.equal(next, 0x1000 + bytes.length);
      },
    );
    await fc.assert(property, runs(60));
  });
});
