import assert from "node:assert/strict";
import { findingsOf, fires, staysQuiet, X86 } from "../check";

const CORE = "neoverse-n1";

describe("exclusive-atomic", () => {
  const RULE = "exclusive-atomic";
  const loop = (load: string, middle: string, store: string) =>
    `1: ${load}, [x0]; ${middle}; ${store}, [x0]; cbnz w5, 1b; 2: mov x0, x3; ret`;
  const ADD = loop("ldaxr w3", "add w4, w3, #1", "stlxr w5, w4");

  it("names the LSE instruction and the flag", () =>
    fires(RULE, CORE, ADD, {
      at: "ldaxr w3, [x0]",
      rewrite: ["mov w5, #1", "ldaddal w5, w3, [x0]"],
      says: /-march=armv8\.1-a/,
    }));

  it("is quiet on a core without LSE", () => staysQuiet(RULE, "cortex-a72", ADD));

  it("is quiet on the fallback of outline atomics", () =>
    staysQuiet(RULE, CORE, `adrp x16, .; ldrb w16, [x16]; cbz w16, 1f; ldaddal w2, w0, [x0]; ret; ${ADD}`));

  it("fires after an unrelated LSE atomic", () =>
    fires(RULE, CORE, `ldadd w2, w6, [x1]; cbz w6, 2f; ${ADD}`));

  it("fires before an unrelated LSE atomic", () =>
    fires(RULE, CORE, ADD.replace("2:", "ldadd w2, w6, [x1];")));

  it("is quiet on a lock that sleeps in wfe", () =>
    staysQuiet(
      RULE,
      CORE,
      "sevl; 1: wfe; 2: ldaxr w3, [x0]; cbnz w3, 1b; stxr w5, w2, [x0]; cbnz w5, 2b; ret",
    ));

  it("is quiet on a load-exclusive alone", () => staysQuiet(RULE, CORE, "ldaxr w0, [x0]; clrex; ret"));

  for (const [why, body, says] of [
    ["a maximum", loop("ldxr w3", "cmp w3, w2; csel w4, w3, w2, gt", "stxr w5, w4"), /Use `ldsmax`/],
    ["a minimum", loop("ldxr w3", "cmp w3, w2; csel w4, w2, w3, hi", "stxr w5, w4"), /Use `ldumin`/],
    ["a nand", loop("ldxr w3", "and w4, w3, w2; mvn w4, w4", "stxr w5, w4"), /loop on `cas`/],
    ["a reversed subtraction", loop("ldxr w3", "sub w4, w2, w3", "stxr w5, w4"), /loop on `cas`/],
    ["a pair", loop("ldaxp x3, x4", "cmp x3, x2; b.ne 2f", "stxp w5, x6, x7"), /`caspa`/],
    [
      "a weak compare",
      "ldaxr w3, [x0]; cmp w3, w1; b.ne 1f; stxr w5, w2, [x0]; 1: cset w0, eq; ret",
      /Use `casa`/,
    ],
    ["a status that is read", ADD.replace("x0, x3", "x0, x5"), /Use `ldaddal`/],
  ] as const) {
    it(`advises, with no rewrite, on ${why}`, async () =>
      assert.equal((await fires(RULE, CORE, body, { says })).rewrite, undefined));
  }
});

describe("redundant-barrier", () => {
  const RULE = "redundant-barrier";
  /** Where the barriers that can go are, among the instructions. */
  const redundant = async (core: string, body: string) =>
    (await findingsOf(RULE, core, `${body}; ret`)).map(({ at }) => at.index).sort();

  for (const [core, body, expected] of [
    [CORE, "dmb ish; add x0, x0, #1; dmb ish", [2]],
    [CORE, "dmb ish; ldr x0, [x0]; dmb ish", []],
    [CORE, "dmb ish; bl f; dmb ish", []],
    [CORE, "dmb ish; dc cvau, x0; dmb ish", []],
    [CORE, "dmb ish; dmb ish; dmb ish", [1, 2]],
    [CORE, "dmb ishld; dmb ish", [0]],
    [CORE, "dmb ish; dmb ishst", [1]],
    [CORE, "dmb ishld; dmb ishst", []],
    [CORE, "dmb ish; dmb sy", [0]],
    [CORE, "dmb ish; dmb oshst", []],
    [CORE, "dmb sy; dsb ish", []],
    [CORE, "dmb ish; dsb ish", [0]],
    [CORE, "dmb ish; cbz x0, 1f; dmb ish; 1: nop", [2]],
    [CORE, "cbz x0, 1f; dmb ish; 1: dmb ish", [1]],
    [CORE, "dmb ishst; cbz x0, 1f; dmb ish; 1: nop", []],
    [CORE, "dmb ish; cbz x0, 1f; str x0, [x1]; 1: dmb ish", []],
    [CORE, "1: ldr x0, [x1]; dmb ish; cbz x0, 1b", []],
    [X86, "mfence; inc eax; mfence", [2]],
    [X86, "mfence; inc dword ptr [rdi]; mfence", []],
    [X86, "sfence; mfence", [0]],
    [X86, "mfence; lfence", []],
    [X86, "mfence; rdtsc; mfence", []],
    [X86, "lock or qword ptr [rsp], 0; lock or qword ptr [rsp], 0", [1]],
    [X86, "lock or qword ptr [rsp], 0; sfence", []],
  ] as const) {
    it(`finds ${expected.length} in ${body}`, async () =>
      assert.deepEqual(await redundant(core, body), expected));
  }
});

describe("barrier-for-release", () => {
  const RULE = "barrier-for-release";

  it("offers stlr, and says what it no longer orders", () =>
    fires(RULE, CORE, "str x2, [x1]; dmb ish; str w3, [x0]; ret", {
      at: "dmb ish",
      rewrite: ["stlr w3, [x0]"],
      says: /If no later access/,
    }));

  it("needs no condition where a barrier follows", () =>
    fires(RULE, CORE, "dmb ish; strb wzr, [x0]; dmb ish; ret", { says: /Drop the barrier/ }));

  it("looks past the stack accesses of unoptimised code", () =>
    fires(RULE, CORE, "dmb ish; ldr x0, [sp, #8]; str w1, [x0]; str w1, [sp]; ret"));

  it("knows that an x86 store is a release already", () =>
    fires(RULE, X86, "mfence; mov [rdi], esi; ret", { says: /needs no fence/ }));

  for (const [why, core, body] of [
    ["a barrier for two stores", CORE, "dmb ish; str x1, [x0]; str x1, [x2]"],
    ["a load in between", CORE, "dmb ish; ldr x1, [x2]; str x1, [x0]"],
    ["an acquire", CORE, "ldr x1, [x2]; dmb ish; str x1, [x0]; ldr x0, [x3]"],
    ["a fence between a store and a later load", CORE, "str x1, [x2]; dmb ish; str x1, [x0]; ldr x0, [x3]"],
    ["a load barrier", CORE, "dmb ishld; str x1, [x0]"],
    ["a barrier for devices", CORE, "dmb oshst; str x1, [x0]"],
    ["dsb", CORE, "dsb ish; str x1, [x0]"],
    ["a pair", CORE, "dmb ish; stp x1, x2, [x0]"],
    ["a float", CORE, "dmb ish; str d0, [x0]"],
    ["an unaligned store", CORE, "dmb ish; stur x1, [x0, #3]"],
    ["a spill", CORE, "dmb ish; str x1, [sp, #8]"],
    [
      "the end of a __sync builtin",
      CORE,
      "1: ldxr w3, [x0]; stlxr w4, w1, [x0]; cbnz w4, 1b; dmb ish; str w3, [x2]",
    ],
    ["a fence between loads", X86, "mov eax, [rdi]; mfence; mov eax, [rsi]"],
    ["non-temporal stores", X86, "movnti [rsi], eax; mov [rdi], eax; mfence"],
  ]) {
    it(`is quiet on ${why}`, () => staysQuiet(RULE, core, `${body}; ret`));
  }
});
