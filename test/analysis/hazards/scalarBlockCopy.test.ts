import { fires, staysQuiet, X86 } from "../check";

const RULE = "scalar-block-copy";
const CORE = "neoverse-n1";

describe(RULE, () => {
  const LOADS = "ldp x2, x3, [x1]; ldp x4, x5, [x1, #16]";
  const STORES = "stp x2, x3, [x0]; stp x4, x5, [x0, #16]";

  it("copies with q pairs", () =>
    fires(RULE, CORE, `${LOADS}; ${STORES}; ret`, {
      rewrite: ["ldp q24, q25, [x1]", "stp q24, q25, [x0]"],
      says: /\. Use `ldp`/,
    }));

  it("warns of overlap where a load would pass a store", () =>
    fires(
      RULE,
      CORE,
      "1: ldp x2, x3, [x1], #16; stp x2, x3, [x0], #16; ldp x2, x3, [x1], #16; stp x2, x3, [x0], #16; cmp x0, x6; b.ne 1b; ret",
      {
        rewrite: ["ldp q24, q25, [x1], #0x20", "stp q24, q25, [x0], #0x20"],
        says: /If the source and the destination do not overlap/,
      },
    ));

  it("zeroes with a vector that is free", () =>
    fires(
      RULE,
      CORE,
      "stp xzr, xzr, [x0, #32]; stp xzr, xzr, [x0]; stp xzr, xzr, [x0, #16]; str q24, [x1]; ret",
      {
        rewrite: ["movi v25.2d, #0", "stp q25, q25, [x0]", "str q25, [x0, #0x20]"],
      },
    ));

  it("uses AVX among AVX", () =>
    fires(
      RULE,
      X86,
      `vzeroupper; ${[0, 8, 16, 24].map((offset) => `mov qword ptr [rdi + ${offset}], 0`).join("; ")}; ret`,
      {
        rewrite: [
          "vpxor xmm8, xmm8, xmm8",
          "vmovups xmmword ptr [rdi], xmm8",
          "vmovups xmmword ptr [rdi + 0x10], xmm8",
        ],
      },
    ));

  for (const [core, body] of [
    [CORE, "ldp x2, x3, [x1], #16; stp x2, x3, [x0], #16; subs x4, x4, #1; b.ne 1b"],
    [CORE, "ldr x2, [x1, x3, lsl #3]; str x2, [x0, x3, lsl #3]; add x3, x3, #1; cmp x3, x4; b.ne 1b"],
    [
      CORE,
      "ldp x2, x3, [x1, #8]; ldp x4, x5, [x1, #24]; stp x2, x3, [x0, #8]; stp x4, x5, [x0, #24]; add x0, x0, #32; add x1, x1, #32; cmp x0, x6; b.ne 1b",
    ],
    [CORE, "stp xzr, xzr, [x0, #-16]!; cmp x0, x1; b.ne 1b"],
    [X86, "mov r8, [rsi + rcx*8]; mov [rdi + rcx*8], r8; inc rcx; cmp rcx, rdx; jne 1b"],
  ]) {
    it(`fires on the loop ${body}`, () => fires(RULE, core, `1: ${body}; ret`, { says: /This loop/ }));
  }

  for (const [why, body] of [
    ["16 bytes", "ldp x2, x3, [x1]; stp x2, x3, [x0]"],
    ["a value that is also used", `${LOADS}; ${STORES}; add x0, x3, #1`],
    ["a value that is changed", `${LOADS}; add x4, x4, #1; ${STORES}`],
    ["swapped words", `${LOADS}; stp x3, x2, [x0]; stp x5, x4, [x0, #16]`],
    ["a small local that is cleared once", "stp xzr, xzr, [sp]; stp xzr, xzr, [sp, #16]"],
    ["a gap", `${LOADS}; stp x2, x3, [x0]; stp x4, x5, [x0, #24]`],
    ["a store between that may alias", `${LOADS}; str x7, [x6]; ${STORES}`],
    [
      "a copy that feeds itself",
      "ldp x2, x3, [x0]; stp x2, x3, [x0, #16]; ldp x2, x3, [x0, #16]; stp x2, x3, [x0, #32]",
    ],
    ["a source that was just stored", `str x7, [x1, #8]; ${LOADS}; ${STORES}`],
    [
      "offsets that q pairs cannot encode",
      "ldp x2, x3, [x1, #8]; ldp x4, x5, [x1, #24]; stp x2, x3, [x0, #8]; stp x4, x5, [x0, #24]",
    ],
    ["values that a callee may take", `${LOADS}; ${STORES}; bl f`],
    ["a strided loop", "1: ldr x2, [x1], #16; str x2, [x0], #8; subs x4, x4, #1; b.ne 1b"],
    ["a loop that stops at a null", "1: ldr x2, [x1], #8; str x2, [x0], #8; cbnz x2, 1b"],
  ]) {
    it(`is quiet on ${why}`, () => staysQuiet(RULE, CORE, `${body}; ret`));
  }
});
