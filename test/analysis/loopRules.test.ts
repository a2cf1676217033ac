import assert from "node:assert/strict";
import { findingsOf, fires, staysQuiet, X86 } from "./check";

const [N1, V1, V2, A55] = ["neoverse-n1", "neoverse-v1", "neoverse-v2", "cortex-a55"];

/** Lines are split at `|`. */
const lines = (text: string) => text.replaceAll("|", "\n");
const arm = (body: string, before = "") => lines(`${before} | 1: ${body} | subs x9, x9, #1 | b.ne 1b | ret`);
const x86 = (body: string, before = "") => lines(`${before} | 1: ${body} | dec rcx | jnz 1b | ret`);

type Case = [what: string, core: string, assembly: string, expected?: Parameters<typeof fires>[3]];

function describeRule(rule: string, firing: Case[], quiet: Case[]) {
  describe(rule, () => {
    for (const [what, core, assembly, expected] of firing)
      it(`fires on ${what}`, () => fires(rule, core, assembly, expected));
    for (const [what, core, assembly] of quiet)
      it(`is quiet on ${what}`, () => staysQuiet(rule, core, assembly));
  });
}

const FOUR_ADDS = "add x0, x0, x1 | add x0, x0, x2 | add x0, x0, x3 | add x0, x0, x4";
const NO_ACCUMULATORS = /^(?!.*accumulators).*cannot simply be split/;

describeRule(
  "loop-carried-chain",
  [
    [
      "four dependent adds",
      A55,
      arm(FOUR_ADDS),
      { says: /4 cycles to 3 cycles.* 2 accumulators(?!.*fast-math)/ },
    ],
    [
      "a dot product",
      V1,
      arm("ldr d1, [x0], #8 | fmadd d0, d1, d1, d0"),
      { says: /4 accumulators.*-ffast-math/ },
    ],
    [
      "a float sum",
      X86,
      x86("addsd xmm0, [rdi] | add rdi, 8"),
      { says: /3 cycles to 1 cycle.* 4 accumulators/ },
    ],
    ["a maximum", V1, arm("ldr x1, [x2], #8 | cmp x0, x1 | csel x0, x0, x1, gt"), { says: /maximum/ }],
    ["two products", V1, arm("fmul d0, d0, d2 | fmul d1, d1, d2"), { says: /each of the 2/ }],
    [
      "a sum stored each trip",
      V1,
      arm("ldr d1, [x0], #8 | fadd d0, d0, d1 | str d0, [x1]"),
      { says: /store the result after/ },
    ],
    ["Horner's rule", V1, arm("ldr d1, [x0], #8 | fmadd d0, d0, d2, d1"), { says: NO_ACCUMULATORS }],
    ["a hash", X86, x86("xor rax, [rdi] | imul rax, rsi | add rdi, 8"), { says: NO_ACCUMULATORS }],
    ["a difference from the element", X86, x86("vsubsd xmm0, xmm1, xmm0"), { says: NO_ACCUMULATORS }],
    [
      "running sums that are kept",
      X86,
      x86("addsd xmm0, xmm1 | movsd [rdi], xmm0 | add rdi, 8"),
      { says: /needs each running value/ },
    ],
    [
      "a sum in memory",
      N1,
      arm("ldr x1, [x0] | add x1, x1, x2 | str x1, [x0]"),
      { says: /local variable.*restrict/ },
    ],
    ["a sum that has the samples", V1, arm("ldr d1, [x0], #8 | fadd d0, d0, d1 | nop ;; 200")],
  ],
  [
    ["four accumulators", A55, arm("add x0, x0, x1 | add x5, x5, x2 | add x6, x6, x3 | add x7, x7, x4")],
    ["a pointer chase", N1, arm("ldr x0, [x0]")],
    ["a pointer that steps four times", V1, arm("ldr x1, [x0], #8 |".repeat(4))],
    ["a sum in memory that the core renames", "znver3", x86("add [rdi], rsi")],
    [
      "a count in memory on a path that may be rare",
      N1,
      arm("cbz x3, 2f | ldr x1, [x0] | add x1, x1, #1 | str x1, [x0] | 2:"),
    ],
    [
      "a sum whose scattered load has the time",
      X86,
      x86("mov eax, [rsi+rcx*4] | addsd xmm0, [rdi+rax*8] | inc r8 ;; 200"),
    ],
    ["a sum with the time on its load", V1, arm("ldr d1, [x0], #8 | fadd d0, d0, d1 ;; 200")],
    ["a loop with a call", N1, arm("fmul d8, d8, d9 | blr x19")],
    ["a false dependency", X86, x86("sqrtsd xmm0, xmm1")],
    [
      "a loop whose load has the time",
      V1,
      arm("ldr d1, [x0], #8 ;; 5 cache-misses=90 | fadd d0, d0, d1 ;; 200"),
    ],
  ],
);

describeRule(
  "load-use",
  [
    [
      "straight code with other work at hand",
      A55,
      lines("ldr x1, [x0] | add x0, x1, #1 | add x2, x2, x3 | ret"),
      { says: /Schedule `add x2, x2, x3`/ },
    ],
    [
      "a use straight after the load",
      A55,
      arm("ldr x1, [x2], #8 | add x0, x0, x1"),
      { at: "add x0, x0, x1", says: /such as `subs/ },
    ],
    [
      "one with nothing to move up",
      "cortex-a53",
      arm("ldr x1, [x2], #8 | add x0, x1, x9"),
      { says: /Unroll and schedule/ },
    ],
  ],
  [
    [
      "straight code with nothing to put between",
      A55,
      lines("ldr x1, [x0] | add x0, x1, #1 | add x2, x2, x0 | ret"),
    ],
    ["an out-of-order core", N1, arm("ldr x1, [x2], #8 | add x0, x0, x1")],
    ["a pipelined loop", A55, arm("add x0, x0, x1 | ldr x1, [x2], #8 | add x3, x3, x4 | eor x5, x5, x4")],
    ["a pointer chase", A55, arm("ldr x0, [x0] | add x1, x1, x0")],
  ],
);

const CONVERT = "cvtsi2sd xmm1, rcx | mulsd xmm1, xmm2 | addsd xmm0, xmm1";
const POPCOUNT = "popcnt rdx, [rdi] | add rax, rdx | add rdi, 8";
const FILL = "mov v1.d[0], x2 | mov v1.d[1], x3 | fsqrt v1.2d, v1.2d | str q1, [x0], #16";
const MERGE = "ld1w z1.s, p0/z, [x0] | scvtf z2.s, p0/m, z1.s | fmul z2.s, z2.s, z2.s | st1w z2.s, p0, [x1]";
const BYTES = "mov dl, [rdi] | add dl, 3 | rol dl, 2 | mov [rdi], dl | inc rdi";

describeRule(
  "false-dependency",
  [
    [
      "setcc into the last result",
      X86,
      x86("cmp edx, [rdi] | setg al | movzx eax, al | imul eax, esi | imul eax, eax | mov [r8], eax"),
    ],
    [
      "a chain that other work hides",
      X86,
      x86("cvtsi2sd xmm1, rcx | addsd xmm0, xmm1"),
      { says: /other work hides the wait/ },
    ],
    ["a conversion", X86, x86(CONVERT), { rewrite: ["xorps xmm1, xmm1", "cvtsi2sd xmm1, rcx"] }],
    [
      "an AVX square root",
      X86,
      x86("vsqrtsd xmm0, xmm0, xmm1"),
      { rewrite: ["vxorps xmm0, xmm0, xmm0", "vsqrtsd xmm0, xmm0, xmm1"] },
    ],
    ["a byte register", X86, x86(BYTES), { rewrite: ["movzx edx, byte ptr [rdi]"] }],
    [
      "popcnt on Skylake",
      "skylake",
      x86(POPCOUNT),
      { rewrite: ["xor edx, edx", "popcnt rdx, qword ptr [rdi]"] },
    ],
    ["lanes that are all replaced", N1, arm(FILL), { rewrite: ["movi v1.2d, #0", "mov v1.d[0], x2"] }],
    ["a merge under an all-true predicate", V2, arm(MERGE, "ptrue p0.s"), { says: /merges/ }],
    [
      "an overwritten quotient, in order",
      A55,
      arm("sdiv x1, x2, x3 | mov x1, #5 | str x1, [x0]"),
      { at: "mov x1, #5" },
    ],
  ],
  [
    ["a hidden chain in a recording", X86, x86("cvtsi2sd xmm1, rcx ;; 10 | addsd xmm0, xmm1 ;; 90")],
    ["a cleared register", X86, x86(`xorps xmm1, xmm1 | ${CONVERT}`)],
    ["an upper lane that is used", X86, x86("sqrtsd xmm1, xmm2 | addpd xmm0, xmm1")],
    ["upper bytes that are used", X86, x86(`${BYTES} | mov [rsi], edx`)],
    ["popcnt on Zen", "znver3", x86(POPCOUNT)],
    ["a lane that is kept", N1, arm(FILL.replace("mov v1.d[0], x2 |", ""))],
    ["a merge under any predicate", V2, arm(MERGE)],
    ["an overwritten quotient, renamed", N1, arm("sdiv x1, x2, x3 | mov x1, #5 | str x1, [x0]")],
  ],
);

const DIVIDE = "ldr d0, [x0], #8 | fdiv d0, d0, d1 | str d0, [x1], #8";

describeRule(
  "divider-pressure",
  [
    ["a fixed divisor", N1, arm(DIVIDE), { says: /reciprocal before the loop/ }],
    ["a divisor that changes", N1, arm(DIVIDE.replace("d0, d0, d1", "d0, d1, d0")), { says: /frecpe/ }],
    [
      "integer divides",
      V2,
      arm("udiv x1, x9, x2 | udiv x3, x9, x4"),
      { says: /2 divides.*multiply and shift/ },
    ],
    ["square roots", X86, x86("sqrtpd xmm0, [rdi] | add rdi, 16"), { says: /1 square root/ }],
  ],
  [
    ["a multiply", N1, arm(DIVIDE.replace("fdiv", "fmul"))],
    ["divides that wait for each other", V2, arm("udiv x0, x0, x1 | udiv x0, x0, x2")],
    ["a divide among much other work", N1, arm(`${DIVIDE} ${"| add x3, x4, x5".repeat(30)}`)],
  ],
);

describeRule(
  "store-forwarding",
  [
    [
      "a global that is reached in two ways",
      X86,
      x86("mov [rip + g + 1], al | mov rax, [rsi]", "lea rsi, [rip + g]") + "\n---\n.data\ng: .quad 0",
    ],
    ["one stored half of a vector", V1, lines("str x1, [sp] | ldr q0, [sp] | ret")],
    [
      "a word over a byte",
      N1,
      lines("strb w1, [x0, #1] | ldr w0, [x0] | ret"),
      { at: "ldr w0, [x0]", says: /4 bytes/ },
    ],
    [
      "a vector over two halves",
      X86,
      lines("mov [rsp-16], rdi | mov [rsp-8], rsi | movups xmm0, [rsp-16] | ret"),
    ],
    [
      "a store of the trip before",
      X86,
      x86("mov rax, [rdi] | mov [rdi+8], al | add rdi, 8"),
      { says: /iteration before/ },
    ],
    [
      "a load across the end of a store",
      X86,
      lines("mov [rdi], rsi | mov rax, [rdi+4] | ret"),
      { says: /partly/ },
    ],
  ],
  [
    ["a byte out of a word", N1, lines("str w1, [x0] | ldrb w0, [x0] | ret")],
    ["other bytes", N1, lines("strb w1, [x0, #4] | ldr w0, [x0] | ret")],
    [
      "a pair of what was stored singly",
      N1,
      lines("str x1, [x0] | str x2, [x0, #8] | ldp x0, x1, [x0] | ret"),
    ],
    ["halves that this core joins", V2, lines("str w1, [x0] | str w2, [x0, #4] | ldr x0, [x0] | ret")],
    ["a store long before", N1, lines(`strb w1, [x0] ${"| add x2, x2, x3".repeat(40)} | ldr w0, [x0] | ret`)],
    ["a store before a call", N1, lines("strb w1, [sp] | blr x2 | ldr w0, [sp] | ret")],
  ],
);

describeRule(
  "loop-overhead",
  [
    ["a tiny fill", N1, arm("str x1, [x0], #8"), { says: /2 of its 3 instructions/ }],
    ["a tiny sum", X86, x86("add rax, [rdi] | add rdi, 8"), { says: /a running value for each copy/ }],
  ],
  [
    [
      "an unrolled fill",
      N1,
      arm(
        "stp q0, q0, [x0] | stp q0, q0, [x0, #32] | stp q0, q0, [x0, #64] | stp q0, q0, [x0, #96] | add x0, x0, #128",
      ),
    ],
    ["a search", N1, lines("1: ldrb w1, [x0], #1 | cmp w1, w2 | b.ne 1b | ret")],
    ["a slow chain", N1, arm("fmul d0, d0, d1")],
    ["a divide", N1, arm(DIVIDE)],
  ],
);

const SHORT = "ldr x1, [x2], #8 | add x0, x0, x1";

describeRule(
  "loop-alignment",
  [
    [
      "16 bytes across a boundary",
      V1,
      arm(SHORT, "nop |".repeat(6)),
      { says: /\.p2align 5.*-falign-loops=32/ },
    ],
    ["a cache line crossed", X86, x86("add rax, [rdi]", ".fill 60, 1, 0x90"), { says: /64-byte/ }],
  ],
  [
    ["16 bytes that end on one", V1, arm(SHORT, "nop |".repeat(4))],
    ["a loop that is slow anyway", V1, arm("ldr d1, [x2], #8 | fdiv d0, d0, d1", "nop |".repeat(6))],
  ],
);

const CONSTANT = "mov x3, #0x1234 | movk x3, #0x5678, lsl #16 | eor x0, x0, x3";
const REUSED = `${CONSTANT} | ldr x3, [x2], #8 | add x0, x0, x3`;
const BUSY = [1, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15].map((number) => `add x0, x0, x${number}`).join("|");

describeRule(
  "loop-invariant",
  [
    [
      "a constant",
      N1,
      arm(CONSTANT),
      { at: "mov x3, #0x1234", says: /2 of the 5.*Nothing else in the loop writes `x3`/ },
    ],
    [
      "an address",
      N1,
      arm("adrp x3, f | add x3, x3, :lo12:f | ldr x4, [x3, x9] | add x0, x0, x4"),
      { says: /same address/ },
    ],
    ["a constant whose register is reused", N1, arm(REUSED), { says: /`x10`, which is free/ }],
    ["a vector constant", N1, arm("movi v1.4s, #7 | add v0.4s, v0.4s, v1.4s")],
    ["a wide constant", X86, x86("movabs r8, 0x123456789 | xor rax, r8")],
    [
      "a saved register beside a call",
      N1,
      lines("str x19, [sp] |") +
        arm(`${CONSTANT.replaceAll("x3", "x19")} | blr x20`).replace("ret", "ldr x19, [sp]\nret"),
    ],
  ],
  [
    ["a hoisted constant", N1, arm("eor x0, x0, x3", "mov x3, #0x1234 | movk x3, #0x5678, lsl #16")],
    ["an address that moves", N1, arm("add x3, x9, #8 | ldr x0, [x3]")],
    ["a loop with no register free", N1, arm(`${REUSED} | ${BUSY}`)],
    ["a register that a call may change", N1, arm(`${CONSTANT} | blr x20`)],
    ["a value that only some paths set", N1, arm("cbz x1, 2f | mov x3, #5 | 2: add x0, x0, x3")],
    ["a value that starts a variable off", X86, x86("mov edx, 5 | add edx, [rdi] | mov [rdi], edx")],
  ],
);

describe("loop-invariant", () => {
  it("gives each constant a spare register of its own", async () => {
    const findings = await findingsOf(
      "loop-invariant",
      N1,
      arm("mov x3, #0x1234 | mul x0, x0, x3 | mov x3, #0x77 | mul x0, x0, x3"),
    );
    assert.deepEqual(
      findings.map(({ fix }) => /in `(\w+)`, which/.exec(fix.assembly)[1]),
      ["x10", "x11"],
    );
  });
});
