// The rules that rest on a recording. The samples here are synthetic.

import assert from "node:assert/strict";
import { analysisOf, fires, staysQuiet, X86 } from "./check";

const N1 = "neoverse-n1";
const counted = (body) => `1: ${body}\n subs x1, x1, #1\n b.ne 1b\n ret`;

describe("pointer-chase", () => {
  const RULE = "pointer-chase";

  it("fires on a list walk, and not on an array walk", async () => {
    await fires(RULE, N1, counted("ldr x0, [x0, #8]"), { at: "ldr x0, [x0, #8]", says: /its own result/ });
    await fires(RULE, X86, "1: mov rdi, [rdi]\n test rdi, rdi\n jnz 1b\n ret");
    await staysQuiet(RULE, N1, counted("ldr x2, [x0], #8\n ldr x3, [x2]"));
  });

  it("fires on a chain of indexes, and not on one that stays in a small table", async () => {
    await fires(RULE, N1, counted("ldr w2, [x0, x2, lsl #2]"));
    await staysQuiet(RULE, N1, counted("ldr w2, [x0, x2, lsl #2]\n and x2, x2, #255"));
  });

  it("points at the load that takes the time, and links the one that makes the chain", async () => {
    const loop = counted("ldr x2, [x0, #8]\n add x3, x3, x2 ;; 500 cache-misses=200\n ldr x0, [x0]");
    const { related } = await fires(RULE, N1, loop, {
      at: "ldr x2, [x0, #8]",
      says: /of the function's cache-misses/,
    });
    assert.deepEqual(
      related.map(({ text }) => text),
      ["ldr x0, [x0]"],
    );
    await staysQuiet("missing-load", N1, loop);
  });

  it("fires on an outer loop that takes the time", async () => {
    await fires(
      RULE,
      X86,
      "1: mov rdi, [rdi]\n mov ecx, 4 ;; 900\n 2: dec ecx ;; 9\n jnz 2b\n dec rsi\n jnz 1b\n ret",
    );
  });

  it("stays quiet where the loop's time goes elsewhere", async () => {
    await staysQuiet(
      RULE,
      X86,
      "1: mov rdi, [rdi]\n inc rbx ;; 20\n div rcx\n test rdi, rdi ;; 500\n jnz 1b\n ret",
    );
  });
});

describe("missing-load", () => {
  const RULE = "missing-load";
  const walk = (stride, samples = "") =>
    counted(`ldr x2, [x0]\n add x3, x3, x2 ${samples}\n add x0, x0, #${stride}`);

  it("gives a prefetch for a stride that misses", async () => {
    await fires(RULE, N1, walk(512, ";; 500 cache-misses=300"), {
      at: "ldr x2, [x0]",
      rewrite: ["prfm pldl1keep, [x0, #16384]", "ldr x2, [x0]"],
      says: /misses the cache.*512 bytes.*32 iterations ahead/,
    });
    await fires(RULE, X86, "1: add rax, [rdi + rcx * 8]\n add rcx, 64 ;; 500\n cmp rcx, rsi\n jne 1b\n ret", {
      rewrite: ["prefetcht0 [rdi + rcx*8 + 16384]", "add rax, qword ptr [rdi + rcx*8]"],
      says: /probably misses.*no miss events/,
    });
  });

  it("offers no prefetch that cannot be encoded, and huge pages for a stride of a page", async () => {
    const { rewrite } = await fires(RULE, N1, walk(4096, ";; 500"), {
      says: /second pointer.*Pad each row.*huge pages/,
    });
    assert.equal(rewrite, undefined);
  });

  it("keeps the stride of an inner loop only if the way into it costs next to nothing", async () => {
    const rows = (samples) =>
      counted(
        `ldr x2, [x0], #8\n ${`mov x5, x6 ;; ${samples}\n`.repeat(4)} 2: ldr x3, [x2], #128\n subs x5, x5, #1 ;; 900 cache-misses=300\n b.ne 2b`,
      );
    await fires(RULE, N1, rows(1), { says: /moves by 128 bytes/ });
    await fires(RULE, N1, rows(3), { says: /comes from `ldr x2/ });
  });

  it("believes the miss events over the pattern", async () => {
    await staysQuiet(RULE, N1, `ldr x9, [x8]\n nop ;; cache-misses=300\n ${walk(512, ";; 500")}`);
    await fires(RULE, N1, walk(8, ";; 500 cache-misses=300"), { says: /already prefetches/ });
    await staysQuiet(RULE, N1, walk(8, ";; 500"));
  });

  it("infers no miss where the load only shares its loop's time", async () => {
    await staysQuiet(
      RULE,
      X86,
      "1: mov ecx, [rdi]\n add rax, [r8 + rcx * 4] ;; 500\n add rdi, 4 ;; 490\n dec rsi\n jnz 1b\n ret",
    );
  });

  it("names the load that an indirect address comes from", async () => {
    const loop = counted("ldr w4, [x5], #4\n nop\n nop\n ldr x2, [x0, x4, lsl #3]\n add x3, x3, x2 ;; 500");
    await fires(RULE, N1, loop, {
      at: "ldr x2, [x0, x4, lsl #3]",
      says: /comes from `ldr w4.*__builtin_prefetch/,
    });
  });

  it("with no recording, fires only on a wasteful stride with no prefetch", async () => {
    await fires(RULE, N1, walk(1024), { says: /if the data is larger than the cache/ });
    await staysQuiet(RULE, N1, walk(8));
    await staysQuiet(RULE, N1, walk(1024).replace("1: ", "1: prfm pldl1keep, [x0, #8192]\n"));
    await staysQuiet(
      RULE,
      N1,
      counted("ldp q0, q1, [x0]\n ldp q2, q3, [x0, #64]\n ldp q4, q5, [x0, #128]\n add x0, x0, #256"),
    );
  });
});

describe("unpredictable-branch", () => {
  const RULE = "unpredictable-branch";
  const skipping = (arm, onArm, onJoin) =>
    counted(
      `ldr w2, [x0], #4 ;; 40\n cmp w2, #128 ;; 30\n b.lt 2f ;; 30\n ${arm} ;; ${onArm}\n 2: add x4, x4, #1 ;; ${onJoin}`,
    );

  it("fires on measured mispredictions, with csel for a short arm", async () => {
    await fires(RULE, N1, skipping("add x3, x3, x2", "40 branch-misses=90", "40 branch-misses=80"), {
      says: /is often mispredicted.*branch-misses.*`csel`/,
    });
    await staysQuiet(RULE, N1, skipping("add x3, x3, x2", 40, 40));
  });

  it("infers them from piles on both targets, unless branch misses say otherwise", async () => {
    const loop = skipping("add x3, x3, x2", 300, 300);
    await fires(RULE, N1, loop, { says: /probably.*no branch misses to confirm/ });
    await staysQuiet(
      RULE,
      N1,
      `cbz x9, 1f\n nop ;; branch-misses=200\n ${"nop\n".repeat(9)} b 1f\n ${loop}`.replace("b 1f", "ret"),
    );
  });

  it("stays quiet where the misses are too rare to cost anything, however many samples they have", async () => {
    const loop = skipping("add x3, x3, x2", "40 branch-misses=90", "40 branch-misses=80");
    const analysis = await analysisOf(N1, loop, { cyclesPeriod: 100_000_000 });
    assert.deepEqual(
      analysis.findings(undefined).filter(({ rule }) => rule === RULE),
      [],
    );
  });

  it("does not advise a select where the arm stores", async () => {
    await fires(RULE, N1, skipping("str w2, [x5], #4", "40 branch-misses=90", 40), {
      says: /Store every time/,
    });
  });

  it("advises ccmp for two tests that share a target", async () => {
    const loop = counted(
      "ldr w2, [x0], #4 ;; 40\n cmp w2, #5\n b.lt 2f ;; 50\n cmp w2, #9 ;; 50 branch-misses=90\n b.gt 2f\n bl f\n 2: nop",
    );
    await fires(RULE, N1, loop, { says: /`ccmp`/ });
  });

  it("advises cmov on x86", async () => {
    const loop =
      "1: cmp [rdi], ecx\n jl 2f\n inc rax\n xor rdx, rax ;; 300\n 2: add rdi, 4\n dec rsi ;; 280\n jnz 1b\n ret";
    await fires(RULE, X86, loop, { says: /`cmov`/ });
  });

  it("does not suspect a counted loop's own branch", async () => {
    await staysQuiet(RULE, N1, counted("add x3, x3, x2 ;; 400\n eor x2, x2, x3 ;; 10"));
  });
});

describe("findings", () => {
  const twoLoops = (first, second) =>
    `${counted(`ldr x0, [x0]\n nop ;; ${first}`).replace("ret", "")}\n ${counted(`ldr x2, [x2]\n nop ;; ${second}`)}`;
  const chases = async (assembly, disabled = []) =>
    (await analysisOf(N1, assembly))
      .findings(undefined, disabled)
      .filter(({ rule }) => rule === "pointer-chase")
      .map(({ at }) => at.text);

  it("are ranked by the measured cost that they touch", async () => {
    assert.deepEqual(await chases(twoLoops(100, 900)), ["ldr x2, [x2]", "ldr x0, [x0]"]);
    assert.deepEqual(await chases(twoLoops(900, 100)), ["ldr x0, [x0]", "ldr x2, [x2]"]);
  });

  it("leave cold code alone", async () => {
    assert.deepEqual(await chases(twoLoops(4, 900)), ["ldr x2, [x2]"]);
  });

  it("can be turned off", async () => {
    assert.deepEqual(await chases(twoLoops(100, 900), ["pointer-chase"]), []);
  });
});
