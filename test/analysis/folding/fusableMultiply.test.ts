import { fires, X86 } from "../check";
import { ARM, armLoop, quiet, rewrites, x86Loop } from "./twins";

const RULE = "fusable-multiply";

describe("fusable-multiply on AArch64", () => {
  rewrites(RULE, ARM, "fuses integers, vectors and floats", {
    "mul x9, x1, x2; add x0, x9, x3": "madd x0, x1, x2, x3",
    "mul w9, w1, w2; sub w0, w3, w9": "msub w0, w1, w2, w3",
    "mul x0, x0, x2; neg x0, x0": "mneg x0, x0, x2",
    "smull x9, w1, w2; add x0, x0, x9": "smaddl x0, w1, w2, x0",
    "mul v9.4s, v1.4s, v2.s[1]; add v0.4s, v0.4s, v9.4s; movi v9.4s, #0": "mla v0.4s, v1.4s, v2.s[1]",
    "umull2 v16.8h, v1.16b, v2.16b; sub v0.8h, v0.8h, v16.8h": "umlsl2 v0.8h, v1.16b, v2.16b",
    "fmul d16, d1, d2; fsub d0, d16, d3": "fnmsub d0, d1, d2, d3",
    "fmul v16.2d, v1.2d, v2.2d; fadd v0.2d, v16.2d, v0.2d": "fmla v0.2d, v1.2d, v2.2d",
  });

  rewrites(RULE, ARM, "fuses in a loop that it does not slow", {
    [armLoop("ldr x2, [x1], #8; mul x9, x2, x2; add x0, x0, x9")]: "madd x0, x2, x2, x0",
    [armLoop("fmul d16, d1, d2; fadd d0, d0, d16")]: "fmadd d0, d1, d2, d0",
    [armLoop("fmul d0, d0, d1; fadd d0, d0, d2")]: "fmadd d0, d0, d1, d2",
  });

  quiet(RULE, "cortex-a72", {
    "the core takes the addend later than an add would": armLoop("mul x9, x1, x2; add x0, x0, x9"),
  });

  it("says that floats round differently", () =>
    fires(RULE, ARM, "fmul s16, s1, s2; fadd s0, s0, s16; ret", { says: /rounds once.*-ffp-contract=fast/ }));

  quiet(RULE, ARM, {
    "the product is used again": "mul x9, x1, x2; add x0, x9, x3; str x9, [x4]",
    "the product is added to itself": "mul x9, x1, x2; add x0, x9, x9",
    "a factor changes in between": "mul x9, x1, x2; mov x1, x4; add x0, x9, x3",
    "the widths differ": "mul w9, w1, w2; add x0, x9, x3",
    "the addend is shifted": "mul x9, x1, x2; add x0, x9, x3, lsl #1",
    "the addend is a constant": "mul x9, x1, x2; add x0, x9, #1",
    "the addend is sp": "mul x9, x1, x2; add x0, sp, x9",
    "an integer is taken from the product": "mul x9, x1, x2; sub x0, x9, x3",
    "the add sets flags": "mul x9, x1, x2; adds x0, x9, x3",
    "a vector sum goes elsewhere": "mul v16.4s, v1.4s, v2.4s; add v0.4s, v3.4s, v16.4s",
    "a float product is added as an integer": "fmul d16, d1, d2; add d0, d0, d16",
    "the multiply would join a chain": armLoop("fmul d16, d1, d2; fadd d0, d0, d16; fabs d0, d0"),
  });
});

describe("fusable-multiply on x86-64", () => {
  rewrites(RULE, X86, "picks the FMA that overwrites the right operand", {
    "vmulps ymm3, ymm2, [rdi]; vaddps ymm0, ymm3, ymm0": "vfmadd231ps ymm0, ymm2, ymmword ptr [rdi]",
    "vmulsd xmm0, xmm0, xmm2; vsubsd xmm0, xmm0, xmm3": "vfmsub213sd xmm0, xmm2, xmm3",
    "vmulpd xmm0, xmm0, [rdi]; vsubpd xmm0, xmm3, xmm0": "vfnmadd132pd xmm0, xmm3, xmmword ptr [rdi]",
  });

  quiet(RULE, X86, {
    "the code is not VEX": "mulsd xmm0, xmm2; addsd xmm0, xmm3",
    "the sum needs a fourth register": "vmulps ymm3, ymm2, ymm4; vaddps ymm0, ymm3, ymm5",
    "the upper lanes would differ": "vmulss xmm3, xmm2, xmm4; vaddss xmm0, xmm3, xmm0",
    "a store may change a factor": "vmulps ymm3, ymm2, [rdi]; mov [rsi], eax; vaddps ymm0, ymm3, ymm0",
    "the multiply would join a chain": x86Loop("vmulps ymm3, ymm2, ymm4; vaddps ymm0, ymm0, ymm3"),
  });
});
