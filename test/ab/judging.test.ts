import assert from "node:assert/strict";
import fc from "fast-check";
import { abText, LOOKS } from "../../server/api/ab";
import { benchmarksIn } from "../../server/measure/ab/benchmarks";
import { Experiment } from "../../server/measure/ab/experiment";
import { ratioOf } from "../../server/measure/ab/ratio";
import { namesOf } from "../../server/measure/capture/contenders";

const serial = (cpu, more = {}) => ({
  wall: cpu,
  cpu,
  ownCpu: cpu,
  queued: 0,
  waits: 1,
  preemptions: 0,
  status: 0,
  ...more,
});
const printing = (text) => ({ text, checksum: text, isWhole: true, seconds: 2 });
const NAMES = namesOf([{ line: "./old/sum 3" }, { line: "X=1 taskset 1 ./new/sum 3" }]);

/** Each side is a function from a pair's number to what its run took and printed. It stops as `ab` does. */
function judged(a, b, choices = {}) {
  const experiment = new Experiment(choices, NAMES);
  for (let pair = 1; ; pair++) {
    for (const [side, { timing, text = "", output = printing(text) }] of [
      ["a", a(pair)],
      ["b", b(pair)],
    ])
      experiment.add(side, output, timing);
    if (!LOOKS.includes(pair)) continue;
    const { result, isKnown } = experiment.judge();
    if (isKnown || pair === LOOKS.at(-1)) return result;
  }
}
const summary = ({ verdict, problems }) => [verdict, ...problems.map(({ code }) => code)].join(" ");

describe("judging pairs of synthetic runs", () => {
  /** The share of 400 trials with each verdict, where each run is off by about `spread`, and one in ten by far more. */
  function rates(change, spread) {
    const uniform = fc.sample(fc.noBias(fc.integer({ min: 1, max: 2 ** 30 })), { numRuns: 100_003, seed: 7 });
    let used = 0;
    const next = () => uniform[used++ % uniform.length] / 2 ** 30;
    const noise = () =>
      Math.exp(
        spread * Math.sqrt(-2 * Math.log(next())) * Math.cos(2 * Math.PI * next()) +
          (next() < 0.1 ? next() / 2 : 0),
      );
    const side = (seconds) => () => ({ timing: serial(seconds * noise()) });
    const verdicts = Array.from({ length: 400 }, () => judged(side(1), side(change)).verdict);
    return (...wanted) => verdicts.filter((verdict) => wanted.includes(verdict)).length / verdicts.length;
  }

  for (const spread of [0.01, 0.04, 0.08]) {
    it(`seldom calls noise of ${spread * 100}% a change, and finds 5% in it`, () => {
      const [unchanged, changed] = [rates(1, spread), rates(1.05, spread)];
      assert.ok(unchanged("faster", "slower") <= 0.05, `false alarms: ${unchanged("faster", "slower")}`);
      assert.ok(changed("slower") >= 0.85, `found: ${changed("slower")}`);
      assert.equal(changed("faster"), 0);
    });
  }

  it("gives the inverse ratio when the sides are swapped", () => {
    const time = fc.double({ min: 1e-3, max: 1e3, noNaN: true });
    const property = fc.property(fc.array(fc.tuple(time, time), { minLength: 6, maxLength: 40 }), (pairs) => {
      const [a, b] = [0, 1].map((side) => pairs.map((pair) => pair[side]));
      const [forth, back] = [ratioOf(a, b), ratioOf(b, a)];
      assert.ok(forth.low <= forth.value && forth.value <= forth.high);
      assert.ok(Math.abs(Math.log(forth.low * back.high)) < 1e-6);
    });
    fc.assert(property, { seed: 1 });
  });

  it("takes waiting for a CPU off only where one thread does the work on both sides", () => {
    const queued = () => ({ timing: serial(1, { wall: 3, queued: 2 }) });
    const asleep = () => ({ timing: serial(1, { wall: 4, queued: 1, waits: 9 }) });
    const parallel = () => ({ timing: serial(1, { wall: 3, cpu: 6, queued: 2 }) });
    const seen = [queued, asleep, parallel]
      .map((b) => judged(queued, b))
      .map(({ clock, ratio }) => [clock, Math.round(ratio.value)]);
    assert.deepEqual(seen, [
      ["cpu", 1],
      ["unqueued", 3],
      ["wall", 1],
    ]);
  });

  it("falls back on CPU time where load hides a change in a wrapped program, but not where sleep does", () => {
    const wrapped = (cpu, phase, preemptions) => (pair) => ({
      timing: serial(cpu, {
        ownCpu: 0.001,
        wall: 2.5 + 0.5 * Math.sin(pair * phase) + (preemptions ? 2 * cpu - 2 : 0),
        preemptions,
      }),
    });
    const { verdict, clock } = judged(wrapped(1, 1, 300), wrapped(1.05, 2.3, 300));
    assert.deepEqual([verdict, clock], ["slower", "cpu"]);
    const asleep = judged(wrapped(1, 1, 0), wrapped(1.05, 2.3, 0));
    assert.deepEqual([asleep.verdict === "slower", asleep.clock], [false, "wall"]);
  });

  it("passes a gate only when it rules a regression out", () => {
    const outcome = (seconds, text) =>
      judged(
        () => ({ timing: serial(1) }),
        () => ({ timing: serial(seconds), text }),
        { threshold: 10 },
      ).gate.outcome;
    assert.deepEqual(
      [outcome(1.08), outcome(1.12), outcome(0.5, "other")],
      ["passed", "regression", "inconclusive"],
    );
  });

  it("words a ratio so that its interval shows", () => {
    const text = (verdict, value, low, high) => abText({ verdict, ratio: { value, low, high } });
    assert.equal(text("faster", 0.555, 0.526, 0.588), "1.8x faster (1.7-1.9)");
    assert.equal(text("slower", 1.05, 1.03, 1.07), "1.05x slower (1.03-1.07)");
    assert.equal(text("same", 1, 0.99, 1.012), "The same speed (time -1.0% to +1.2%)");
  });
});

describe("the results that two sides print", () => {
  const halved = (a, b, choices) =>
    summary(
      judged(
        (pair) => ({ timing: serial(2), text: a(pair) }),
        (pair) => ({ timing: serial(1), text: b(pair) }),
        choices,
      ),
    );
  const fixed = (text) => () => text;

  for (const [what, a, b] of [
    ["times with units", fixed("sum 42 in 2.0s (13 MB/s)"), fixed("sum 42 in 998 ms (27 MB/s)")],
    ["times with labels", fixed("sum=42 elapsed: 2.01"), fixed("sum=42 elapsed: 1.00")],
    [
      "a word that varies on both sides",
      (pair) => `pid ${100 + pair} sum 42`,
      (pair) => `pid ${900 + pair} sum 42`,
    ],
    ["a time after a word for it", fixed("done in 0.3"), fixed("done in 0.1")],
    ["their own paths", fixed("./old/sum: 42"), fixed("./new/sum: 42")],
    [
      "a test harness",
      fixed("[ OK ] A.B (2001 ms)\nfinished in 2.00s"),
      fixed("[ OK ] A.B (999 ms)\nfinished in 1.00s"),
    ],
  ])
    it(`are the same but for ${what}`, () => assert.equal(halved(a, b), "faster"));

  for (const [what, a, b] of [
    ["a number", fixed("sum 42"), fixed("sum 43")],
    ["a number beside a time", (pair) => `sum=42,time=2.${pair}`, (pair) => `sum=43,time=1.${pair}`],
    ["a number joined to a time", (pair) => `42,2.${pair}|x`, (pair) => `41,1.${pair}|x`],
    [
      "a count that has a unit of time",
      fixed("found 12 cycles, travel time: 1234"),
      fixed("found 12 cycles, travel time: 99"),
    ],
    ["a time longer than the run", fixed("the route takes 35 s"), fixed("the route takes 20 s")],
    ["their punctuation", fixed("#.#"), fixed("##.")],
    [
      "a line beside a benchmark",
      fixed("sum 42\nBenchmarkX 9 20 ns/op"),
      fixed("sum 41\nBenchmarkX 9 10 ns/op"),
    ],
    ["their order", fixed("1\n2\n3"), fixed("1\n3\n2")],
    ["a missing end", fixed("1 2 3"), fixed("1 2")],
    ["one run of B", fixed("sum 42"), (pair) => `sum ${pair === 4 ? 41 : 42}`],
    ["the length of one run of B", fixed("sum 42"), (pair) => `sum ${pair === 4 ? "" : 42}`],
  ])
    it(`differ in ${what}, which is then no gain`, () =>
      assert.equal(halved(a, b), "inconclusive different-output"));

  it("differ beyond the part that is kept", () => {
    const side = (seconds, checksum) => () => ({
      timing: serial(seconds),
      output: { text: "same start", checksum, isWhole: false, seconds },
    });
    assert.equal(summary(judged(side(2, "1"), side(1, "2"))), "inconclusive different-output");
  });

  it("are left out on request, and are said to be where they cannot be compared", () => {
    assert.equal(halved(fixed("1"), fixed("2"), { ignoresOutput: true }), "faster");
    assert.equal(
      halved((pair) => "x ".repeat(pair), fixed("")),
      "faster output-varies",
    );
  });

  it("show that two programs which take equally long ran for a fixed time", () => {
    const counting = (count) => (pair) => ({ timing: serial(1), text: `${count + pair} rounds` });
    assert.equal(summary(judged(counting(1000), counting(2000))), "inconclusive fixed-time");
  });
});

describe("benchmarks that run for a fixed time", () => {
  it("are read from each harness", () => {
    const printed = [
      "BenchmarkSort/size=10-16   \t  120000\t      9.50 ns/op\t  16 B/op",
      "\x1b[0;32mBM_Copy<int, 4>/64 \x1b[m      1.25 us         1.24 us       560000 bytes_per_second=3G/s",
      '"BM_Csv",100,3.5,3.4,ns,,,,,',
      "BM_Again_median    7 ns    7 ns    2",
      "BM_Again_stddev    1 ns    1 ns    2",
      '{ "name": "BM_Json",\n "real_time": 2.5e+00,\n "time_unit": "us" }',
      "BM_Copy_mean       1.25 us         1.24 us       3",
      "test sums::fast ... bench:       1,500.50 ns/iter (+/- 12.00)",
      "group/a rather long name\n                        time:   [1.9 ms 2.0 ms 2.1 ms]",
      "                        change: [-1.0% +0.2% +1.4%] (p = 0.7 > 0.05)",
    ].join("\r\n");
    assert.deepEqual(
      [...benchmarksIn(printed).benchmarks].map(([name, seconds]) => [
        name,
        Number((seconds * 1e9).toPrecision(6)),
      ]),
      [
        ["BenchmarkSort/size=10", 9.5],
        ["BM_Copy<int, 4>/64", 1250],
        ["BM_Again", 7],
        ["BM_Csv", 3.5],
        ["BM_Json", 2500],
        ["sums::fast", 1500.5],
        ["group/a rather long name", 2e6],
      ],
    );
  });

  const harness = (times) => () => ({
    timing: serial(1),
    text: Object.entries(times)
      .map(([name, time]) => `Benchmark${name}-2 100 ${time} ns/op`)
      .join("\n"),
  });

  it("are compared by their time for an iteration", () => {
    const result = judged(harness({ X: 100, Y: 400 }), harness({ X: 25, Y: 400 }));
    assert.deepEqual([result.verdict, result.ratio.value.toFixed(2)], ["faster", "0.50"]);
    assert.deepEqual(
      result.benchmarks.map(({ verdict }) => verdict),
      ["faster", "same"],
    );
  });

  it("give no verdict where one gains and another loses, or one is missing", () => {
    const mixed = judged(harness({ X: 100, Y: 100 }), harness({ X: 25, Y: 150 }), { threshold: 10 });
    assert.deepEqual([summary(mixed), mixed.gate.outcome], ["inconclusive mixed-benchmarks", "regression"]);
    assert.equal(
      summary(judged(harness({ X: 100, Y: 100 }), harness({ X: 25 }))),
      "inconclusive different-output",
    );
  });
});
