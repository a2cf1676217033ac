import assert from "node:assert/strict";
import fc from "fast-check";
import { planOf } from "../../../server/isa/rewrite/division/plan";
import { runs } from "../../support/random";
import { fires, staysQuiet, X86 } from "../check";

const RULE = "constant-division";
const CORE = "neoverse-n1";

describe("multipliers for division", () => {
  function check(bits: number, isSigned: boolean, divisor: bigint, dividends: bigint[]) {
    const { multiplier, shift } = planOf({ bits, isSigned, divisor });
    if (multiplier === undefined) return assert.equal(1n << BigInt(shift), divisor);
    assert.ok(multiplier < 1n << BigInt(isSigned ? bits : bits + 1));
    for (const n of dividends) {
      const quotient = ((n * multiplier) >> BigInt(bits + shift)) + (n < 0n ? 1n : 0n);
      if (quotient !== n / divisor) assert.fail(`${n} / ${divisor} gave ${quotient}`);
    }
  }

  it("are right for every byte by every byte", () => {
    const bytes = Array.from({ length: 256 }, (_, value) => BigInt(value));
    for (const divisor of bytes.slice(1)) check(8, false, divisor, bytes);
    for (const divisor of bytes.slice(1, 129))
      check(
        8,
        true,
        divisor,
        bytes.map((n) => n - 128n),
      );
  });

  it("are right round the largest multiples, where the error is greatest", () => {
    const seed = fc.noBias(fc.bigInt(1n, 2n ** 64n - 1n));
    const property = fc.property(
      fc.constantFrom(32, 64),
      fc.boolean(),
      seed,
      fc.nat(63),
      (bits, isSigned, random, shorten) => {
        const limit = 1n << BigInt(isSigned ? bits - 1 : bits);
        const divisor = (random % limit) >> BigInt(shorten % bits) || 3n;
        const multiple = (limit / divisor) * divisor;
        const sizes = [0n, divisor - 1n, divisor, multiple - 1n, multiple, limit - 1n, limit, random % limit];
        check(bits, isSigned, divisor, [
          ...sizes.filter((n) => n < limit),
          ...(isSigned ? sizes.map((n) => -n) : []),
        ]);
      },
    );
    fc.assert(property, runs(3000));
  });
});

describe(RULE, () => {
  it("gives the multiply for a constant set before the loop", () =>
    fires(RULE, CORE, "mov w3, #10; 1: ldr w1, [x0]; udiv w2, w1, w3; str w2, [x0], #4; cbnz w2, 1b; ret", {
      rewrite: ["mov w2, #0xcccd", "movk w2, #0xcccc, lsl #16", "umull x2, w1, w2", "lsr x2, x2, #35"],
    }));

  it("gives the mask for a modulo by a power of two", () =>
    fires(RULE, CORE, "mov x3, #64; udiv x2, x0, x3; msub x0, x2, x3, x0; ret", {
      rewrite: ["and x0, x0, #0x3f"],
      says: /remainder/,
    }));

  it("keeps a quotient that is also used", () =>
    fires(RULE, CORE, "mov x3, #64; udiv x2, x0, x3; msub x0, x2, x3, x0; add x0, x0, x2; ret", {
      rewrite: ["lsr x2, x0, #6"],
    }));

  it("sees the modulo of unoptimised code", () =>
    fires(RULE, CORE, "mov w10, #7; sdiv w9, w8, w10; mul w9, w9, w10; subs w0, w8, w9; ret", {
      says: /remainder by the constant 7,/,
    }));

  it("reads a literal pool", () =>
    fires(RULE, CORE, "ldr w1, =1000003; udiv w0, w0, w1; ret", { says: /constant 1000003,/ }));

  const LOCAL =
    "push rbp; mov rbp, rsp; mov dword ptr [rbp - 4], 10; mov eax, edi; cdq; idiv dword ptr [rbp - 4]; pop rbp";

  it("follows a constant through the stack", async () => {
    await fires(RULE, X86, `${LOCAL}; ret`, { says: /constant 10,/ });
    await fires(RULE, X86, "push -3; pop rcx; cdq; idiv ecx; ret", { says: /constant -3,/ });
    await fires(RULE, CORE, "mov w8, #9; str w8, [sp, #4]; bl f; ldr w9, [sp, #4]; udiv w0, w0, w9; ret", {
      says: /constant 9,/,
    });
  });

  for (const [why, core, body] of [
    ["a local that changes", X86, LOCAL.replace("mov eax, edi", "inc byte ptr [rbp - 3]")],
    ["a local that a callee can reach", X86, LOCAL.replace("mov eax, edi", "lea rdi, [rbp - 4]; call f")],
    [
      "a local that is not always set",
      X86,
      LOCAL.replace("mov dword", "jz 1f; mov dword").replace("cdq", "1: cdq"),
    ],
    ["an argument", CORE, "udiv w0, w0, w1"],
    ["one of two constants", CORE, "mov w1, #3; cbz w2, 1f; mov w1, #5; 1: udiv w0, w0, w1"],
    ["a divisor that the loop changes", CORE, "mov w1, #3; 1: udiv w0, w0, w1; add w1, w1, #1; cbnz w0, 1b"],
    ["a constant dividend", CORE, "mov w2, #100; udiv w0, w2, w1"],
    ["zero", CORE, "mov w1, #0; udiv w0, w0, w1"],
    ["a 128-bit dividend", X86, "mov ecx, 10; mov rdx, rsi; div rcx"],
    ["a divisor in memory", X86, "xor edx, edx; div dword ptr [rdi]"],
  ]) {
    it(`is quiet on ${why}`, () => staysQuiet(RULE, core, `${body}; ret`));
  }
});
