import assert from "node:assert/strict";
import fc from "fast-check";
import { runs } from "../../support/random";
import { requires } from "../../support/tools";
import { fires, staysQuiet, X86 } from "../check";
import { checkRewrites, RUNNERS } from "./execute";

const RULE = "scalar-block-copy";
const CORE = "neoverse-n1";

describe(RULE, () => {
  const LOADS = "ldp x2, x3, [x1]; ldp x4, x5, [x1, #16]";
  const STORES = "stp x2, x3, [x0]; stp x4, x5, [x0, #16]";

  it("copies with q pairs", () =>
    fires(RULE, CORE, `${LOADS}; ${STORES}; ret`, {
      rewrite: ["ldp q24, q25, [x1]", "stp q24, q25, [x0]"],
      says: /\. Use `ldp`/,
    }));

  it("warns of overlap where a load would pass a store", () =>
    fires(
      RULE,
      CORE,
      "1: ldp x2, x3, [x1], #16; stp x2, x3, [x0], #16; ldp x2, x3, [x1], #16; stp x2, x3, [x0], #16; cmp x0, x6; b.ne 1b; ret",
      {
        rewrite: ["ldp q24, q25, [x1], #0x20", "stp q24, q25, [x0], #0x20"],
        says: /If the source and the destination do not overlap/,
      },
    ));

  it("zeroes with a vector that is free", () =>
    fires(
      RULE,
      CORE,
      "stp xzr, xzr, [x0, #32]; stp xzr, xzr, [x0]; stp xzr, xzr, [x0, #16]; str q24, [x1]; ret",
      {
        rewrite: ["movi v25.2d, #0", "stp q25, q25, [x0]", "str q25, [x0, #0x20]"],
      },
    ));

  it("uses AVX among AVX", () =>
    fires(
      RULE,
      X86,
      `vzeroupper; ${[0, 8, 16, 24].map((offset) => `mov qword ptr [rdi + ${offset}], 0`).join("; ")}; ret`,
      {
        rewrite: [
          "vpxor xmm8, xmm8, xmm8",
          "vmovups xmmword ptr [rdi], xmm8",
          "vmovups xmmword ptr [rdi + 0x10], xmm8",
        ],
      },
    ));

  for (const [core, body] of [
    [CORE, "ldp x2, x3, [x1], #16; stp x2, x3, [x0], #16; subs x4, x4, #1; b.ne 1b"],
    [CORE, "ldr x2, [x1, x3, lsl #3]; str x2, [x0, x3, lsl #3]; add x3, x3, #1; cmp x3, x4; b.ne 1b"],
    [
      CORE,
      "ldp x2, x3, [x1, #8]; ldp x4, x5, [x1, #24]; stp x2, x3, [x0, #8]; stp x4, x5, [x0, #24]; add x0, x0, #32; add x1, x1, #32; cmp x0, x6; b.ne 1b",
    ],
    [CORE, "stp xzr, xzr, [x0, #-16]!; cmp x0, x1; b.ne 1b"],
    [X86, "mov r8, [rsi + rcx*8]; mov [rdi + rcx*8], r8; inc rcx; cmp rcx, rdx; jne 1b"],
  ]) {
    it(`fires on the loop ${body}`, () => fires(RULE, core, `1: ${body}; ret`, { says: /This loop/ }));
  }

  for (const [why, body] of [
    ["16 bytes", "ldp x2, x3, [x1]; stp x2, x3, [x0]"],
    ["a value that is also used", `${LOADS}; ${STORES}; add x0, x3, #1`],
    ["a value that is changed", `${LOADS}; add x4, x4, #1; ${STORES}`],
    ["swapped words", `${LOADS}; stp x3, x2, [x0]; stp x5, x4, [x0, #16]`],
    ["a small local that is cleared once", "stp xzr, xzr, [sp]; stp xzr, xzr, [sp, #16]"],
    ["a gap", `${LOADS}; stp x2, x3, [x0]; stp x4, x5, [x0, #24]`],
    ["a store between that may alias", `${LOADS}; str x7, [x6]; ${STORES}`],
    [
      "a copy that feeds itself",
      "ldp x2, x3, [x0]; stp x2, x3, [x0, #16]; ldp x2, x3, [x0, #16]; stp x2, x3, [x0, #32]",
    ],
    ["a source that was just stored", `str x7, [x1, #8]; ${LOADS}; ${STORES}`],
    [
      "offsets that q pairs cannot encode",
      "ldp x2, x3, [x1, #8]; ldp x4, x5, [x1, #24]; stp x2, x3, [x0, #8]; stp x4, x5, [x0, #24]",
    ],
    ["values that a callee may take", `${LOADS}; ${STORES}; bl f`],
    ["a strided loop", "1: ldr x2, [x1], #16; str x2, [x0], #8; subs x4, x4, #1; b.ne 1b"],
    ["a loop that stops at a null", "1: ldr x2, [x1], #8; str x2, [x0], #8; cbnz x2, 1b"],
  ]) {
    it(`is quiet on ${why}`, () => staysQuiet(RULE, CORE, `${body}; ret`));
  }

  const shape = fc.record({
    words: fc.constantFrom(4, 5, 6, 8),
    isZeroing: fc.boolean(),
    loadsFirst: fc.boolean(),
    from: fc.constantFrom(0, 8, 16, -32, 248),
    to: fc.constantFrom(0, 8, 16, -48, 256),
    pointers: fc.constantFrom("fixed", "fixed", "post", "pre", "added"),
    stranger: fc.constantFrom(-1, -1, -1, 0, 1, 2),
    strangerAt: fc.nat(8),
  });

  /** Moves of one or two words in several address modes, with another instruction somewhere among them. */
  function generate(
    isArm: boolean,
    { words, isZeroing, loadsFirst, from, to, pointers, stranger, strangerAt },
  ) {
    const count = isArm || !loadsFirst ? words : 4;
    const starts = Array.from({ length: count }, (_, word) => word).filter(
      (word) => !isArm || word % 2 === 0,
    );
    const move = (stem: string, base: string, start: number) => (word: number) => {
      const size = isArm ? Math.min(2, count - word) : 1;
      const offset = pointers === "added" ? start : start + word * 8;
      if (!isArm) {
        const [memory, data] = [`qword ptr [${base} + ${offset}]`, isZeroing ? "0" : `r${8 + (word % 4)}`];
        return `mov ${stem === "ld" ? `${data}, ${memory}` : `${memory}, ${data}`}${pointers === "added" ? `; add ${base}, 8` : ""}`;
      }
      const data = [word, word + 1].slice(0, size).map((number) => (isZeroing ? "xzr" : `x${4 + number}`));
      const address =
        { post: `[${base}], #${size * 8}`, pre: `[${base}, #-${size * 8}]!` }[pointers] ??
        `[${base}, #${offset}]`;
      return `${stem}${size === 2 ? "p" : "r"} ${data}, ${address}${pointers === "added" ? `; add ${base}, ${base}, #${size * 8}` : ""}`;
    };
    const loads = isZeroing ? [] : starts.map(move("ld", isArm ? "x1" : "rsi", from));
    const stores = starts.map(move("st", isArm ? "x0" : "rdi", to));
    const lines = loadsFirst
      ? [...loads, ...stores]
      : stores.flatMap((store, index) => [loads[index] ?? "", store]);
    const strangers = isArm
      ? ["str x2, [x0, #16]", "ldr x2, [x0]", "sub x2, x0, x1"]
      : ["mov [rdi + 16], rdx", "mov rdx, [rdi]", "sub rdx, rdi; add rdx, rsi"];
    lines.splice(strangerAt, 0, strangers[stranger] ?? "");
    const result = isArm ? "sub x0, x0, x1; add x0, x0, x2" : "lea rax, [rdi + rdx]; sub rax, rsi";
    return [...lines, result, "ret"].join("\n");
  }

  for (const core of [CORE, X86]) {
    describe("when its rewrites are run", () => {
      requires(...RUNNERS);

      it(`leaves memory and pointers as the original does, on ${core}`, async () => {
        const bodies = fc.sample(fc.noBias(shape), runs(20)).map((sample) => generate(core !== X86, sample));
        const rewrites = await checkRewrites(RULE, core, bodies);
        assert.ok(rewrites.flat().length >= bodies.length / 3);
      });
    });
  }
});
