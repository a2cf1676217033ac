// The samples here are synthetic. The first five cases have the shape of public recordings from Arm cores.

import assert from "node:assert/strict";
import { X86 } from "./check";
import { assertWithin, N1, skidOf } from "./skidCheck";

describe("skid correction", () => {
  it("blames a strided load for the samples on its consumer", async () => {
    const skid = await skidOf(
      "neoverse-n2",
      `
      1: ldr d1, [x0]   ;; 2
      fadd d0, d0, d1   ;; 235
      add x0, x0, x2    ;; 1
      subs x1, x1, #1
      b.ne 1b
      ret`,
    );
    assert.deepEqual(skid.links, [["fadd d0, d0, d1", "ldr d1, [x0]"]]);
    assert.equal(skid.flags[0].confidence, "high");
    assert.match(skid.flags[0].evidence, /235 samples fell here.*just before it, is a load that strides/);
    assertWithin(skid.shareOf("ldr"), 0.9, 1);
  });

  it("blames a load before a loop for the loop's first pile only if that is its largest", async () => {
    const loop = (first, last) => `
      mov r10, [rdx]
      1: add rax, rcx ;; ${first}
      xor rcx, rax    ;; 65
      dec rsi         ;; ${last}
      jnz 1b
      ret`;
    const flat = await skidOf(X86, loop(135, 417));
    assert.deepEqual(flat.links, []);
    assertWithin(flat.shareOf("mov"), 0, 0.01);
    assertWithin((await skidOf(X86, loop(900, 50))).shareOf("mov"), 0.4, 1);
  });

  it("leaves a load at the head of a loop most of its own samples", async () => {
    const skid = await skidOf(
      "neoverse-n2",
      `
      1: ld1w {z1.s}, p0/z, [x0, x2, lsl #2] ;; 360
      add z0.s, p0/m, z0.s, z1.s             ;; 2
      incw x2
      whilelo p0.s, x2, x1
      b.mi 1b
      ret`,
    );
    assert.deepEqual(skid.links, []);
    assertWithin(skid.shareOf("ld1w"), 0.7, 1);
  });

  it("splits the blame between two loads that are equally likely, and says so", async () => {
    const skid = await skidOf(
      N1,
      `
      1: ldr x3, [x0, x5] ;; 91
      add x5, x5, x6
      ldr x4, [x1, x5]    ;; 4151
      cmp x4, x3
      b.ne 1b
      ret`,
    );
    assertWithin(skid.shareOf("ldr x3"), 0.3, 0.7);
    assertWithin(skid.shareOf("ldr x4"), 0.3, 0.7);
    assert.notEqual(skid.flags[0].confidence, "high");
    assert.match(skid.flags[0].summary, /`ldr x3, \[x0, x5\]`.* or this instruction.*the blame is split/);
  });

  it("gives a miss event only to what can miss", async () => {
    const skid = await skidOf(
      "cortex-a76",
      `
      1: ldr x2, [x0]
      udiv x3, x3, x4
      subs x1, x1, #1 ;; cache-misses=400
      add x0, x0, #1024
      b.ne 1b
      ret`,
      { event: "cache-misses" },
    );
    assert.deepEqual(skid.links, [["subs x1, x1, #1", "ldr x2, [x0]"]]);
    assert.match(skid.flags[0].evidence, /cannot raise this event/);
    assertWithin(skid.shareOf("ldr"), 0.99, 1);
  });

  it("takes the samples off an adrp, which cannot stall, in a loop of contended accesses", async () => {
    const skid = await skidOf(
      N1,
      `
      1: ldr x2, [x0] ;; 60
      add x2, x2, #1  ;; 110
      str x2, [x0]    ;; 50
      ldr x3, [x1]    ;; 70
      adrp x4, f      ;; 520
      add x3, x3, #1  ;; 80
      str x3, [x1]    ;; 60
      subs x5, x5, #1 ;; 30
      b.ne 1b         ;; 20
      ret`,
    );
    assert.equal(skid.flags[0].related[0].text, "ldr x3, [x1]");
    assertWithin(skid.shareOf("adrp"), 0, 0.1);
  });

  for (const core of [N1, "neoverse-v2", "cortex-a55"]) {
    it(`follows back edges, joins and returns on ${core}`, async () => {
      const overBackEdge = await skidOf(
        core,
        `
        1: add x2, x2, #1 ;; 500
        sub x1, x1, #1    ;; 3
        ldr x0, [x0]
        cbnz x0, 1b
        ret`,
      );
      assert.deepEqual(overBackEdge.links, [["add x2, x2, #1", "ldr x0, [x0]"]]);
      const atJoin = await skidOf(
        core,
        `
        1: tst x1, #63
        b.eq 2f
        udiv x2, x3, x4 ;; 4
        b 3f
        2: add x2, x2, #1
        3: add x5, x5, x2 ;; 500
        subs x1, x1, #1
        b.ne 1b
        ret`,
      );
      assert.deepEqual(atJoin.links, [["add x5, x5, x2", "udiv x2, x3, x4"]]);
      const afterReturn = await skidOf(
        core,
        `
        1: ldr x0, [x19], #128
        blr x20
        add x21, x21, #1 ;; 500
        subs x22, x22, #1
        b.ne 1b
        ret`,
      );
      assert.deepEqual(afterReturn.links, [["add x21, x21, #1", "blr x20"]]);
    });
  }

  it("looks past a stack reload to the load that can miss", async () => {
    const skid = await skidOf(
      N1,
      `
      1: ldr x0, [x0]
      ldr x2, [sp, #8]
      add x3, x3, x2 ;; 500
      cbnz x0, 1b
      ret`,
    );
    assert.deepEqual(skid.links, [["add x3, x3, x2", "ldr x0, [x0]"]]);
  });

  it("on an in-order core, blames the load whose result the sampled instruction waits for", async () => {
    const loop = `
      1: ldr x2, [x0], #128
      ${"add x4, x4, #1\n".repeat(9)}
      add x3, x3, x2 ;; 500
      subs x1, x1, #1
      b.ne 1b
      ret`;
    assert.deepEqual((await skidOf("cortex-a53", loop)).links, [["add x3, x3, x2", "ldr x2, [x0], #0x80"]]);
    assert.deepEqual((await skidOf(N1, loop)).links, []);
  });

  it("lets the cache misses decide between two loads", async () => {
    const loop = (first, second) => `
      1: ldr x2, [x0], #128 ;; cache-misses=${first}
      ldr x3, [x6], #128
      add x4, x4, #1        ;; 500 cache-misses=${second}
      ${"add x5, x5, #1\n".repeat(6)}
      subs x1, x1, #1
      b.ne 1b
      ret`;
    assertWithin((await skidOf(N1, loop(300, 0))).shareOf("ldr x2"), 0.8, 1);
    assertWithin((await skidOf(N1, loop(0, 300))).shareOf("ldr x3"), 0.6, 1);
  });

  it("flags an adrp with half of a short loop's samples, though the blame is spread", async () => {
    const skid = await skidOf(
      N1,
      "1: adrp x4, f ;; 520\n ldr x2, [x0] ;; 120\n str x2, [x1] ;; 120\n ldr x3, [x5] ;; 120\n cbnz x3, 1b ;; 120\n ret",
    );
    assert.deepEqual(
      skid.links.map(([at, first]) => [at.split(" ")[0], first]),
      [["adrp", "ldr x3, [x5]"]],
    );
  });

  it("blames a miss in an outer loop for the samples at the head of the inner one", async () => {
    const skid = await skidOf(
      X86,
      `
      1: mov ecx, 4
      mov rdi, [rdi]               ;; 1
      2: add rax, [r8 + rcx * 8]   ;; 900
      dec ecx
      jnz 2b                       ;; 2
      dec rsi
      jnz 1b
      ret`,
    );
    assert.deepEqual(skid.links, [["add rax, qword ptr [r8 + rcx*8]", "mov rdi, qword ptr [rdi]"]]);
  });

  it("flags nothing in a loop whose time is shared by a cached stream and its neighbour", async () => {
    const skid = await skidOf(
      X86,
      "1: mov eax, [rdi]\n cmp eax, ecx ;; 785\n setg dl ;; 791\n add rdi, 4\n dec rsi\n jnz 1b\n ret",
    );
    assert.deepEqual(skid.links, []);
  });

  it("lets a string instruction keep its samples", async () => {
    const skid = await skidOf(
      X86,
      `
      1: mov rsi, [rsi]
      mov ecx, 4096
      rep movsb ;; 900
      dec rdx   ;; 10
      jnz 1b
      ret`,
    );
    assert.deepEqual(skid.links, []);
    assertWithin(skid.shareOf("rep"), 0.95, 1);
  });

  it("keeps the samples on a function's entry there, and points to the caller", async () => {
    const skid = await skidOf(N1, "add x0, x0, #1 ;; 400\n ldr x0, [x0] ;; 2\n ret");
    assert.deepEqual([skid.links, skid.blame], [[], skid.sampled]);
    assert.match(skid.explanation, /100% fell on the first instruction: .*the call that led here/);
  });

  const CHASE = (count) =>
    `1: ldr x0, [x0]\n add x2, x2, #1 ;; ${count}\n sub x3, x3, #1\n cbnz x0, 1b\n ret`;

  it("leaves precise samples alone", async () => {
    const skid = await skidOf(N1, CHASE(500), { exact: true });
    assert.deepEqual([skid.status, skid.links, skid.blame], ["precise", [], skid.sampled]);
  });

  it("says when there is not enough evidence", async () => {
    const skid = await skidOf(N1, CHASE(19));
    assert.deepEqual([skid.status, skid.links, skid.blame], ["not-enough-evidence", [], skid.sampled]);
    assert.match(skid.explanation, /Not enough evidence.*19 samples/);
    assert.equal((await skidOf(N1, CHASE(20))).flags.length, 1);
  });

  it("flags nothing that involves an unknown instruction", async () => {
    const skid = await skidOf(
      N1,
      "1: .inst 0x00010000\n add x2, x2, #1 ;; 500\n subs x1, x1, #1\n b.ne 1b\n ret",
    );
    assert.deepEqual(skid.links, []);
  });
});
