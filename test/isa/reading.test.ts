// What a reader is shown of an instruction: its AT&T spelling against objdump, and its meaning.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { groupBy, lazy } from "../../server/base/collections";
import { attSpellings, disassemble } from "../../server/isa/disassemble";
import { meaningOf } from "../../server/isa/meanings/meaning";
import { distinctInstructions } from "../oracle/llvmEffects";
import { scratch } from "../support/files";
import { requires, run, sum } from "../support/tools";

const LIBCS = {
  "x86-64": lazy(() => distinctInstructions("x86-64", "/usr/lib/x86_64-linux-gnu/libc.so.6")),
  aarch64: lazy(() => distinctInstructions("aarch64", "/usr/aarch64-linux-gnu/lib/libc.so.6")),
};

/** objdump writes an x87 instruction's implied `%st`, and has other names for a few more. */
const OTHER_SPELLINGS = /^(\.inst |nop $|wait |xabort |f\w+ %st\(\d\)$)/;

/** What the two tools write differently, though it means the same. */
function operandsOf(text: string, bits: number) {
  return text
    .replace(/\s|#.*/g, "")
    .replace(/-?\b(0x[\da-f]+|\d+)\b/g, (number) => {
      const value = number.startsWith("-") ? -BigInt(number.slice(1)) : BigInt(number);
      return String(BigInt.asIntN(bits, value));
    })
    .replace(/\b0\(/g, "(")
    .replace(/,1\)/g, ")")
    .replace(/%[cde]s:/g, "");
}

describe("AT&T syntax", () => {
  requires("x86-64", "objdump");

  it("reads as in objdump, on each form of instruction in libc", async () => {
    const shapes = groupBy(await LIBCS["x86-64"](), ({ instruction: { mnemonic, operands } }) =>
      `${mnemonic} ${operands}`.replace(/\b0x\w+/g, "N"),
    );
    const bytes = Buffer.concat([...shapes.values()].map(([first]) => first.bytes));
    const file = path.join(scratch(), "code");
    fs.writeFileSync(file, bytes);
    const dump = run("objdump", ["-D", "-bbinary", "-mi386:x86-64", "--no-show-raw-insn", file]);
    const theirs = new Map(
      [...dump.matchAll(/^ *(\w+):\t(.*)/gm)].map(([, at, text]) => [parseInt(at, 16), text]),
    );
    const instructions = await disassemble("x86-64", bytes, 0);
    const spellings = await attSpellings(instructions, bytes);
    const differences = instructions.flatMap(({ address, mnemonic: intel }, index) => {
      const { mnemonic, operands } = spellings[index];
      const [, name, rest] = /^(?:(?:lock|rep\w*|notrack|bnd|data16|cs) )*(\S+) *(.*)/.exec(
        theirs.get(address),
      );
      const ours = mnemonic.split(" ").at(-1);
      const bits = { b: 8, w: 16, l: 32 }[ours.at(-1)] ?? 64;
      const shown =
        /^(sh|sa|ro)/.test(ours) && !rest.startsWith("$") ? operands.replace("$1, ", "") : operands;
      const isSame =
        [ours, ours.replace(/[bwlq]$/, "")].includes(name) &&
        operandsOf(shown, bits) === operandsOf(rest, bits);
      return isSame || OTHER_SPELLINGS.test(`${intel} ${operands}`)
        ? []
        : [`${mnemonic} ${operands} | ${theirs.get(address)}`];
    });
    assert.deepEqual(differences, []);
    assert.ok(instructions.length > 10_000);
  });
});

describe("the meanings of instructions", () => {
  requires("x86-64", "aarch64-linux-gnu-gcc");

  for (const [architecture, libc] of Object.entries(LIBCS)) {
    it(`cover 99.9% of libc for ${architecture}, in whole sentences`, async () => {
      const known = (await libc()).filter(({ instruction }) => instruction.mnemonic !== ".inst");
      const byMnemonic = [...groupBy(known, ({ instruction }) => instruction.mnemonic).values()];
      const meaningIn = ([{ instruction }]) => meaningOf(architecture, instruction);
      const missing = byMnemonic.filter((group) => !meaningIn(group));
      const total = (list) => sum(list.map(({ count }) => count));
      assert.ok(total(missing.flat()) / total(known) <= 0.001);
      assert.ok(missing.length / byMnemonic.length <= 0.02);
      for (const meaning of byMnemonic.map(meaningIn).filter(Boolean))
        assert.match(meaning, /^[A-Z](?!.*(<|undefined [^i]| \.| ,)).*\.$/);
    });
  }

  it("follow the parts of a mnemonic, and the operands that change them", () => {
    for (const [architecture, mnemonic, operands, expected] of [
      ["aarch64", "ldaddal", "w0, w1, [x2]", /^Atomically add to .*acquire and release/],
      ["aarch64", "ldrsh", "w0, [x1], #2", /16 bits, sign-extended\. Afterwards, x1 moves on/],
      ["aarch64", "csel", "x0, x1, x2, lo", /condition is lower \(unsigned\)/],
      ["aarch64", "umlal2", "v0.4s, v1.8h, v2.8h", /unsigned .* add to the destination, from the upper half/],
      ["aarch64", "whilelo", "p0.s, x1, x2", /lower \(unsigned\)/],
      ["aarch64", "fmla", "z0.s, p0/m, z1.s, z2.s", /rounding once\. Inactive lanes keep/],
      ["aarch64", "ld1w", "{z0.s}, p0/z, [x0, z1.s, sxtw #2]", /32-bit .* an address of its own/],
      ["x86-64", "movsd", "xmm0, qword ptr [rax]", /one 64-bit float/],
      ["x86-64", "rep movsd", "dword ptr [rdi], dword ptr [rsi]", /32-bit item .* repeats rcx times/],
      ["x86-64", "lock xadd", "dword ptr [rdi], eax", /It is atomic/],
      ["x86-64", "xor", "eax, eax", /^Clear/],
      ["x86-64", "vpxor", "ymm0, ymm0, ymm1", /^Bitwise exclusive OR/],
      ["x86-64", "vfnmadd231pd", "ymm0, ymm1, ymm2", /two sources.*addend - product.*each 64-bit float/],
      ["x86-64", "vpminud", "zmm0 {k1} {z}, zmm1, zmm2", /smaller .* unsigned 32-bit .* others are cleared/],
    ])
      assert.match(meaningOf(architecture, { mnemonic, operands }), expected);
    assert.equal(meaningOf("arm", { mnemonic: "ldr", operands: "r0, [r1]" }), undefined);
  });
});
