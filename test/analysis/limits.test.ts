import assert from "node:assert/strict";
import { limitsOf } from "../../server/analysis/limits/limits";
import { isUnoptimised } from "../../server/analysis/limits/unoptimised";
import { analysisOf, analysisOfListing, X86 } from "./check";

const [KIB, MIB] = [2 ** 10, 2 ** 20];
const CACHES = { first: 64 * KIB, second: MIB, last: 32 * MIB };
const LATCH = "subs x1, x1, #1 ;; 10\n b.ne #0 ;; 10\n ret";

/** `bytes` gives the footprints by line. With none, no registers were sampled. `cycles` are those of the loop at line 0. */
function analyzed(listing: string, bytes?: Record<number, number>, cycles?: number) {
  const analysis = analysisOfListing("neoverse-v1", listing);
  const entries = Object.entries(bytes ?? {}).map(([line, size]) => [4 * Number(line), { bytes: size }]);
  const loops = new Map(cycles ? [[0, { trips: 1000, cycles }]] : []);
  if (bytes) analysis.measured.evidence.registers = { footprints: new Map(entries), loops, caches: CACHES };
  return analysis;
}

function verdictOn(...given: Parameters<typeof analyzed>) {
  const [verdict, ...others] = limitsOf(analyzed(...given), 0.2);
  assert.equal(others.length, 0);
  return verdict;
}

/** The cause, its kind and its certainty, for the one hot region. */
function limitOf(...given: Parameters<typeof analyzed>) {
  const { limit, certainty } = verdictOn(...given);
  return [limit.cause, limit.kind ?? limit.pattern ?? limit.shape, certainty].filter(Boolean).join(" ");
}

describe("what limits an AArch64 loop, from synthetic samples", () => {
  const CHASE = `ldr x0, [x0] ;; 10\n add x2, x2, x0 ;; 900\n ${LATCH}`;

  it("tells a chase that misses from one that hits by its footprint, and does not guess without one", () => {
    assert.equal(limitOf(CHASE, { 0: 100 * MIB }), "memory chase likely");
    assert.equal(limitOf(CHASE, { 0: 16 * MIB }), "memory chase unsure");
    assert.equal(limitOf(CHASE, { 0: 16 * MIB }, 50), "memory chase likely");
    assert.equal(limitOf(CHASE, { 0: 16 * KIB }), "chain loads likely");
    assert.equal(limitOf(CHASE), "unknown unsure");
  });

  it("takes counted misses for a measurement", () => {
    assert.equal(limitOf(CHASE.replace("900", "900 cache-misses=400")), "memory chase measured");
  });

  it("keeps the rules about misses quiet on a table that fits in the cache", () => {
    const lookup = `ldr x3, [x2], #8 ;; 5\n ldr x4, [x0, x3, lsl #3] ;; 5\n add x5, x5, x4 ;; 900\n ${LATCH}`;
    for (const [rule, listing, line] of [
      ["pointer-chase", CHASE, 0],
      ["missing-load", lookup, 1],
    ]) {
      const fires = (bytes) =>
        analyzed(listing, { [line]: bytes })
          .findings(undefined)
          .some((found) => found.rule === rule);
      assert.deepEqual([fires(100 * MIB), fires(16 * KIB)], [true, false], rule);
    }
  });

  it("does not blame the stride of a loop that may leave on its first trip", () => {
    const walk = (test) => `ldr x3, [x0], #0x80 ;; 10\n ${test}\n ${LATCH}`;
    assert.equal(limitOf(walk("add x2, x2, x3 ;; 900\n nop"), { 0: 100 * MIB }), "memory strided likely");
    assert.equal(limitOf(walk("cmp x3, x2 ;; 900\n b.ne #0x14"), { 0: 100 * MIB }), "memory search likely");
  });

  it("finds that a fast stream is limited by memory only beyond the caches", () => {
    const copy = `ldr q0, [x0], #0x10 ;; 200\n add v0.4s, v0.4s, v1.4s ;; 200\n str q0, [x2], #0x10 ;; 200\n ${LATCH}`;
    assert.equal(limitOf(copy, { 0: 400 * MIB, 2: 400 * MIB }), "memory stream likely");
    assert.equal(limitOf(copy, { 0: 8 * KIB, 2: 8 * KIB }), "instructions loop likely");
  });

  it("calls an ordered sum a chain, also with SVE", () => {
    assert.equal(
      limitOf(`ldr d1, [x0], #8 ;; 10\n fadd d0, d0, d1 ;; 10\n ${LATCH.replace("10", "900")}`),
      "chain floatSum likely",
    );
    const spilled = `ldr d0, [sp, #8] ;; 10\n fadd d0, d0, d1 ;; 900\n str d0, [sp, #8] ;; 400\n ${LATCH}`;
    assert.equal(limitOf(spilled), "chain floatSum likely");
    const sve =
      "ld1d {z1.d}, p0/z, [x0, x2, lsl #3] ;; 10\n fadda d0, p0, d0, z1.d ;; 10\n incd x2 ;; 900\n whilelo p0.d, x2, x1 ;; 10\n b.ne #0\n ret";
    assert.match(limitOf(sve), /^chain /);
  });

  it("only suspects a sum that has a third of the time", () => {
    const sum = `ldr d1, [x0], #8 ;; 10\n fmul d1, d1, d2 ;; 10\n fadd d0, d0, d1 ;; 10\n subs x1, x1, #1 ;; 350\n b.ne #0 ;; 10`;
    const verdict = verdictOn(`${sum.replace("d2 ;; 10", "d2 ;; 600")}\n ret`, { 0: 8 * KIB });
    assert.deepEqual(
      [verdict.limit.kind, verdict.certainty, verdict.saving],
      ["floatSum", "unsure", undefined],
    );
  });

  it("offers a gain for a divide only where its divisor stays the same", () => {
    const savingOf = (operands) => {
      const listing = `ldr x3, [x0], #8 ;; 10\n udiv x4, ${operands} ;; 10\n add x2, x2, x4 ;; 900\n ${LATCH}`;
      const [{ limit, saving }] = limitsOf(analyzed(listing), 0.2);
      return [limit.cause, saving !== undefined];
    };
    assert.deepEqual(savingOf("x3, x5"), ["divider", true]);
    assert.deepEqual(savingOf("x5, x3"), ["divider", false]);
  });

  it("finds an atomic", () => {
    assert.equal(limitOf(`ldaddal x2, x3, [x0] ;; 10\n nop ;; 900\n ${LATCH}`), "contention atomic likely");
  });

  it("calls a loop scalar only if its array is long enough for vectors, and it reads nothing that it stored", () => {
    const bytes = `ldrb w3, [x0], #1 ;; 100\n add w3, w3, w4 ;; 100\n strb w3, [x2], #1 ;; 100\n ${LATCH}`;
    assert.equal(limitOf(bytes, { 0: 8 * KIB, 2: 8 * KIB }), "not-vectorised loop likely");
    assert.equal(limitOf(bytes, { 0: 64, 2: 64 }), "instructions loop unsure");
    const carried = analyzed(bytes, { 0: 8 * KIB, 2: 8 * KIB });
    Object.assign(carried.measured.footprintOf(carried.code.ops[0]), { readsStoreAt: 8, storeDistance: 4 });
    assert.equal(limitsOf(carried, 0.2)[0].limit.cause, "unknown");
  });

  it("tells a build with no optimisation from one that spills around a call", () => {
    const isSlow = (between) =>
      isUnoptimised(
        analyzed(
          `sub sp, sp, #0x10\n str w0, [sp, #0xc]\n ${between}\n ldr w0, [sp, #0xc]\n add sp, sp, #0x10\n ret`,
        ).code,
      );
    assert.deepEqual([isSlow("nop"), isSlow("bl #0x1000")], [true, false]);
  });

  it("tells one from a loop that only has a volatile counter", () => {
    const update = (offset) => `ldr w0, [sp, #${offset}]\n add w0, w0, #1\n str w0, [sp, #${offset}]\n`;
    const isSlow = (...offsets) =>
      isUnoptimised(analyzed(`${offsets.map(update).join("")} cmp w0, #9\n b.ne #0\n ret`).code);
    assert.deepEqual([isSlow(8, 12), isSlow(8)], [true, false]);
  });

  it("takes no spill of a vector register for a sign of one", () => {
    const isSlow = (make, register) =>
      isUnoptimised(analyzed(`${make}\n str ${register}, [sp, #8]\n ldr ${register}, [sp, #8]\n ret`).code);
    assert.deepEqual([isSlow("mul x9, x0, x0", "x9"), isSlow("fmul d16, d0, d0", "d16")], [true, false]);
  });

  it("takes no floats that are spilled around a call for a sign of one", () => {
    const update = (offset) => `ldr d0, [sp, #${offset}]\n fadd d0, d0, d0\n str d0, [sp, #${offset}]\n`;
    assert.equal(
      isUnoptimised(analyzed(`bl #0x1000\n ${update(8)} ${update(16)} b.ne #0\n ret`).code),
      false,
    );
  });

  it("tells one by a loop that makes a call, and has its counter and an argument in the frame", () => {
    const loop =
      "bl #0x1000\n ldr w9, [sp, #8]\n add w9, w9, #1\n str w9, [sp, #8]\n ldr w8, [sp, #4]\n cmp w9, w8\n b.ne #8";
    const isSlow = (first) => isUnoptimised(analyzed(`${first}\n str w0, [sp, #4]\n ${loop}\n ret`).code);
    assert.deepEqual([isSlow("nop"), isSlow("mov w0, #9")], [true, false]);
  });
});

describe("what limits a flat x86-64 loop, from synthetic samples", () => {
  const limitOfLoop = async (steps, rest = "") => {
    const loop = `1: ${[...steps, "dec rsi", "jne 1b"].map((step) => `${step} ;; 100\n`).join("")}`;
    return limitsOf(await analysisOf(X86, `${loop} ret${rest}`), 0.2)[0].limit;
  };

  it("tells a bit count from other work with the same mask", async () => {
    const kindOf = async (combine) =>
      (await limitOfLoop(["mov ecx, eax", "shr ecx, 1", "and ecx, 0x55555555", combine])).instruction;
    assert.deepEqual([await kindOf("sub eax, ecx"), await kindOf("or eax, ecx")], ["bitCount", undefined]);
  });

  it("tells rounding from a test for a whole number", async () => {
    const truncation = ["cvttss2si ecx, xmm0", "cvtsi2ss xmm1, ecx"];
    const kindOf = async (...uses) => (await limitOfLoop([...truncation, ...uses])).instruction;
    assert.equal(await kindOf("cmpnless xmm2, xmm1", "andps xmm2, xmm3", "addss xmm1, xmm2"), "rounding");
    assert.equal(await kindOf("cmpeqss xmm1, xmm0", "andps xmm1, xmm3", "addss xmm4, xmm1"), undefined);
  });

  it("calls no divisor fixed that the loop works out anew", async () => {
    const isFixed = async (...steps) =>
      (await limitOfLoop([...steps, "divsd xmm0, xmm1 ;; 3000\n nop ;; 3000\n nop"])).isDivisorFixed;
    assert.equal(await isFixed("movsd xmm1, [rsp + 8]"), true);
    assert.equal(await isFixed("movq xmm1, r9"), true);
    assert.equal(await isFixed("movapd xmm1, xmm0", "addsd xmm1, [rsp + 8]"), false);
    assert.equal(await isFixed("movsd xmm1, [rsp + 8]", "movsd [rsp + 8], xmm0"), false);
  });

  it("takes a branch out of the function for an early exit", async () => {
    const steps = ["mov eax, [rdi]", "cmp eax, r8d", "jg cold", "mov [rdx], eax", "add rdi, 4", "add rdx, 4"];
    const { cause, earlyExit } = await limitOfLoop(steps, "\n---\ncold: ud2");
    assert.deepEqual([cause, earlyExit?.index], ["not-vectorised", 2]);
  });
});

describe("what limits a loop whose cycles were measured, from synthetic samples", () => {
  const LOOKUP = `ldr x3, [x2], #8 ;; 5\n ldr x4, [x0, x3, lsl #3] ;; 5\n add x5, x5, x4 ;; 900\n ${LATCH}`;

  it("calls no load a miss in a loop that runs as fast as its estimate", () => {
    assert.equal(limitOf(LOOKUP, { 1: 100 * MIB }, 1.2), "instructions loop measured");
    assert.equal(limitOf(LOOKUP, { 1: 100 * MIB }, 30), "memory scattered likely");
  });

  it("blames the second cache only for a stall that nothing else can explain", () => {
    assert.equal(limitOf(LOOKUP, { 1: 512 * KIB }, 8), "memory scattered likely");
    assert.equal(limitOf(LOOKUP, { 1: 8 * KIB }, 8), "unknown unsure");
  });

  it("takes a chain for the limit only if the loop is about as slow as that", () => {
    const product = `mul x0, x0, x2 ;; 10\n mul x0, x0, x3 ;; 900\n ${LATCH.replace("10", "900")}`;
    assert.deepEqual(
      [limitOf(product, {}, 4.4), limitOf(product, {}, 40)],
      ["chain other measured", "unknown unsure"],
    );
  });

  it("promises a gain around that of closing the gap", () => {
    for (const cycles of [5, 10]) {
      const { saving, pace } = verdictOn(LOOKUP, { 1: 100 * MIB }, cycles);
      const gap = 1 - pace.estimatedCycles / pace.cycles;
      assert.ok(saving.low > 0 && saving.low < gap && gap < saving.high && saving.high < 1);
    }
  });

  it("counts the spills of a busy loop", () => {
    const spill = "ldr x3, [sp, #8] ;; 100\n eor x4, x3, x1 ;; 100\n str x4, [sp, #0x10] ;; 100";
    assert.deepEqual(verdictOn(`${spill}\n ${LATCH}`, {}, 1.2).limit.overhead, {
      kind: "spills",
      count: 2,
      of: 5,
    });
  });

  it("counts the fields that a busy loop loads again, only if it has a store that could change them", () => {
    const fields =
      "ldr x3, [x0] ;; 100\n ldr x4, [x0, #0x80] ;; 100\n mul x5, x3, x4 ;; 100\n eor x6, x5, x1 ;; 100";
    const overheadWith = (last) => verdictOn(`${fields}\n ${last} ;; 100\n ${LATCH}`, {}, 1.6).limit.overhead;
    assert.deepEqual(overheadWith("str x6, [x2, x6]"), { kind: "reloads", count: 2, of: 7 });
    assert.equal(overheadWith("eor x7, x6, x5"), undefined);
  });

  it("counts the bounds checks of a busy loop", async () => {
    const checked = await analysisOf(
      X86,
      `1: cmp rcx, rdx ;; 100\n jae 2f ;; 100\n xor rax, rcx ;; 100\n add rcx, 1 ;; 100\n cmp rcx, rsi ;; 100\n jne 1b ;; 100
       ret\n 2: call abort\n --- \n abort: ret`,
    );
    assert.deepEqual(limitsOf(checked, 0.2)[0].limit.overhead, { kind: "boundsChecks", count: 1, of: 6 });
  });

  it("finds a chain through the entries of a small table only in a loop that stalls", () => {
    const histogram = `ldrb w3, [x2], #1 ;; 5\n ldr w4, [x0, x3, lsl #2] ;; 5\n add w4, w4, #1 ;; 900\n str w4, [x0, x3, lsl #2] ;; 5\n ${LATCH}`;
    assert.equal(limitOf(histogram, { 1: KIB, 3: KIB }, 7), "chain table likely");
    assert.equal(limitOf(histogram, { 1: KIB, 3: KIB }, 1.6), "instructions loop measured");
  });

  it("takes no loop for mispredicted that loses less than a wrong guess costs", () => {
    const guarded = `ldr w3, [x0, x2, lsl #2] ;; 5\n cmp w3, w4 ;; 5\n b.le #0x10 ;; 5\n str w4, [x0, x2, lsl #2] ;; 300
      add x2, x2, #1 ;; 900\n cmp x2, x1 ;; 5\n b.ne #0 ;; 5\n ret`;
    const footprints = { 0: 8 * KIB, 3: 8 * KIB };
    assert.equal(limitOf(guarded, footprints, 9), "branch select likely");
    assert.equal(verdictOn(guarded, footprints, 2.6).limit.condition?.index, 2);
  });

  it("takes no branch for mispredicted whose other way never runs", () => {
    const scan = (other) =>
      `cbz w3, #0x28 ;; 400\n add x0, x0, #1 ;; 5\n ldrb w3, [x0] ;; 5\n cmp w3, #0x7f ;; 90\n b.le #0 ;; 500
      add x4, x4, #1 ;; ${other}\n add x5, x5, x4 ;; ${other}\n eor x6, x6, x5\n eor x7, x7, x5\n b #0\n ret`;
    assert.match(limitOf(scan(400)), /^branch/);
    assert.doesNotMatch(limitOf(scan(0)), /^branch/);
  });

  it("advises no vectors for a loop that leaves at once", () => {
    const search = `ldr w3, [x0], #4 ;; 100\n cmp w3, w4 ;; 100\n b.ne #0x14 ;; 100\n ${LATCH}`;
    const causeAt = (trips) => {
      const analysis = analyzed(search, { 0: 8 * KIB });
      analysis.measured.evidence.registers.loops.set(0, { trips });
      return limitsOf(analysis, 0.2)[0].limit.cause;
    };
    assert.deepEqual([500, 1.2].map(causeAt), ["not-vectorised", "unknown"]);
  });

  it("does not call the start of a comparison a stream", () => {
    const compare = `ldr q0, [x0], #0x10 ;; 10\n fmov x3, d0 ;; 900\n cbz x3, #0 ;; 10\n ret`;
    const patternAt = (trips) => {
      const analysis = analyzed(compare, { 0: 400 * MIB });
      analysis.measured.evidence.registers.loops.set(0, { trips });
      return limitsOf(analysis, 0.2)[0].limit.pattern;
    };
    assert.deepEqual([1000, 2].map(patternAt), ["stream", "scattered"]);
  });
});

describe("what limits code that has no estimate, from synthetic samples", () => {
  const straight = (count, lineAt) =>
    [...Array.from({ length: count }, (_, line) => lineAt(line)), "ret"].join("\n");

  it("finds that long code with even heat only has too much to do", () => {
    const rounds = (slow) =>
      straight(80, (line) => `eor x${line % 9}, x10, x11 ;; ${line === 40 ? slow : 10}`);
    assert.equal(limitOf(rounds(10)), "instructions even likely");
    assert.equal(limitOf(rounds(500)), "unknown unsure");
    assert.equal(
      limitOf(straight(40, (line) => `fmul d${line % 9}, d10, d11 ;; 20`)),
      "instructions floats likely",
    );
  });

  it("is unsure of even heat on loads that may miss, and silent where they are known to", () => {
    const loads = straight(30, (line) => `ldr x${line % 9}, [x${10 + (line % 9)}, #${line * 128}] ;; 30`);
    const all = (bytes) => Object.fromEntries(Array.from({ length: 30 }, (_, line) => [line, bytes]));
    assert.deepEqual(
      [limitOf(loads, all(KIB)), limitOf(loads), limitOf(loads, all(8 * MIB))],
      ["instructions even likely", "instructions even unsure", "unknown unsure"],
    );
  });

  it("blames many branches where the time gathers at their targets", () => {
    const forks = (atTarget) =>
      straight(6, (fork) => {
        const arm = [atTarget, 10, 10, 10, 10].map((samples) => `eor x5, x6, x7 ;; ${samples}`).join("\n");
        return `tbz x0, #${fork}, #${4 * (12 * fork + 7)} ;; 10\n ${arm}\n b #${48 * (fork + 1)} ;; 10\n ${arm}`;
      });
    assert.match(limitOf(forks(150)), /^branch /);
    assert.match(limitOf(forks(10)), /^instructions even/);
  });

  it("suspects a lookup in nested tables that hit, but not two loads that are independent", () => {
    const lookup = (index) =>
      `ldrh w3, [x0, x1, lsl #1] ;; 10\n add x4, x3, x2 ;; 400\n ldr x5, [x6, ${index}, lsl #3] ;; 10\n add x0, x5, x7 ;; 400\n ret`;
    const near = { 0: KIB, 2: KIB };
    assert.equal(limitOf(lookup("x4"), near), "chain lookup unsure");
    assert.doesNotMatch(limitOf(lookup("x2"), near), /lookup/);
    assert.doesNotMatch(limitOf(lookup("x4")), /lookup/);
  });

  it("finds a wide copy from the stack, and does not take a copy from far memory for one", () => {
    const copy = (base) => `nop ;; 5\n ldr q0, [${base}] ;; 5\n str q0, [x1] ;; 900\n ret ;; 5`;
    assert.equal(limitOf(copy("x0"), { 1: 128 }), "chain copy likely");
    assert.equal(limitOf(copy("x0"), { 1: 8 * MIB }), "unknown unsure");
  });

  it("suspects a load that takes far longer than the instructions around it, unless it is seen to hit", () => {
    const work = straight(30, () => "eor x5, x6, x7 ;; 8").replace(/ret.*$/, "");
    const fetch = (pile) => `bl #0x800\n ldr x0, [x0] ;; 5\n add x1, x1, x0 ;; ${pile}\n ${work} ret`;
    assert.equal(limitOf(fetch(900)), "memory scattered unsure");
    assert.equal(limitOf(fetch(900), { 1: 16 * KIB }), "unknown unsure");
    assert.doesNotMatch(limitOf(fetch(170)), /memory/);
  });

  it("finds a load that needs two narrow stores, with a branch between them", async () => {
    const pushing = (
      second,
    ) => `mov byte ptr [rsp + 1], 0 ;; 5\n ${second} ;; 5\n cmp [rbp], rsi ;; 40\n je 1f
      movzx eax, word ptr [rsp] ;; 5\n add rsi, 2 ;; 700\n mov [rsi], ax ;; 5\n 1: ret ;; 60`;
    const kindOf = async (second) => limitsOf(await analysisOf(X86, pushing(second)), 0.2)[0].limit.kind;
    assert.equal(await kindOf("mov [rsp], cl"), "forwarding");
    assert.notEqual(await kindOf("mov [rsp], cx"), "forwarding");
  });

  it("tells a branch that goes each way at random from a miss of the load that it tests", async () => {
    const partition = (
      here,
      there,
    ) => `1: mov r8d, [r15 + r12 * 4] ;; 20\n cmp byte ptr [rbp + r8], r9b ;; 5\n je 2f
      inc esi ;; ${here}\n inc r12 ;; 10\n jmp 3f\n 2: mov [r14], r8d ;; ${there}\n add r12, 2 ;; 10
      3: cmp r12, r11 ;; 10\n jl 1b\n ret`;
    const causeOf = async (...piles) =>
      limitsOf(await analysisOf(X86, partition(...piles)), 0.2)[0].limit.cause;
    assert.equal(await causeOf(400, 500), "branch");
    assert.notEqual(await causeOf(900, 10), "branch");
  });

  it("finds vectors that are taken apart", () => {
    const lanes = straight(12, (lane) => `fcvtzs w${lane}, s1 ;; 30\n zip1 v2.4s, v3.4s, v4.4s ;; 30`);
    assert.equal(limitOf(lanes), "not-vectorised lanes likely");
  });

  it("finds a vector loop that branches around the store of each lane", () => {
    const lane = (index) =>
      `umov w9, v1.s[${index}] ;; 40\n tbz w9, #0, #${4 * (3 * index + 5)} ;; 40\n str s0, [x0, #${4 * index}] ;; 40`;
    const lanes = [0, 1, 2, 3].map(lane).join("\n");
    const loop = `ldr q0, [x0, #0x10]! ;; 40\n fcmgt v1.4s, v0.4s, v2.4s ;; 40\n ${lanes}\n ${LATCH}`;
    assert.equal(limitOf(loop, { 0: 16 * KIB }), "not-vectorised loop likely");
  });

  it("finds a cursor that goes through memory in a loop with many paths", () => {
    const reading = (
      place,
    ) => `ldr x2, [x0, #0x10] ;; 20\n ldrb w3, [x2] ;; 20\n add x2, x2, #1 ;; 600\n str x2, [x0, #${place}] ;; 20
      cbz w3, #0x1c ;; 20\n bl #0x800 ;; 20\n nop ;; 100\n ${LATCH}`;
    assert.equal(limitOf(reading("0x10"), { 1: 8 * KIB }), "chain cursor likely");
    assert.notEqual(limitOf(reading("0x20"), { 1: 8 * KIB }), "chain cursor likely");
  });

  it("advises no vectors for products of 128 bits", () => {
    const sum = (product) =>
      `ldr x3, [x0], #8 ;; 200\n ${product} x3, x3, x4 ;; 200\n add x5, x5, x3 ;; 200\n ${LATCH}`;
    assert.match(limitOf(sum("mul"), { 0: 16 * KIB }), /^not-vectorised/);
    assert.doesNotMatch(limitOf(sum("umulh"), { 0: 16 * KIB }), /^not-vectorised/);
  });

  it("names an inline copy", async () => {
    const analysis = await analysisOf(X86, "mov ecx, 33 ;; 5\n rep stosq ;; 900\n ret ;; 5");
    assert.deepEqual(limitsOf(analysis, 0.2)[0].limit, {
      cause: "library",
      family: "copy",
      routine: "rep stosq",
    });
  });

  it("sees through a chain that only the scalar code has", async () => {
    const count = await analysisOf(
      X86,
      `1: movzx edx, word ptr [rdi + rcx * 2] ;; 10\n cmp dx, si ;; 10\n setl al ;; 10\n or eax, r8d ;; 300\n movzx eax, al ;; 300
       add r9d, eax ;; 300\n add rcx, 1 ;; 10\n cmp rcx, r10 ;; 10\n jne 1b ;; 10\n ret`,
    );
    assert.equal(limitsOf(count, 0.2)[0].limit.cause, "not-vectorised");
  });
});
