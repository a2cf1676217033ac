// What a reader is shown of an instruction. reading.full.test.ts and x86Lengths.full.test.ts hold it against other
// tools.

import assert from "node:assert/strict";
import { attSpellings, disassemble } from "../../server/isa/disassemble";
import { meaningOf } from "../../server/isa/meanings/meaning";

describe("x86 disassembly", () => {
  it("keeps the length of an instruction that is newer than the disassembler, and stays in step", async () => {
    // `add r16, rcx` has a REX2 prefix.
    const instructions = await disassemble("x86-64", Buffer.from("d51801c8c3", "hex"), 0);
    assert.deepEqual(
      instructions.map(({ mnemonic, size }) => [mnemonic, size]),
      [
        [".inst", 4],
        ["ret", 1],
      ],
    );
  });

  it("is also given in AT&T syntax", async () => {
    const bytes = Buffer.from("488b44cf08", "hex");
    assert.deepEqual(await attSpellings(await disassemble("x86-64", bytes, 0), bytes), [
      { mnemonic: "movq", operands: "8(%rdi, %rcx, 8), %rax" },
    ]);
  });
});

describe("the meanings of instructions", () => {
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
