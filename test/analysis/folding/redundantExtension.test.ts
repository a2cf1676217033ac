import { X86 } from "../check";
import { ARM, quiet, rewrites } from "./twins";

const RULE = "redundant-extension";

describe("redundant-extension on AArch64", () => {
  rewrites(RULE, ARM, "deletes an extension that changes nothing", {
    "ldrb w0, [x1]; and w0, w0, #0xff": "",
    "ldarh w0, [x1]; cbz w0, 1f; sxtw x0, w0; 1:": "",
    "ldrsb w0, [x1]; sxth w0, w0": "",
    "ldr w0, [x1]; mov w0, w0": "",
  });

  rewrites(RULE, ARM, "picks the load that gives the result at once", {
    "ldr w9, [x1, x2, lsl #2]; sxtw x0, w9": "ldrsw x0, [x1, x2, lsl #2]",
    "ldrh w9, [x1], #2; uxth w0, w9": "ldrh w0, [x1], #2",
    "ldursb w0, [x1, #-1]; sxtw x0, w0": "ldursb x0, [x1, #-1]",
    "ldrsb x0, [x1]; and w0, w0, #0xff": "ldrb w0, [x1]",
  });

  quiet(RULE, ARM, {
    "the load is wider": "ldrh w0, [x1]; and w0, w0, #0xff",
    "the mask cuts off part of the sign": "ldrsb w0, [x1]; and w0, w0, #0xffff",
    "the value changes in between": "ldrb w0, [x1]; add w0, w0, #1; and w0, w0, #0xff",
    "another path brings another value": "cbz x1, 1f; ldrb w0, [x1]; 1: and w0, w0, #0xff",
    "the plain value is needed too": "ldr w9, [x1]; sxtw x0, w9; str x9, [x2]",
    "the result's register is still in use": "ldr w9, [x1]; str x0, [x2]; sxtw x0, w9",
    "the result would be the stepped pointer": "ldr w9, [x0], #4; sxtw x0, w9",
    "no signed load acquires": "ldar w0, [x1]; sxtw x0, w0",
  });
});

describe("redundant-extension on x86-64", () => {
  rewrites(RULE, X86, "deletes the extension, or moves it into the load", {
    "movzx eax, byte ptr [rdi]; movzx eax, al": "",
    "movzx eax, word ptr [rdi]; and eax, 0xffff": "",
    "mov eax, [rdi]; cdqe": "movsxd rax, dword ptr [rdi]",
    "movzx ecx, byte ptr [rdi]; movsx eax, cl": "movsx eax, byte ptr [rdi]",
  });

  quiet(RULE, X86, {
    "it takes the high byte": "movzx eax, byte ptr [rdi]; movzx eax, ah",
    "the load keeps the rest of its register": "mov al, [rdi]; movzx eax, al",
    "the flags of the mask are read": "movzx eax, byte ptr [rdi]; and eax, 0xff; sete cl",
    "it is only a copy": "mov ecx, [rdi]; mov eax, ecx",
  });
});
