import { fires, X86 } from "../check";
import { ARM, armLoop, quiet, rewrites } from "./twins";

const RULE = "address-mode";

describe("address-mode on AArch64", () => {
  rewrites(RULE, ARM, "folds extensions, shifts and adds", {
    "lsl x9, x1, #3; ldr x0, [x0, x9]": "ldr x0, [x0, x1, lsl #3]",
    "sxtw x9, w1; ldr w0, [x0, x9, lsl #2]": "ldr w0, [x0, w1, sxtw #2]",
    "mov w9, w1; ldrb w0, [x9, x0]": "ldrb w0, [x0, w1, uxtw]",
    "sbfiz x9, x1, #4, #32; str q0, [x0, x9]": "str q0, [x0, w1, sxtw #4]",
    "sxtw x9, w1; lsl x9, x9, #1; add x9, x0, x9; strh w2, [x9]": "strh w2, [x0, w1, sxtw #1]",
    "add x9, x0, #24; ldp x2, x3, [x9, #8]": "ldp x2, x3, [x0, #0x20]",
    "sub x9, x0, #8; ldr w0, [x9]": "ldur w0, [x0, #-8]",
    "add x9, x0, x1, lsl #2; ld1w {z0.s}, p0/z, [x9]": "ld1w {z0.s}, p0/z, [x0, x1, lsl #2]",
  });

  rewrites(RULE, ARM, "steps a loop's pointer in the access", {
    [armLoop("ldr x2, [x0]; add x0, x0, #8")]: "ldr x2, [x0], #8",
    [armLoop("sub x0, x0, #16; stp x2, x3, [x0]")]: "stp x2, x3, [x0, #-0x10]!",
    [armLoop("ld1 {v0.s}[1], [x0]; add x0, x0, x2")]: "ld1 {v0.s}[1], [x0], x2",
  });

  it("warns of a register that a wide result would use", () =>
    fires(RULE, ARM, "lsl x1, x1, #3; ldr x0, [x0, x1]; ret", { says: /unless .* returns .* x1/ }));

  it("gives other advice for a global", () =>
    fires(RULE, ARM, "adrp x9, f; add x9, x9, #64; ldr x0, [x9]; ret", { says: /global/ }));

  quiet(RULE, ARM, {
    "the scale is not the size": "lsl x9, x1, #2; ldr x0, [x0, x9]",
    "the shift is of 32 bits": "lsl w9, w1, #3; ldr x0, [x0, x9]",
    "the result is used again": "lsl x9, x1, #3; ldr x0, [x0, x9]; add x0, x0, x9",
    "the result is stored too": "add x9, x0, #8; str x9, [x9]",
    "a source changes in between": "lsl x9, x1, #3; mov x1, x2; ldr x0, [x0, x9]",
    "an index would meet an offset": "add x9, x0, x1; ldr x0, [x9, #8]",
    "a pair would need an index": "add x9, x0, x1; ldp x2, x3, [x9]",
    "the offset does not fit": "sub x9, x0, #264; ldr x0, [x9]",
    "the load acquires": "add x9, x0, #8; ldar x0, [x9]",
    "the add sets flags": "adds x9, x0, #8; ldr x0, [x9]; cset x2, eq",
    "a handler may read the result": "add x19, x0, #8; ldr x0, [x19]; blr x9; mov x19, #0",
    "the add is outside the loop": `add x9, x0, #8; ${armLoop("ldr x2, [x9]")}`,
    "the pointer is read before its step": armLoop("ldr x2, [x0]; mov x3, x0; add x0, x0, #8"),
    "the pointer is the data": armLoop(
      "ldr x0, [x0]; add x0, x0, #512; str x0, [x0]; add x0, x0, #8; mov x2, x0",
    ),
    "the step does not fit": armLoop("ldr x2, [x0]; add x0, x0, #256"),
    "the step is not yet known": armLoop("ld1 {v0.4s}, [x0]; mov x2, x3; add x0, x0, x2"),
  });
});

describe("address-mode on x86-64", () => {
  rewrites(RULE, X86, "folds lea, add and shl", {
    "lea r8, [rdi + rsi*4]; mov eax, [r8 + 8]": "mov eax, dword ptr [rdi + rsi*4 + 8]",
    "shl rsi, 3; add rsi, rdi; add rax, [rsi]": "add rax, qword ptr [rdi + rsi*8]",
    "sub rdi, 16; movups [rdi], xmm0": "movups xmmword ptr [rdi - 0x10], xmm0",
  });

  quiet(RULE, X86, {
    "the scale is too large": "shl rsi, 4; mov eax, [rdi + rsi]",
    "there would be three registers": "add rdi, rsi; mov eax, [rdi + rcx]",
    "the add is of 32 bits": "add edi, 8; mov eax, [rdi]",
    "the flags are read": "add rdi, rsi; mov eax, [rdi]; setc al",
    "the register is read without being named": "lea rax, [rdi + 8]; mul qword ptr [rax]",
    "an index would split the operation": "add rdi, rsi; vaddps ymm0, ymm0, [rdi]",
  });
});
