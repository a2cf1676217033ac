// Synthetic stack copies. A function is a multiple of 100, and a return address in it is the next number.

import assert from "node:assert/strict";
import path from "node:path";
import fc from "fast-check";
import { findDirectCalls } from "../../server/read/binary/directCalls";
import { ElfFile } from "../../server/read/binary/elf";
import { readUnwindRanges } from "../../server/read/binary/unwindTable";
import { StackEstimator, withoutRepeats } from "../../server/read/perf/stacks/estimator";
import { Ending } from "../../server/read/perf/stacks/table";
import { parseSymbols } from "../oracle/oracles";
import { prebuilt, textIn } from "../support/prebuilt";
import { runs } from "../support/random";

const [LEAF, A, B, OUTER, MAIN, RARE] = [100, 200, 300, 400, 500, 600];

/** `functions` are innermost first, and the first has its frame at `base`. */
const copy = (time, functions, { base = 1000, ending = Ending.Complete, pid = 1, size = 1 } = {}) => ({
  ...{ pid, tid: pid, time, ending, size },
  addresses: Float64Array.from(functions, (start: number) => start + 1),
  starts: Float64Array.from(functions),
  bases: Float64Array.from(functions, (_, depth) => base + 16 * depth),
});

function estimatorOf(copies, maxFrames?) {
  const estimator = new StackEstimator(maxFrames);
  for (const each of copies) estimator.add(each);
  estimator.finish();
  const ask =
    (method) =>
    (time, { start = LEAF, base = 1000, pid = 1, possible = [] } = {}) => {
      const frame = { pid, tid: pid, time, start, base, returnAddress: NaN };
      const callerFrames = possible.map((start) => ({
        ...frame,
        start,
        returnAddress: start + 1,
        base: base + 16,
      }));
      const callers = estimator[method](frame, () => callerFrames);
      return callers === undefined
        ? undefined
        : estimator.expand(callers).addresses.map((address) => address && address - 1);
    };
  return { likeliest: ask("likeliest"), certain: ask("certain") };
}

describe("callers that are estimated from stack copies", () => {
  const BOTH = [copy(10, [LEAF, A, MAIN]), copy(20, [LEAF, B, MAIN])];

  it("are those of the same frame base, and then of the nearest time", () => {
    const { likeliest } = estimatorOf([...BOTH, copy(90, [LEAF, A, OUTER, MAIN], { base: 984 })]);
    assert.deepEqual(
      [likeliest(14), likeliest(16), likeliest(90)],
      [
        [A, MAIN],
        [B, MAIN],
        [B, MAIN],
      ],
    );
    assert.deepEqual(likeliest(10, { base: 984 }), [A, OUTER, MAIN]);
  });

  it("are only what all paths share, for an event that is not time", () => {
    assert.deepEqual(estimatorOf(BOTH).certain(10), [0, MAIN]);
    assert.deepEqual(estimatorOf([BOTH[0]]).certain(10), [A, MAIN]);
  });

  it("go on from a small copy into a large one", () => {
    const small = copy(50, [LEAF, B, OUTER], { ending: Ending.CopyEnded });
    assert.deepEqual(estimatorOf([copy(10, [LEAF, A, OUTER, MAIN]), small]).likeliest(50), [B, OUTER, MAIN]);
  });

  it("go on through a copy that is larger, but ends early too", () => {
    const [middle, small] = [
      copy(40, [LEAF, B, A], { base: 9, ending: Ending.CopyEnded, size: 2 }),
      copy(50, [RARE, B], { base: 9, ending: Ending.CopyEnded }),
    ];
    assert.deepEqual(estimatorOf([BOTH[0], middle, small]).likeliest(50, { start: RARE }), [B, A, MAIN]);
  });

  it("lead through a function that calls it, if a copy has that one at the right base", () => {
    assert.deepEqual(estimatorOf(BOTH).likeliest(11, { start: RARE, possible: [OUTER, B] }), [B, MAIN]);
  });

  it("have a gap for a function that no copy shows, and never come from another process", () => {
    const { likeliest } = estimatorOf(BOTH);
    assert.deepEqual(likeliest(15, { start: RARE }), [0, MAIN]);
    assert.deepEqual([likeliest(5, { start: RARE }), likeliest(15, { pid: 2 })], [undefined, undefined]);
  });

  it("never go on past the outermost frame into frames that lie within it", () => {
    const cut = (time, size) => copy(time, [LEAF, A, MAIN], { ending: Ending.CopyEnded, size });
    assert.deepEqual(estimatorOf([cut(10, 2), cut(20, 1), cut(30, 2)]).likeliest(20), [A, MAIN]);
  });

  it("cover the whole run when the copies are too many to keep", () => {
    const copies = Array.from({ length: 1000 }, (_, time) => copy(time, [LEAF, time < 700 ? A : B, MAIN]));
    const { likeliest } = estimatorOf(copies, 300);
    assert.deepEqual(
      [0, 680, 720, 999].map((time) => likeliest(time)[0]),
      [A, A, B, B],
    );
  });
});

describe("a stack without the repeats of its recursion", () => {
  it("has the same ends and the same calls, and a length that does not grow with its depth", () => {
    const calls = (stack) => new Set(stack.slice(1).map((caller, depth) => `${stack[depth]} ${caller}`));
    const property = fc.property(
      fc.array(fc.integer({ min: 1, max: 4 }), { maxLength: 500, size: "max" }),
      (stack) => {
        const short = withoutRepeats(stack);
        assert.deepEqual(
          [short.at(0), short.at(-1), calls(short)],
          [stack.at(0), stack.at(-1), calls(stack)],
        );
        assert.ok(short.length <= 4 * 17);
      },
    );
    fc.assert(property, runs(200));
  });
});

describe("the functions that only one call can reach", () => {
  const SOURCE = `
    #define F(name) __attribute__((noipa)) static int name(int x)
    F(once) { return x > 9 ? once(x - 1) * once(x - 2) : 1; }
    F(twice) { return x + 2; }
    F(in_table) { return x + 3; }
    F(passed) { return x + 4; }
    F(jumped_to) { return x + 5; }
    F(jumps) { return jumped_to(x); }
    int (*volatile table)(int) = in_table;
    int main(int x) { table = passed; return once(x) + twice(x) + twice(2) + in_table(x) + passed(x) + jumped_to(x) + jumps(x); }`;

  for (const flags of [["-pie"], ["-no-pie", "-fno-pie"]]) {
    it(`leave out those that are called twice, jumped to, or have their address taken, with ${flags[0]}`, () => {
      const cwd = prebuilt(
        { "p.c": SOURCE },
        `gcc -O2 ${flags.join(" ")} p.c -o p && nm --defined-only p > nm.txt`,
      );
      const elf = ElfFile.tryOpen(path.join(cwd, "p"));
      const found = findDirectCalls(elf, readUnwindRanges(elf));
      elf.close();
      const symbols = parseSymbols(textIn(cwd, "nm.txt"));
      const isSole = (calls) => calls.returns.length === 1 && !calls.hasOtherUse;
      const names = ["once", "twice", "in_table", "passed", "jumped_to", "jumps", "main"];
      assert.deepEqual(
        names.filter((name) => isSole(found.get(symbols.get(name)))),
        ["once", "jumps"],
      );
    });
  }
});
