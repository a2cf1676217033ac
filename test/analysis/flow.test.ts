import assert from "node:assert/strict";
import fc from "fast-check";
import { Code } from "../../server/analysis/code";
import { isIndirectJump } from "../../server/analysis/flow/blocks";
import { heaviestPath } from "../../server/analysis/flow/loops";
import { runs } from "../support/random";
import { analysisOf, X86 } from "./check";

const N1 = "neoverse-n1";

/** Each loop as the indexes of its first and last instruction, and its depth. */
async function loopsOf(core, assembly) {
  const { code } = await analysisOf(core, assembly);
  return code.loops.map(({ first, last, depth }) => [first.index, last.index, depth]);
}

describe("control flow", () => {
  it("finds nested, rotated and sibling loops", async () => {
    const assembly = `
      1: mov x2, #0
      b 3f
      2: add x2, x2, #1
      3: cmp x2, x3
      b.ne 2b
      4: subs x4, x4, #1
      b.ne 4b
      cbnz x1, 1b
      ret`;
    assert.deepEqual(await loopsOf(N1, assembly), [
      [0, 7, 1],
      [2, 4, 2],
      [5, 6, 2],
    ]);
  });

  it("finds a loop with two entries, and none in a jump back that closes no cycle", async () => {
    assert.deepEqual(
      await loopsOf(N1, "cbz x0, 2f\n 1: add x1, x1, #1\n 2: subs x2, x2, #1\n b.ne 1b\n ret"),
      [[1, 3, 1]],
    );
    assert.deepEqual(await loopsOf(X86, "jz 2f\n 1: ret\n 2: inc rax\n jmp 1b"), []);
  });

  it("makes no loop out of a call that does not return", async () => {
    const assembly = (callee) =>
      `1: cbz x0, 2f\n ret\n 2: bl ${callee}\n b 1b\n---\n.type ${callee}, %function\n${callee}: ret`;
    assert.deepEqual(await loopsOf(N1, assembly("abort")), []);
    assert.equal((await loopsOf(N1, assembly("retry"))).length, 1);
  });

  it("gives a computed jump the code that nothing else reaches, but not the padding", async () => {
    const { code } = await analysisOf(
      X86,
      "1: add rax, rdx\n jmp rax\n .p2align 4\n inc rcx\n jmp 1b\n .p2align 4\n dec rcx\n jmp 1b",
    );
    assert.deepEqual(
      code.ops[1].next.map(({ text }) => text),
      ["inc rcx", "dec rcx"],
    );
  });

  it("knows where a cold part jumps back in", async () => {
    const { code } = await analysisOf(
      X86,
      "jz f.cold\n mov eax, 1\n back: add eax, ecx\n ret\n---\n.type f.cold, @function\nf.cold: mov eax, 2\n jmp back\n.size f.cold, . - f.cold",
    );
    assert.deepEqual(
      code.blocks.filter(({ isEntry }) => isEntry).map(({ first }) => first.index),
      [0, 2],
    );
  });

  it("has a block in a loop exactly when it can reach itself, on any graph", () => {
    const branch = fc.record({
      transfer: fc.constantFrom("branch", "branch", "jump", "return", undefined),
      // A jump with no target is a computed one.
      to: fc.option(fc.nat(23), { nil: undefined }),
    });
    const property = fc.property(
      fc.array(branch, { minLength: 1, maxLength: 24, size: "max" }),
      (branches) => {
        const code = graphOf(
          branches.map(({ transfer, to }) => ({ transfer, target: to && to % branches.length })),
        );
        for (const block of code.blocks) {
          const reached = new Set(block.successors);
          for (const each of reached) for (const next of each.successors) reached.add(next);
          assert.equal(block.loop !== undefined, reached.has(block));
        }
        for (const { blocks, entries } of code.loops) {
          const isOutside = (block) => !blocks.includes(block);
          const entered = blocks.filter(
            ({ isEntry, predecessors }) => isEntry || predecessors.some(isOutside),
          );
          if (entered.length > 0)
            assert.deepEqual(
              firstsOf(entries),
              firstsOf(entered).sort((a, b) => a - b),
            );
        }
        for (const loop of code.loops.filter(({ isInnermost }) => isInnermost)) {
          const trip = heaviestPath(loop, () => 1);
          assert.equal(trip[0], loop.header.first);
          for (const [index, op] of trip.slice(1).entries())
            assert.equal(trip[index].next.includes(op), true);
        }
      },
    );
    fc.assert(property, runs(500));
  });

  it("copes with 100,000 blocks in loops nested 50,000 deep", () => {
    const count = 100_000;
    const code = graphOf(
      Array.from({ length: count }, (_, index) => ({
        transfer: "branch",
        target: Math.min(index + 1, count - 1 - index),
      })),
    );
    assert.equal(code.loops.length, 64);
  });
});

const firstsOf = (blocks) => blocks.map(({ first }) => first.index);

function graphOf(branches) {
  const instructions = branches.map(({ transfer, target }, address) => {
    return {
      address,
      size: 1,
      mnemonic: "op",
      operands: "",
      transfer,
      target: /branch|jump/.test(transfer) ? target : undefined,
    };
  });
  return new Code({
    architecture: "aarch64",
    instructions,
    convention: "c",
    sideEntries: [],
    image: undefined,
  });
}

describe("jump tables", () => {
  const casesOf = async (core, assembly) =>
    (await analysisOf(core, assembly)).code.ops.find(isIndirectJump).next.map(({ text }) => text);

  it("are read as far as the range check allows, with an index that does not start at 0", async () => {
    const assembly = `sub edi, 5; cmp edi, 1; ja 3f
      lea rdx, [rip + table]; movsxd rax, dword ptr [rdx + rdi * 4]; add rax, rdx; jmp rax
      one: mov eax, 1; ret
      two: mov eax, 2; ret
      3: mov eax, 3; last: ret
      ---
      table: .long two - table, one - table, last - table`;
    assert.deepEqual(await casesOf(X86, assembly.replace(/\b(one|two|last)\b/g, ".L$1")), [
      "mov eax, 2",
      "mov eax, 1",
    ]);
  });

  it("are read with the sign that the add gives their bytes", async () => {
    const assembly = `b 2f
      .Lback: mov w0, #1; ret
      2: cmp w0, #2; b.hs 3f
      adr x1, table; ldrb w1, [x1, w0, uxtw]; adr x2, .Lorigin; add x1, x2, w1, sxtb #2; br x1
      .Lorigin: mov w0, #2; 3: ret
      ---
      table: .byte (.Lback - .Lorigin) / 4, 0, 1`;
    assert.deepEqual(await casesOf(N1, assembly), ["mov w0, #1", "mov w0, #2"]);
  });
});
