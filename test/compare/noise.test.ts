import assert from "node:assert/strict";
import fc from "fast-check";
import { isSignificant } from "../../server/api/comparison";
import { DEFAULT_ALLOWANCE } from "../../server/api/constants";
import { gateOf } from "../../server/engine/compare/gate";
import { stableName } from "../../server/engine/compare/names";
import { judge, judgeAll, welchP } from "../../server/engine/compare/noise";
import { stretchesOf } from "../../server/engine/compare/stretches";
import { workloadOf } from "../../server/read/perf/setup";
import { runs } from "../support/random";

/** Seeded draws, so that the rates below are the same every time. */
function dice() {
  let state = runs(1).seed;
  const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const poisson = (mean) => {
    if (mean > 100) return Math.round(mean + Math.sqrt(mean) * normal());
    let count = 0;
    for (let time = -Math.log(uniform()); time < mean; time -= Math.log(uniform())) count++;
    return count;
  };
  /** A run of something that costs `cost`, give or take `spread`. */
  return (cost, period = 1, spread = 0) => {
    const samples = poisson((cost * Math.exp(spread * normal())) / period);
    return { amount: samples * period, samples, period };
  };
}

const rate = (trials, happens) => Array.from({ length: trials }, happens).filter(Boolean).length / trials;
const repeat = (count, make) => Array.from({ length: count }, make);

describe("telling a change from noise, on simulated runs", () => {
  const costs = repeat(200, (_, rank) => 4000 / (rank + 1) ** 1.5);

  for (const period of [1, 7, 100]) {
    it(`raises false alarms in about 1% of tables of 200 functions, at rates ${period} to 1`, () => {
      const draw = dice();
      const table = () =>
        costs.map((cost) => ({
          tolerance: { allowance: 0 },
          readings: { before: [draw(cost)], after: [draw(cost, period)] },
        }));
      // With no allowance, sampling error is all that holds alarms back.
      assert.ok(rate(200, () => judgeAll(table()).some(({ change }) => isSignificant(change))) <= 0.025);
    });
  }

  it("finds 30% in one of 200 functions, from one run a side", () => {
    const draw = dice();
    const isFound = () => {
      const rows = costs.map((cost, rank) => ({
        rank,
        tolerance: { allowance: DEFAULT_ALLOWANCE },
        readings: { before: [draw(cost, 1, 0.02)], after: [draw(rank === 1 ? cost * 1.3 : cost, 1, 0.02)] },
      }));
      return judgeAll(rows).find(({ rank }) => rank === 1).change.verdict === "worse";
    };
    assert.ok(rate(200, isFound) >= 0.9);
  });

  it("measures a noisy machine from repeats, where one run a side is fooled", () => {
    const draw = dice();
    const alarms = (count) =>
      rate(1000, () => {
        const side = () => repeat(count, () => draw(4000, 1, 0.2));
        return isSignificant(judge({ before: side(), after: side() }, { allowance: DEFAULT_ALLOWANCE }));
      });
    assert.ok(alarms(1) > 0.3);
    assert.ok(alarms(5) <= 0.02);
  });

  it("seldom passes a change that is just over the threshold, and mostly passes none at all", () => {
    const draw = dice();
    const passes = (count, spread, growth) =>
      rate(500, () => {
        const side = (cost) => repeat(count, () => draw(cost, 1, spread));
        const change = judge(
          { before: side(20_000), after: side(20_000 * growth) },
          { allowance: DEFAULT_ALLOWANCE },
        );
        const figure = {
          name: "time",
          title: "time",
          unit: "ns",
          runs: { before: count, after: count },
          change,
        };
        return (
          gateOf({ figures: [figure], obstacles: [] }, 10, { cuts: [], caveats: [] }).outcome === "passed"
        );
      });
    for (const [count, spread] of [
      [1, 0.05],
      [3, 0.1],
      [5, 0.2],
      [20, 0.1],
    ])
      assert.ok(passes(count, spread, 1.11) <= 0.07, `${count} runs`);
    assert.ok(passes(5, 0.02, 1) >= 0.95);
    assert.ok(passes(20, 0.08, 1) >= 0.9);
  });

  it("gives the opposite verdict when the sides are swapped", () => {
    const reading = fc
      .tuple(fc.nat(5000), fc.integer({ min: 1, max: 1e6 }))
      .map(([samples, period]) => ({ amount: samples * period, samples, period }));
    const side = fc.array(reading, { minLength: 1, maxLength: 4 });
    const property = fc.property(side, side, (before, after) => {
      const tolerance = { allowance: 0.15 };
      const [forth, back] = [
        judge({ before, after }, tolerance),
        judge({ before: after, after: before }, tolerance),
      ];
      assert.ok(Number.isFinite(forth.margin));
      assert.equal(
        back.verdict,
        { better: "worse", worse: "better", noise: "noise", unknown: "unknown" }[forth.verdict],
      );
    });
    fc.assert(property, runs(300));
  });
});

describe("Welch's test", () => {
  it("gives the p-values of the closed forms for two degrees of freedom, and for one", () => {
    // Two runs a side with equal spread: t = 4 / sqrt(2), and p = 1 - t / sqrt(2 + t^2).
    assert.ok(Math.abs(welchP({ before: [9, 11], after: [13, 15] }) - (1 - Math.sqrt(8 / 10))) < 1e-6);
    // One side without spread: t = 4, and p = 1 - 2 atan(t) / pi.
    assert.ok(
      Math.abs(welchP({ before: [9, 11], after: [14, 14, 14] }) - (1 - (2 * Math.atan(4)) / Math.PI)) < 1e-6,
    );
    assert.equal(welchP({ before: [9], after: [13, 15] }), undefined);
  });
});

describe("what stays the same across builds", () => {
  it("is a function's name without clone suffixes, hashes, tiers and CPU variants", () => {
    const alike = [
      ["sum", "sum.constprop.0", "sum.isra.0.cold", "sum.llvm.1234", "sum@@LIB_1.2"],
      ["ns::f(int)", "ns::f(int) [clone .part.0]"],
      ["a::f::h0123456789abcdef", "a::f::hfedcba9876543210", "a[3c1c0f1a2b3c4d5e]::f"],
      ["JS:*sum /app/a.js:3:13", "JS:~sum /srv/a.js:9:13"],
      ["JS:*sum /app/b.js:3:13"],
      ["__memmove_avx_unaligned_erms", "__memcpy_sve", "memcpy"],
      ["ns::f(long)"],
    ].map((names) => new Set(names.map(stableName)));
    assert.deepEqual(
      alike.filter(({ size }) => size > 1),
      [],
    );
    assert.equal(new Set(alike.flatMap((names) => [...names])).size, alike.length);
  });

  it("is the command in perf's own command line", () => {
    const read = (line) => workloadOf(line.split(" "));
    const launched = { command: ["./a", "-p", "3"], isAttached: false };
    for (const options of [
      "-F 99 -g",
      "-gF99",
      "-o record --call-graph fp -z",
      "--freq=99 -a --",
      "-qe cycles",
    ])
      assert.deepEqual(read(`perf record ${options} ./a -p 3`), launched, options);
    for (const options of ["-p 7 -- sleep 1", "-gp7", "--pid=7", "-ag /bin/sleep 5", "-a"])
      assert.ok(read(`perf record ${options}`).isAttached, options);
  });

  it("puts every line of both texts in one stretch, and pairs unedited ones only with their like", () => {
    const text = fc.array(fc.constantFrom("int f() {", "int g() {", "a++;", "b = a;", "c(b);", "}", ""), {
      minLength: 1,
    });
    const property = fc.property(text, text, (before, after) => {
      const stretches = stretchesOf({ before, after }, "a.c");
      assert.deepEqual([stretches.before.size, stretches.after.size], [before.length, after.length]);
      for (const { lines, isEdited, line } of [...stretches.before.values(), ...stretches.after.values()]) {
        assert.ok(line >= 1 && line <= after.length);
        if (!isEdited)
          assert.deepEqual(
            lines.before.map((each) => before[each - 1]),
            [after[line - 1]],
          );
      }
    });
    fc.assert(property, runs(500));
  });
});
