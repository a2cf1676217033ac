// The samples here are synthetic.

import assert from "node:assert/strict";
import { X86 } from "./check";
import { assertWithin, N1, skidOf } from "./skidCheck";

describe("skid correction, after branches", () => {
  it("gives a mispredicted branch the samples on both of its targets", async () => {
    const skid = await skidOf(
      "neoverse-v1",
      `
      1: ldrb w2, [x0], #1 ;; 20
      tbz w2, #0, 2f       ;; 10
      add x3, x3, #1       ;; 300
      eor x4, x4, x3       ;; 15
      b 3f
      2: sub x3, x3, #1    ;; 280
      add x4, x4, x3       ;; 15
      3: subs x1, x1, #1   ;; 20
      b.ne 1b              ;; 10
      ret`,
    );
    assert.deepEqual(
      skid.flags.map(({ related }) => related[0].mnemonic),
      ["tbz", "tbz"],
    );
    assertWithin(skid.shareOf("tbz"), 0.65, 0.9);
  });

  it("gives branch misses to the branch on data, not to the loop's own", async () => {
    const skid = await skidOf(
      N1,
      `
      1: ldr w2, [x0], #4
      cmp w2, #128
      b.lt 2f
      add x3, x3, x2   ;; branch-misses=90
      2: subs x1, x1, #1 ;; branch-misses=110
      b.ne 1b
      ret`,
      { event: "branch-misses" },
    );
    assertWithin(skid.shareOf("b.lt"), 0.95, 1);
  });

  it("takes equal piles all through a loop for cycles of work, and a taller one for a wrong guess", async () => {
    const tooth = "add rax, rcx\n xor rdx, r8\n mov r9, r10\n add r10, r11 ;; 400\n";
    const loop = (refill) =>
      `1: ${tooth} cmp byte ptr [rdi + rsi], 7\n jbe 2f\n inc rbx\n inc r13 ;; ${refill}\n ${tooth} 2: dec r12\n dec r14 ;; ${refill}\n ${tooth} dec rsi\n jne 1b\n ret`;
    const [even, refilling] = [await skidOf(X86, loop(400)), await skidOf(X86, loop(3000))];
    assert.deepEqual([even.flags, even.blame], [[], even.sampled]);
    assertWithin(refilling.shareOf("jbe"), 0.5, 0.9);
  });

  // The shapes that an Intel Xeon gives: after a wrong guess, the first two instructions of a case both get samples.
  const SWITCH = (first, second, join) => `
      1: movzx ecx, byte ptr [rdi + rsi] ;; 150
      cmp ecx, 7                         ;; 140
      ja 3f                              ;; 80
      lea rdx, [rip + 4f]                ;; 100
      movsxd rcx, dword ptr [rdx + rcx*4] ;; 280
      add rcx, rdx                       ;; 300
      jmp rcx                            ;; 110
      ${[0, 1, 2, 3, 4, 5, 6, 7].map((n) => `1${n}: add rax, ${n + 1} ;; ${first}\n jmp 3f ;; ${second}`).join("\n")}
      3: dec rsi                         ;; ${join}
      jnz 1b
      ret
      .section .rodata
      4: .long 10b-4b, 11b-4b, 12b-4b, 13b-4b, 14b-4b, 15b-4b, 16b-4b, 17b-4b
      .text`;

  it("blames a jump table whose short cases are piles throughout", async () => {
    assertWithin((await skidOf(X86, SWITCH(150, 110, 10))).shareOf("jmp rcx"), 0.45, 1);
  });

  it("calls neither a well-predicted jump table nor its range check mispredicted", async () => {
    const skid = await skidOf(X86, SWITCH(45, 8, 280));
    assert.deepEqual(skid.mispredicted, []);
    assertWithin(skid.shareOf("jmp rcx"), 0, 0.3);
  });
});
