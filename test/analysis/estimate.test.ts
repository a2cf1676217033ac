import assert from "node:assert/strict";
import { analysisOf, analysisOfListing, X86 } from "./check";

const [N1, V2, A55] = ["neoverse-n1", "neoverse-v2", "cortex-a55"];

/** `body` has its instructions between semicolons. */
async function estimateOf(core: string, body: string) {
  const ending = /^(neoverse|cortex)/.test(core) ? "subs x9, x9, #1; b.ne 1b" : "dec r15; jnz 1b";
  const analysis = await analysisOf(core, `1: ${body}; ${ending}; ret`);
  return analysis.diagnoses()[0].estimate;
}

describe("loop estimates", () => {
  const chains: [what: string, core: string, body: string, cycles: number, chain: string][] = [
    [
      "four dependent adds",
      A55,
      "add x0, x0, x1; add x0, x0, x2; add x0, x0, x3; add x0, x0, x4",
      4,
      "add add add add",
    ],
    ["a chain through the flags", N1, "cmp x0, x1; csel x0, x0, x1, lt", 2, "cmp csel"],
    ["a chain over two trips", N1, "fdiv d2, d0, d3; fmov d0, d1; fmov d1, d2", 9.5, "fdiv fmov fmov"],
    ["a chain through memory", N1, "ldr x1, [x0]; add x1, x1, x2; str x1, [x0]", 6, "ldr add str"],
    [
      "a store loaded two trips on",
      N1,
      "ldr x1, [x0]; add x1, x1, x2; str x1, [x0, #16]; add x0, x0, #8",
      3,
      "ldr add str",
    ],
    ["an addend taken late", V2, "fmadd d0, d1, d2, d0", 2, "fmadd"],
    ["a factor, which is not", V2, "fmadd d0, d0, d2, d1", 4, "fmadd"],
    ["a pointer chase", N1, "ldr x0, [x0]", 4, "ldr"],
    [
      "an operand that does not wait for the load beside it",
      X86,
      "addsd xmm0, [rdi]; add rdi, 8",
      3,
      "addsd",
    ],
    ["an address that does", X86, "add rax, [rax]", 5, "add"],
    ["an update in memory", X86, "add [rdi], rsi", 6, "add"],
  ];
  for (const [what, core, body, cycles, chain] of chains) {
    it(`are bound by ${what}`, async () => {
      const estimate = await estimateOf(core, body);
      const found = estimate.chain.ops.map(({ mnemonic }) => mnemonic).join(" ");
      assert.deepEqual([estimate.bound, estimate.cycles, found], ["latency", cycles, chain]);
    });
  }

  const parts: [what: string, core: string, body: string, cycles: number, busiest: RegExp][] = [
    [
      "four accumulators",
      A55,
      "add x0, x0, x1; add x5, x5, x2; add x6, x6, x3; add x7, x7, x4",
      3,
      /2 instructions/,
    ],
    ["loads", N1, "ldr x1, [x0]; ldr x2, [x0, #8]; ldr x3, [x0, #16]; ldr x4, [x0, #24]", 2, /the 2 load/],
    [
      "an update in place, whose base is ready early",
      N1,
      "ldr d0, [x0]; fsqrt d0, d0; str d0, [x0], #8",
      7,
      /V0/,
    ],
    [
      "SVE, which has half of a V1's pipes",
      "neoverse-v1",
      ".rept 6; fadd z0.s, z8.s, z8.s; .endr",
      3,
      /2 SVE/,
    ],
    ["an update in memory that the core renames", "znver3", "add [rdi], rsi", 1, /branch/],
  ];
  for (const [what, core, body, cycles, busiest] of parts) {
    it(`are bound by throughput with ${what}`, async () => {
      const estimate = await estimateOf(core, body);
      assert.deepEqual([estimate.bound, estimate.cycles], ["throughput", cycles]);
      assert.match(estimate.busiest.name, busiest);
    });
  }

  it("count the waits of an in-order core only", async () => {
    const body = "ldr d0, [x0], #8; fmul d0, d0, d1; str d0, [x1], #8";
    assert.deepEqual(
      (await estimateOf(A55, body)).stalls.map(({ op }) => op.mnemonic),
      ["fmul", "str"],
    );
    assert.equal((await estimateOf(A55, body)).cycles, 8);
    assert.ok((await estimateOf(N1, body)).cycles < 2);
  });

  it("end a chain at a call that may change its register", async () => {
    assert.equal((await estimateOf(N1, "fdiv d0, d0, d8; blr x19")).chain.cycles, 0);
    assert.equal((await estimateOf(N1, "fdiv d9, d9, d8; blr x19")).chain.cycles, 15);
  });

  it("are not made for x87 code", async () => {
    assert.equal(await estimateOf(X86, "fld qword ptr [rdi]; fstp qword ptr [rsi]"), undefined);
  });

  it("find the chain in a body of 15,000 instructions", () => {
    const body = "ldr x1, [x0]\n add x1, x1, x2\n str x1, [x0]\n".repeat(5000);
    const [{ estimate }] = analysisOfListing(N1, `${body} subs x9, x9, #1\n b.ne #0`).diagnoses();
    assert.deepEqual([estimate.cycles, estimate.chain.ops.length], [30_000, 15_000]);
  });
});
