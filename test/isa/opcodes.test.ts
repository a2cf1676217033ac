// The fields of `Effects` that say what an instruction computes are the same for both architectures.

import assert from "node:assert/strict";
import { INSTRUCTION_SETS } from "../../server/isa/sets";

function effectsOf(architecture: string, text: string) {
  const [mnemonic, ...operands] = text.split(" ");
  return INSTRUCTION_SETS[architecture].effectsOf({ mnemonic, operands: operands.join(" ") });
}

function check(pick: (effects) => unknown, cases: [arm: string, x86: string, expected: unknown][]) {
  for (const [arm, x86, expected] of cases) {
    assert.deepEqual(pick(effectsOf("aarch64", arm)), expected, arm);
    assert.deepEqual(pick(effectsOf("x86-64", x86)), expected, x86);
  }
}

describe("what an instruction computes", () => {
  it("has one opcode", () =>
    check(
      ({ opcode }) => opcode,
      [
        ["adds x0, x1, x2", "add rax, rcx", "add"],
        ["fadd v0.4s, v1.4s, v2.4s", "vaddps ymm0, ymm1, ymm2", "add"],
        ["ldursb w0, [x1, #-1]", "movsx eax, byte ptr [rsi - 1]", "move"],
        ["udiv x0, x1, x2", "div rcx", "divideUnsigned"],
        ["fmla v0.2d, v1.2d, v2.2d", "vfmadd231pd xmm0, xmm1, xmm2", "accumulate"],
        ["rev x0, x1", "bswap rax", "other"],
      ],
    ));

  it("has one name for each condition", () =>
    check(
      ({ condition }) => condition,
      [
        ["b.hi #0x40", "ja 0x40", "hi"],
        ["csel x0, x1, x2, lt", "cmovl rax, rcx", "lt"],
        ["cset w0, hs", "setae al", "hs"],
        ["b #0x40", "jmp 0x40", undefined],
      ],
    ));

  it("tells an extension", () =>
    check(
      ({ extension }) => extension && [extension.fromBits, extension.signedTo],
      [
        ["ldrsh x0, [x1]", "movsx rax, word ptr [rsi]", [16, 64]],
        ["and w0, w1, #0xff", "and eax, 0xff", [8, undefined]],
        ["sxtw x0, w0", "cdqe", [32, 64]],
        ["ldr x0, [x1]", "mov al, byte ptr [rsi]", undefined],
      ],
    ));

  it("lists its sources, with their classes", () =>
    check(
      ({ sources }) => sources.map((source) => source.registerClass ?? source.kind),
      [
        ["sub x0, x0, #1", "sub rax, 1", ["general", "immediate"]],
        ["fadd z0.s, p0/m, z0.s, z1.s", "vaddps zmm0 {k1}, zmm0, zmm1", ["vector", "vector"]],
        ["csel x0, x1, x2, lt", "cmovl rax, rcx", ["general", "general"]],
        ["ldr x0, [x1]", "mov rax, qword ptr [rsi]", ["memory"]],
      ],
    ));

  it("gives the parts of an address", () =>
    check(
      ({ operands: [, { base, index, scale, offset }] }) => [base.bits, index?.bits, scale, offset],
      [
        ["ldr x0, [x1, x2, lsl #3]", "lea rax, [rsi + rcx*8]", [64, 64, 8, 0]],
        ["ldur x0, [x1, #-8]", "mov rax, qword ptr [rsi - 8]", [64, undefined, 1, -8]],
      ],
    ));
});
