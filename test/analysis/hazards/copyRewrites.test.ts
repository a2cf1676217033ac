import assert from "node:assert/strict";
import fc from "fast-check";
import { runs } from "../../support/random";
import { requires } from "../../support/tools";
import { X86 } from "../check";
import { checkRewrites, RUNNERS } from "./execute";

const CORE = "neoverse-n1";

describe("the rewrites of scalar-block-copy, when they are run", () => {
  requires(...RUNNERS);
  const RULE = "scalar-block-copy";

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
    it(`leaves memory and pointers as the original does, on ${core}`, async () => {
      const bodies = fc.sample(fc.noBias(shape), runs(20)).map((sample) => generate(core !== X86, sample));
      const rewrites = await checkRewrites(RULE, core, bodies);
      assert.ok(rewrites.flat().length >= bodies.length / 3);
    });
  }
});
