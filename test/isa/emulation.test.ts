// Holds the emulator against the hardware: natively for x86-64, and under QEMU for AArch64.

import assert from "node:assert/strict";
import path from "node:path";
import fc from "fast-check";
import { SampledCpu } from "../../server/analysis/registers/sampledCpu";
import { stepOf } from "../../server/isa/emulation/steps";
import { RUNNERS } from "../analysis/hazards/execute";
import { linkedAnalysisOf } from "../analysis/linked";
import { X86 } from "../analysis/snippet";
import { PROGRAMS, scratch } from "../support/files";
import { requires, run } from "../support/tools";

const each = (pattern: string): string[] => {
  const group = /\{([^}]*)\}/.exec(pattern);
  return group ? group[1].split("|").flatMap((one) => each(pattern.replace(group[0], one))) : [pattern];
};

const X86_TESTS = "{e|ne|ae|b|s|ns|a|be|ge|l|g|le}";
/** Each leaves a result in `rax`, from `rax`, `rsi` and the 16 bytes at `rdx`. */
const X86_BODIES = [
  "{add|sub|and|or|xor|mov} {rax, rsi|eax, esi|ax, si|al, sil|ah, al|rax, -5|eax, -5|rax, [rdx]|al, [rdx + 3]}",
  "{inc|dec|neg|not} {rax|eax|al}",
  "{shl|shr|sar|rol|ror} {rax, 7|eax, 31|al, 3}",
  "mov ecx, esi; {shl|shr|sar|rol|ror} {rax|eax}, cl",
  "{shlx|shrx|sarx|andn} {rax, rax, rsi|eax, eax, esi}",
  "{blsr rax, rsi|rorx eax, esi, 9|imul rax, rsi|imul eax, esi, -77|cdqe|cwde|movabs rax, -3|xor eax, eax}",
  "{movzx|movsx} {rax|eax}, {sil|si|byte ptr [rdx + 1]|word ptr [rdx + 2]}",
  "movsxd rax, {esi|dword ptr [rdx + 4]}",
  "lea {rax|eax}, [{rax + rsi * 8 - 3|rsi * 4 + 1}]",
  "{mul|imul} {rsi|esi}; {nop|mov rax, rdx}",
  "or esi, 2; xor edx, edx; div {rsi|esi}; {nop|mov rax, rdx}",
  "or esi, 2; and esi, -2; {cqo; idiv rsi|cdq; idiv esi}; {nop|mov rax, rdx}",
  "{mov|add} {[rdx + 1], sil|[rdx + 2], esi|qword ptr [rdx], -2}; mov rax, [rdx]",
  `{cmp|add|test|sub|xor} {rax, rsi|eax, esi|al, sil}; set${X86_TESTS} al`,
  `cmp {eax, -1|byte ptr [rdx], -128}; cmov${X86_TESTS} eax, esi`,
  "{inc|dec} eax; set{e|s|l|g} al",
].flatMap(each);

const ARM_TESTS = "{eq|ne|hs|lo|mi|pl|hi|ls|ge|lt|gt|le}";
/** The same, in `x0`, from `x0`, `x1` and the bytes at `x2`. */
const ARM_BODIES = [
  "{add|sub|and|bic|orr|eor} {x0, x0, x1|w0, w0, w1}{|, lsl #3|, lsr #5|, asr #7}",
  "{add|sub} x0, x0, {w1, sxtw #2|w1, uxtb|w1, sxth #1|#3, lsl #12}",
  "{eor x0, x0, x1, ror #9|and w0, w1, #0xff|and x0, x1, #0xfffffffffffffff0|mov w0, #-2|mov w0, w1|mov x0, xzr}",
  "{lsl|lsr|asr|ror|mul|udiv|sdiv} {x0, x0, x1|w0, w0, w1}",
  "{lsl|lsr|asr|ror} {x0, x1|w0, w1}, #11",
  "{neg|mvn} {x0, x1|w0, w1|x0, x1, lsl #2}",
  "{madd|msub} {x0, x0, x1, x1|w0, w0, w1, w1}",
  "{umull x0, w0, w1|smull x0, w0, w1|umulh x0, x0, x1|smulh x0, x0, x1|umaddl x0, w0, w1, x1|smaddl x0, w0, w1, x1}",
  "{ubfx|sbfx|ubfiz|sbfiz} {x0, x1|w0, w1}, #3, #14",
  "{sxtb x0|sxth w0|sxtw x0|uxtb w0|uxth w0}, w1",
  "{ldr x0|ldr w0|ldrb w0|ldrh w0|ldrsb x0|ldrsh w0|ldrsw x0}, [x2{|, #8|, #3}]",
  "{ldar x0, [x2]|ldp x1, x0, [x2]|ldp w1, w0, [x2, #4]|ldrb w1, [x2], #2; ldr x0, [x2]|ldrb w1, [x2, #3]!; ldr x0, [x2]}",
  "mov w1, #-1; add x2, x2, #8; ldr w0, [x2, w1, sxtw #2]",
  "{strb w1|strh w1|str w1|str xzr}, [x2]; ldr x0, [x2]",
  `{cmp|cmn|tst} {x0, x1|w0, w1}; cset w0, ${ARM_TESTS}`,
  `{adds|subs|ands} w0, w0, w1; csetm x0, ${ARM_TESTS}`,
  "cmp w0, w1; {csel x0, x0, x1|csinc w0, w0, w1|csinv x0, x0, x1|csneg x0, x0, x1|cinc x0, x1|cneg w0, w1}, lt",
  `cmp x0, x1; ccmp w1, {w0|#5}, #{2|9}, hi; cset w0, ${ARM_TESTS}`,
].flatMap(each);

const EDGES = [0n, 1n, 5n, 0x80n, 0x7fffffffn, 0x80000000n, 0xffffffffn, 2n ** 63n, 2n ** 64n - 1n];
const word = fc.oneof(fc.constantFrom(...EDGES), fc.noBias(fc.bigInt(0n, 2n ** 64n - 1n)));
const INPUTS = fc.sample(fc.tuple(word, word, word, word), { seed: 1, numRuns: 60 });
const DATA = 0x1000;

const TARGETS = [
  {
    core: X86,
    bodies: X86_BODIES.map((body) => `mov rax, rdi; ${body}; ret`),
    dialect: ".intel_syntax noprefix",
    registers: { inputs: ["rdi", "rsi", "rdx"], result: "rax" },
    compiler: "gcc",
    execute: (program: string) => run(program, []),
  },
  {
    core: "neoverse-v1",
    bodies: ARM_BODIES.map((body) => `${body}; ret`),
    dialect: "",
    registers: { inputs: ["x0", "x1", "x2"], result: "x0" },
    compiler: "aarch64-linux-gnu-gcc",
    execute: (program: string) => run("qemu-aarch64", [program]),
  },
];

function emulated(ops, { inputs, result }, [a, b, low, high]: bigint[]) {
  const memory = (address: number, bytes: number) =>
    BigInt.asUintN(8 * bytes, (low | (high << 64n)) >> BigInt(8 * (address - DATA)));
  const register = (name: string) => [a, b, BigInt(DATA)][inputs.indexOf(name)] ?? 0n;
  const cpu = new SampledCpu({ register, stack: () => undefined }, 0n, memory);
  for (const op of ops.filter(({ mnemonic }) => mnemonic !== "nop")) stepOf(op, op.code.architecture)(cpu);
  return cpu.get(result);
}

describe("the emulator", function () {
  requires(...RUNNERS);

  for (const { core, bodies, dialect, registers, compiler, execute } of TARGETS)
    it(`computes what the hardware does, for ${core}`, async () => {
      const source = [
        dialect,
        ...bodies.map((body, number) => `f${number}: ${body}`),
        ".data; .p2align 3; .globl functions, inputs, input_count",
        `functions: .quad ${bodies.map((_, number) => `f${number}`)}, 0`,
        `inputs: .quad ${INPUTS.flat()}`,
        `input_count: .quad ${INPUTS.length}\n`,
      ];
      const folder = scratch({ "bodies.s": source.join("\n") });
      const flags = [
        "-static",
        "-Wa,--noexecstack",
        path.join(PROGRAMS, "results.c"),
        "bodies.s",
        "-o",
        "results",
      ];
      run(compiler, flags, { cwd: folder });
      const expected = execute(path.join(folder, "results")).trim().split("\n");
      const { ops } = (await linkedAnalysisOf(core, bodies.join("\n").replaceAll(";", "\n"))).code;
      const ends = ops.filter(({ transfer }) => transfer === "return").map(({ index }) => index);
      assert.equal(ends.length, bodies.length);
      bodies.forEach((body, number) => {
        const own = ops.slice((ends[number - 1] ?? -1) + 1, ends[number]);
        const results = INPUTS.map((input) => emulated(own, registers, input).toString(16));
        assert.equal(results.join(" "), expected[number].trim(), body);
      });
    });
});
