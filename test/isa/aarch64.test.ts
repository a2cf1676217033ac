// What LLVM cannot tell us about an AArch64 instruction, from the Arm Architecture Reference Manual.

import assert from "node:assert/strict";
import { effectsOf } from "../../server/isa/aarch64/effects";

function effects(text: string) {
  const [mnemonic, ...rest] = text.split(" ");
  return effectsOf({ mnemonic, operands: rest.join(" ") });
}

function check(field: string, cases: Record<string, unknown>) {
  for (const [text, expected] of Object.entries(cases))
    assert.deepEqual(effects(text)[field], expected, text);
}

const load = (fields) => ({ loads: true, stores: false, scale: 1, offset: 0, ...fields });
const store = (fields) => ({ ...load(fields), loads: false, stores: true });
const atomic = (fields) => ({ ...load(fields), stores: true, isOrdered: true });
const sum = (factors, offset = 0) => ({
  terms: Object.entries(factors).map(([register, factor]) => ({ register, factor })),
  offset,
});

describe("AArch64 effects", () => {
  it("knows nothing of a mnemonic that is not in the tables, or of SME", () => {
    for (const text of [".inst 0x12345678", "hint #0x3e", "smstart", "mov z27.d, p5/m, za1v.d[w13, 1]"])
      assert.equal(effects(text), undefined, text);
  });

  it("tells a destination that is kept in part from one that is a source", () => {
    check("merges", {
      "movk x0, #1, lsl #16": ["x0"],
      "bfi w0, w1, #3, #4": ["x0"],
      "mov v0.s[1], w2": ["v0"],
      "mov v0.s[1], v0.s[0]": [],
      "ld2 {v0.s, v1.s}[1], [x0]": ["v0", "v1"],
      "xtn2 v0.16b, v1.8h": ["v0"],
      "xtn v0.8b, v1.8h": [],
      "fabs z0.s, p0/m, z1.s": ["v0"],
      "fadd z0.s, p0/m, z0.s, z1.s": [],
      "fmla z0.s, p0/m, z1.s, z2.s": [],
      "movprfx z0.s, p0/z, z1.s": [],
      "mla v0.4s, v1.4s, v2.4s": [],
    });
  });

  it("puts the main result first", () => {
    check("writes", {
      "ldp x0, x1, [sp], #0x10": ["x0", "x1", "sp"],
      "subs x0, x1, #1": ["x0", "nzcv"],
      "ldaddal w1, w2, [x0]": ["x2"],
      "whilelo p0.s, x1, x2": ["p0", "nzcv"],
    });
  });

  it("gives each access its formula and its size", () => {
    check("accesses", {
      "ldrb w0, [x1, #3]": [load({ bytes: 1, base: "x1", offset: 3 })],
      "ldrsh x0, [x1, w2, sxtw #1]": [load({ bytes: 2, base: "x1", index: "x2", scale: 2 })],
      "ldpsw x0, x1, [x2]": [load({ bytes: 8, base: "x2" })],
      "ldr q0, #0x1230": [load({ bytes: 16, offset: 0x1230 })],
      "stp x29, x30, [sp, #-0x20]!": [store({ bytes: 16, base: "sp", offset: -32, step: -32 })],
      "str wzr, [x0], #4": [store({ bytes: 4, base: "x0", step: 4 })],
      "ld1 {v0.4s, v1.4s, v2.4s}, [x0], x3": [load({ bytes: 48, base: "x0", step: "x3" })],
      "ld2r {v0.8h, v1.8h}, [x0]": [load({ bytes: 4, base: "x0" })],
      "st3 {v0.s, v1.s, v2.s}[2], [x0]": [store({ bytes: 12, base: "x0" })],
      "ldar w0, [x1]": [load({ bytes: 4, base: "x1", isOrdered: true })],
      "stlxp w0, x1, x2, [x3]": [store({ bytes: 16, base: "x3", isOrdered: true })],
      "swpalh w0, w1, [x2]": [atomic({ bytes: 2, base: "x2" })],
      "caspal x0, x1, x2, x3, [x4]": [atomic({ bytes: 16, base: "x4" })],
      "ld1w {z0.s}, p0/z, [x0, x1, lsl #2]": [load({ base: "x0", index: "x1", scale: 4 })],
      "str z0, [sp, #2, mul vl]": [store({ base: "sp", offset: 2, isInexact: true })],
      "prfm pldl1keep, [x0, #0x40]": [{ ...load({ base: "x0", offset: 64 }), loads: false }],
      "dc zva, x3": [store({ base: "x3", isInexact: true })],
      "adr z0.d, [z1.d, z2.d, lsl #3]": [],
    });
  });

  it("gives the constant that fills a register", () => {
    check("constant", {
      "mov w0, #-1": 0xffffffffn,
      "mov x0, #-2": 0xfffffffffffffffen,
      "movz x0, #0, lsl #16": 0n,
      "movn w0, #1, lsl #16": 0xfffeffffn,
      "mov x0, xzr": 0n,
      "orr w0, wzr, #0xff": 0xffn,
      "adrp x0, #0x1a000": 0x1a000n,
      "movk x0, #1": undefined,
      "movi v0.4s, #1": undefined,
      "orr w0, w1, #0xff": undefined,
    });
  });

  it("gives the sum that a register becomes", () => {
    check("sum", {
      "mov x29, sp": sum({ sp: 1 }),
      "sub sp, sp, #1, lsl #12": sum({ sp: 1 }, -4096),
      "add x0, x1, w2, sxtw #2": sum({ x1: 1, x2: 4 }),
      "add x0, x1, x1, lsl #1": sum({ x1: 3 }),
      "subs w0, w1, w2": sum({ x1: 1, x2: -1 }),
      "neg x0, x1, lsl #3": sum({ x1: -8 }),
      "lsl x0, x1, #4": sum({ x1: 16 }),
      "sbfiz x0, x1, #2, #0x20": sum({ x1: 4 }),
      "ubfiz x0, x1, #2, #8": undefined,
      "add x0, x1, x2, lsr #1": undefined,
      "lsl x0, x1, x2": undefined,
      "mov x0, v1.d[0]": undefined,
      "movk x0, #1": undefined,
    });
  });

  it("names the work by the registers too", () => {
    check("operation", {
      "add x0, x1, x2": "integer",
      "add v0.4s, v1.4s, v2.4s": "vectorInteger",
      "mul z0.s, z1.s, z2.s": "vectorMultiply",
      "and p0.b, p1/z, p2.b, p3.b": "predicate",
      "fmov d0, d1": "move",
      "fmov d0, x1": "transfer",
      "dup v0.4s, v1.s[1]": "shuffle",
      "mov z0.s, s1": "shuffle",
      "ld1w {z0.s}, p0/z, [x0, z1.s, uxtw #2]": "gather",
      "st1d {z0.d}, p0, [z1.d]": "scatter",
      "mrs x0, tpidr_el0": "move",
      "mrs x0, cntvct_el0": "system",
    });
  });

  it("measures the data, not the address or a lane that is picked", () => {
    check("bits", { "ldrb w0, [x1]": 32, "ld1 {v0.s}[1], [x0], x2": 32, "fmul v0.2s, v1.2s, v2.s[3]": 64 });
    check("laneBits", {
      "fdiv s0, s1, s2": 32,
      "fcvtzs x0, d1": 64,
      "add z0.h, z1.h, z2.h": 16,
      "add x0, x1, x2": undefined,
    });
  });
});
