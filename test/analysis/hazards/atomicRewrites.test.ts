import assert from "node:assert/strict";
import { requires } from "../../support/tools";
import { X86 } from "../check";
import { checkRewrites, RUNNERS } from "./execute";

const CORE = "neoverse-n1";

describe("the rewrites of exclusive-atomic, when they are run", () => {
  requires(...RUNNERS);
  const RULE = "exclusive-atomic";

  const loop = (load: string, middle: string, store: string) =>
    `1: ${load}, [x0]; ${middle}; ${store}, [x0]; cbnz w5, 1b; 2: mov x0, x3; ret`;

  it("keeps the ordering, the size and the result", async () => {
    const cases = {
      ldadd: loop("ldxr x3", "add x3, x2, x3", "stxr w5, x3"),
      ldadda: loop("ldaxr x3", "sub x4, x3, x2", "stxr w5, x4"),
      ldaddl: loop("ldxr w3", "sub w3, w3, #0x123000", "stlxr w5, w3"),
      ldsetalb: loop("ldaxrb w3", "orr w4, w3, w2", "stlxrb w5, w4"),
      ldeorh: loop("ldxrh w3", "eor w3, w3, #0xff0", "stxrh w5, w3"),
      ldclr: loop("ldxr x3", "and x3, x3, #0xffff0000ffff0000", "stxr w5, x3"),
      ldclra: loop("ldaxr w3", "and w4, w2, w3", "stxr w5, w4"),
      ldclrl: loop("ldxr w3", "bic w4, w3, w2", "stlxr w5, w4"),
      swpa: loop("ldaxr x3", "", "stxr w5, x2"),
      casal: loop("ldaxr x3", "cmp x3, x2; b.ne 2f", "stlxr w5, x1").replace("1:", "mov x1, #7; 1:"),
      casab: loop("ldaxrb w3", "cbnz w3, 2f", "stxrb w5, w2"),
    };
    const rewrites = await checkRewrites(RULE, CORE, Object.values(cases));
    const atomics = rewrites.map(([code]) => code?.find((line) => line.includes("["))?.split(" ")[0]);
    assert.deepEqual(atomics, Object.keys(cases));
  });
});

describe("the rewrites of barrier-for-release, when they are run", () => {
  requires(...RUNNERS);
  const RULE = "barrier-for-release";

  it("builds every address that stlr cannot encode", async () => {
    const stores = [
      "str x2, [x0, #8]",
      "strh w2, [x0, #4098]",
      "stur w2, [x0, #-4]",
      "str w2, [x0, w9, sxtw #2]",
      "str x2, [x0], #8",
      "strb w2, [x0, #-3]!",
    ];
    const bodies = stores.map(
      (store) => `mov w9, #-3; mov x10, #5; dmb ish; ${store}; sub x0, x0, x1; add x0, x0, x10; ret`,
    );
    assert.ok((await checkRewrites(RULE, CORE, bodies)).every((rewrites) => rewrites.length === 1));
  });

  it("turns a store and mfence into xchg", async () => {
    const bodies = [
      "mov [rdi], rdx; mfence; mov rax, rdx",
      "mov dword ptr [rdi + 4], -2; mfence; mov eax, 0",
      "mov [rdi], dl; mfence; mov edx, 0; mov eax, 0",
    ];
    assert.deepEqual(
      await checkRewrites(
        RULE,
        X86,
        bodies.map((body) => `${body}; ret`),
      ),
      [
        [["mov r11, rdx", "xchg qword ptr [rdi], r11"]],
        [["mov r11d, 0xfffffffe", "xchg dword ptr [rdi + 4], r11d"]],
        [["xchg byte ptr [rdi], dl"]],
      ],
    );
  });
});
