import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import type { ElfAddress } from "../../server/base/address";
import { disassemble } from "../../server/isa/disassemble";
import type { Effects } from "../../server/isa/effects";
import { x86 } from "../../server/isa/x86/set";
import { scratch } from "../support/files";
import { requires, run } from "../support/tools";

const START = 0x1000 as ElfAddress;

/** Each line goes through the assembler and capstone, so that the text is what the product sees. */
async function effectsOf(lines: string[]) {
  const object = path.join(scratch(), "code.o");
  run("as", ["-o", object], { input: `.intel_syntax noprefix\n${lines.join("\n")}\n` });
  run("objcopy", ["-Obinary", "-j.text", object]);
  const instructions = await disassemble("x86-64", fs.readFileSync(object), START);
  assert.equal(instructions.length, lines.length);
  return instructions.map((instruction) => x86.effectsOf(instruction));
}

async function check(describe: (effects: Effects) => unknown, expected: Record<string, unknown>) {
  const lines = Object.keys(expected);
  const effects = await effectsOf(lines);
  assert.deepEqual(
    Object.fromEntries(lines.map((line, index) => [line, describe(effects[index])])),
    expected,
  );
}

describe("x86-64 effects", () => {
  requires("x86-64", "as", "objcopy");

  it("tells the groups of flags apart", () => {
    const flags = (list) => list.filter((register) => x86.flags.includes(register)).join(" ");
    return check(({ reads, writes }) => `${flags(reads)} > ${flags(writes)}`.trim(), {
      "add eax, 1": "> cf of zf",
      "inc eax": "> of zf",
      "adc rax, rbx": "cf > cf of zf",
      "adcx rax, rbx": "cf > cf",
      "adox rax, rbx": "of > of",
      "rol eax, 3": "> cf of",
      "rorx eax, ebx, 3": ">",
      "setb al": "cf >",
      "cmova eax, ebx": "cf zf >",
      "jl .": "of zf >",
      "jp .": "zf >",
    });
  });

  it("knows what is read only to be kept", () =>
    check(({ merges }) => merges.join(" "), {
      "mov al, 1": "rax",
      "mov ah, al": "",
      "mov eax, 1": "",
      "sete cl": "rcx",
      "add al, 1": "",
      "mov ax, [rax]": "",
      "cmove eax, ebx": "",
      "cvtsi2sd xmm1, rax": "v1",
      "vcvtsi2sd xmm1, xmm2, rax": "v2",
      "sqrtsd xmm1, xmm1": "",
      "vsqrtsd xmm0, xmm1, xmm2": "v1",
      "movsd xmm1, xmm2": "v1",
      "movsd xmm1, [rax]": "",
      "movhps xmm1, [rax]": "v1",
      "vmovhps [rax], xmm1": "",
    }));

  it("sees through idioms, and reads masks", () =>
    check(({ reads }) => [...reads].sort().join(" "), {
      "xor eax, eax": "",
      "xor al, al": "rax",
      "xor al, ah": "rax",
      "vpxor xmm0, xmm1, xmm1": "",
      "vpxor xmm0, xmm0, xmm1": "v0 v1",
      "subps xmm0, xmm0": "v0",
      "vaddps zmm0{k1}, zmm1, zmm2": "k1 v0 v1 v2",
      "vaddps zmm0{k1}{z}, zmm1, zmm2": "k1 v1 v2",
      "vaddps zmm0, zmm1, zmm2, {rz-sae}": "v1 v2",
      "xchg ax, ax": "",
    }));

  it("describes accesses", () => {
    const describe = ({
      loads,
      stores,
      bytes,
      base,
      index,
      scale,
      offset,
      step,
      isInexact,
      isOrdered,
    }: Effects["accesses"][0]) =>
      [
        `${loads ? "r" : ""}${stores ? "w" : ""}${bytes ?? ""}`,
        base,
        index && `${index}*${scale}`,
        offset,
        step && `step ${step}`,
        isInexact && "inexact",
        isOrdered && "ordered",
      ]
        .filter(Boolean)
        .join(" ");
    return check(({ accesses }) => accesses.map(describe).join("; "), {
      "mov eax, [rip + 16]": `r4 ${START + 6 + 16}`,
      "add word ptr [rdi + rcx*2 - 8], 1": "rw2 rdi rcx*2 -8",
      "mov rax, [rcx*8 + 64]": "r8 rcx*8 64",
      "mov rax, fs:[40]": "r8 fs 40",
      "mov rax, fs:[-8]": "r8 fs -8",
      "mov rax, fs:[rbx]": "r8 fs rbx*1",
      "mov rax, gs:[rbx + rcx]": "r8 rbx rcx*1 inexact",
      "lea rax, [rbx + 1]": "",
      "nop dword ptr [rax]": "",
      "prefetcht0 [rax + 64]": "1 rax 64",
      "push qword ptr [rax]": "r8 rax; w8 rsp -8 step -8",
      "pop rbx": "r8 rsp step 8",
      "call rax": "w8 rsp -8",
      "lock xadd [rdi], eax": "rw4 rdi ordered",
      "xchg [rdi], rax": "rw8 rdi ordered",
      movsd: "w4 rdi step 4; r4 rsi step 4",
      "rep stosq": "w rdi",
      "vaddps zmm0, zmm1, dword bcst [rax]": "r4 rax",
      "vmovdqu8 [rax]{k1}, ymm16": "w rax",
      "vpgatherdd ymm0, [rax + ymm1*4], ymm2": "r rax v1*4",
    });
  });

  it("knows constants", () =>
    check(({ constant }) => constant, {
      "lea rax, [rip + 9]": BigInt(START + 7 + 9),
      "mov eax, -1": 0xffffffffn,
      "mov rax, -1": 2n ** 64n - 1n,
      "movabs rax, 0x8000000000000001": 2n ** 63n + 1n,
      "xor r8d, r8d": 0n,
      "or ecx, -1": 0xffffffffn,
      "or ecx, 1": undefined,
      "mov al, 1": undefined,
      "mov dword ptr [rax], 1": undefined,
      "add eax, eax": undefined,
    }));

  it("knows sums", () =>
    check(
      ({ sum }) =>
        sum && [...sum.terms.map(({ register, factor }) => `${factor}${register}`), sum.offset].join(" "),
      {
        "mov eax, ebx": "1rbx 0",
        "lea rax, [rbx + rcx*4 - 3]": "1rbx 4rcx -3",
        "lea eax, [rdi + rdi*2]": "3rdi 0",
        "sub rsp, -128": "1rsp 128",
        "add eax, 0xffffff00": "1rax -256",
        "sub rax, rbx": "1rax -1rbx 0",
        "add rax, rax": "2rax 0",
        "dec ecx": "1rcx -1",
        "neg rax": "-1rax 0",
        "shl rax, 3": "8rax 0",
        "shl eax, 1": "2rax 0",
        "imul rax, rbx, -12": "-12rbx 0",
        "movsxd rax, ebx": "1rbx 0",
        cdqe: "1rax 0",
        "shl rax, cl": undefined,
        "movzx eax, bl": undefined,
        "add rax, [rbx]": undefined,
        "movq rax, xmm0": undefined,
        "inc al": undefined,
      },
    ));

  it("names the kind of work, its width and its lanes", () =>
    check(({ operation, bits, laneBits }) => [operation, bits, laneBits].filter(Boolean).join(" "), {
      "mov rax, rbx": "move 64",
      "movzx eax, byte ptr [rax]": "load 32",
      "mov byte ptr [rax], 1": "store 8",
      "imul eax, [rax]": "multiply 32",
      "div byte ptr [rax]": "divide 8",
      "lock inc dword ptr [rax]": "atomic 32",
      "rep movsb": "string 8",
      "movq xmm0, rax": "transfer 128 64",
      "kmovd eax, k1": "transfer 64",
      "vbroadcastss ymm0, [rax]": "load 256 32",
      "vbroadcastss ymm0, xmm1": "shuffle 256 32",
      "movhps xmm0, [rax]": "shuffle 128 32",
      "movhps [rax], xmm0": "store 128 32",
      "fld qword ptr [rax]": "load 64",
      "fstp qword ptr [rax]": "store 64",
      "divsd xmm0, xmm1": "floatDivide 128 64",
      "vfmadd231ps zmm0, zmm1, zmm2": "floatMultiplyAdd 512 32",
      "pminsd xmm0, xmm1": "vectorInteger 128 32",
      "vpermpd ymm0, ymm1, 0": "shuffle 256 64",
      "punpcklbw xmm0, xmm1": "shuffle 128 8",
      "cvtps2pd xmm0, xmm1": "convert 128 64",
    }));

  it("does not guess", () => check((effects) => effects, { xlatb: undefined, "mov eax, cs": undefined }));
});
