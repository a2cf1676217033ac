import assert from "node:assert/strict";
import { conclusionsOf } from "../../server/analysis/conclusions";
import { messageLines } from "../../server/report/findings/words";
import { analysisOf, findingsOf, fires, X86 } from "./check";

const N1 = "neoverse-n1";
const SUM = "1: addsd xmm0, [rdi]; add rdi, 8; dec rsi; jnz 1b; ret";

async function conclude(core: string, assembly: string) {
  const analysis = await analysisOf(core, assembly);
  return conclusionsOf(analysis, analysis.measured?.evidence.mainEvent);
}

describe("a finding", () => {
  it("is plain data, from which the same words are made after a trip through JSON", async () => {
    const { findings } = await conclude(
      N1,
      "mov x3, #-7\n 1: ldr x0, [x0]\n udiv x1, x0, x3 ;; 500\n cbnz x1, 1b\n ret",
    );
    assert.deepEqual(findings.map(({ rule }) => rule).sort(), ["pointer-chase", "skid"]);
    assert.deepEqual(JSON.parse(JSON.stringify(findings)).map(messageLines), findings.map(messageLines));
  });

  it("has typed facts, and a gain in cycles where the estimate gives one", async () => {
    const { facts, gain, confidence } = await fires("loop-carried-chain", X86, SUM);
    assert.deepEqual([facts.recurrence.name, facts.recurrence.isFloat, confidence], ["sum", true, "medium"]);
    assert.deepEqual(gain, { cycles: { now: 3, fixed: 1 } });
  });

  it("has a gain in instructions for a fold, and none where the rule cannot tell", async () => {
    const fold = await fires("address-mode", N1, "lsl x9, x1, #3; add x9, x0, x9; ldr x0, [x9]; ret");
    const chase = await fires("pointer-chase", N1, "1: ldr x0, [x0]; cbnz x0, 1b; ret");
    assert.deepEqual([fold.gain, chase.gain], [{ instructions: 2 }, undefined]);
  });

  it("names the rules that it supersedes, and those stay quiet", async () => {
    const { findings, loops } = await conclude(
      X86,
      "1: mov [rdi], al; mov rax, [rdi]; imul rax, rax; dec rsi; jnz 1b; ret",
    );
    assert.deepEqual(
      findings.map(({ rule }) => rule),
      ["store-forwarding"],
    );
    assert.ok(findings[0].supersedes.includes("loop-carried-chain"));
    assert.deepEqual([loops[0].estimate.bound, loops[0].causes], ["latency", ["store-forwarding"]]);
  });

  for (const [language, lastLine] of [
    ["c", /^In source: .*-ffast-math/],
    ["rust", /^In source: .*rustc never/],
    ["go", /^In source: .*Go's compiler never/],
    ["assembly", /^In assembly: /],
  ] as const) {
    it(`is worded for ${language}`, async () => {
      const [finding] = await findingsOf("loop-carried-chain", X86, SUM, { language });
      assert.match(messageLines(finding).at(-1), lastLine);
    });
  }
});

describe("a loop's diagnosis", () => {
  const loop = (samples: string) =>
    `nop ;; 100\n 1: fadd d0, d0, d1 ;; 100 ${samples}\n subs x1, x1, #1 ;; 100 ${samples}\n b.ne 1b ;; 100 ${samples}\n ret`;

  it("has its share, and no trips where instructions were not sampled", async () => {
    const [{ share, trips, measuredCycles, causes }] = (await conclude(N1, loop(""))).loops;
    assert.deepEqual([share, trips, measuredCycles, causes], [0.75, undefined, undefined, []]);
  });

  it("has its measured cycles where they were", async () => {
    const [{ measuredCycles, estimate, causes }] = (await conclude(N1, loop("instructions=50"))).loops;
    assert.deepEqual([measuredCycles, estimate.cycles, causes], [6, 2, ["measured-stall"]]);
  });

  it("names what the estimate leaves out", async () => {
    const causesOf = async (assembly: string) => (await conclude(N1, assembly)).loops[0].causes;
    assert.deepEqual(await causesOf(loop("cache-misses=20")), ["counted-misses"]);
    assert.deepEqual(await causesOf("1: blr x19; cbnz x0, 1b; ret"), ["variable-work"]);
    assert.deepEqual(await causesOf("1: ldr x0, [x0]\n cbnz x0, 1b ;; 500\n ret"), ["irregular-loads"]);
  });
});
