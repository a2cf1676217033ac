import { X86 } from "../check";
import { ARM, armLoop, quiet, rewrites } from "./twins";

const RULE = "immediate-operand";

describe("immediate-operand on AArch64", () => {
  rewrites(RULE, ARM, "encodes integers", {
    [armLoop("mov x9, #1; add x0, x9, x0")]: "add x0, x0, #1",
    "mov w9, #-4096; add w0, w0, w9": "sub w0, w0, #0x1000",
    "mov x9, #0; add x0, x2, x9": "mov x0, x2",
    "mov w9, #-1; cmp w0, w9; cset w0, hs": "cmn w0, #1",
    "mov x9, #31; ccmp x0, x9, #4, ne": "ccmp x0, #0x1f, #4, ne",
    "mov w9, #0x55555555; tst w9, w0": "tst w0, #0x55555555",
    "mov w9, #15; bic w0, w0, w9": "and w0, w0, #0xfffffff0",
    "mov w9, #35; lsr w0, w0, w9": "lsr w0, w0, #3",
    "mov w9, #1; csel w0, w9, w0, lt": "csinc w0, w0, wzr, ge",
  });

  rewrites(RULE, ARM, "compares with zero, and stores it", {
    "movi v16.2d, #0; cmeq v0.16b, v0.16b, v16.16b": "cmeq v0.16b, v0.16b, #0",
    "movi v16.4s, #0; fcmgt v0.4s, v16.4s, v0.4s": "fcmlt v0.4s, v0.4s, #0.0",
    "fmov d16, xzr; fcmpe d0, d16": "fcmpe d0, #0.0",
    "mov x9, #0; stp x2, x9, [x0], #16": "stp x2, xzr, [x0], #0x10",
    "movi d16, #0; str s16, [x0]": "str wzr, [x0]",
  });

  quiet(RULE, ARM, {
    "the constant is made outside the loop": `mov x9, #1; ${armLoop("add x0, x0, x9")}`,
    "the register is used again": "mov x9, #1; add x0, x0, x9; mul x0, x0, x9",
    "the register is both operands": "mov x9, #1; add x0, x9, x9",
    "another path brings another value": "cbz x0, 1f; mov x9, #1; 1: add x0, x0, x9",
    "an add cannot encode it": "mov x9, #4097; add x0, x0, x9",
    "it is no bitmask": "mov w9, #5; and w0, w0, w9",
    "it is a bitmask of 32 bits only": "mov w9, #0x55555555; and x0, x0, x9",
    "it is subtracted from": "mov x9, #1; sub x0, x9, x0",
    "nothing would be left of the instruction": "mov x9, #0; sub x0, x0, x9",
    "it is an address": "adr x9, f; cmp x0, x9",
    "the vector is not zero": "movi v16.4s, #1; cmeq v0.4s, v0.4s, v16.4s",
    "the compare has no form with zero": "movi v16.4s, #0; cmhi v0.4s, v0.4s, v16.4s",
    "a store is of another constant": "mov x9, #1; str x9, [x0]",
  });
});

describe("immediate-operand on x86-64", () => {
  rewrites(RULE, X86, "encodes integers", {
    "mov ecx, 100; add rax, rcx": "add rax, 0x64",
    "mov ecx, -2; imul eax, ecx": "imul eax, eax, -2",
    "mov ecx, 35; shl eax, cl": "shl eax, 3",
    "xor ecx, ecx; mov [rdi], rcx": "mov qword ptr [rdi], 0",
  });

  quiet(RULE, X86, {
    "it would be sign-extended": "mov ecx, 0xffffffff; and rax, rcx",
    "the flags of the xor are read": "xor ecx, ecx; mov [rdi], rcx; sete al",
    "the other operand is an immediate": "xor ecx, ecx; test cl, 1",
    "a 16-bit immediate would stall": "mov ecx, 1000; mov [rdi], cx",
    "the compare would no longer fuse": "mov ecx, 5; cmp [rdi], ecx",
    "the register is in the address too": "mov ecx, 8; mov [rdi + rcx], ecx",
  });
});
