import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { diffProfiles } from "../../server/engine/diff";
import { diffJson } from "../../server/report/json/diff";
import { PROGRAMS } from "../support/files";
import { CACHE_MISSES, CYCLES, lost } from "../support/synthetic";
import { crossBuildExample, writeSyntheticRun } from "../support/syntheticSpeRun";
import { codesOf, sum } from "../support/tools";
import { build, MILLISECOND, plant } from "./plant";
import { sidesOf } from "./sides";

const SLOW = fs.readFileSync(path.join(PROGRAMS, "buckets.c"), "utf8");
const FIXED = `// Two more\n// lines.\n${SLOW.replace("% buckets", "& (buckets - 1)")}`;
const COSTS = { "^probe \\S+:7 ": 2000, "^steady \\S+:14 ": 1000 };

async function diff(before, after, { focus = undefined, ...options } = {}) {
  return diffJson(await diffProfiles(await sidesOf(before, after), { ...options, function: focus }));
}

const inMs = ({ before, after, verdict }) => [before / MILLISECOND, after / MILLISECOND, verdict];
const byName = ({ functions }) => Object.fromEntries(functions.map((row) => [row.name, inMs(row)]));

describe("comparing synthetic recordings of real binaries", () => {
  let slow, fixed, baseline;

  before(() => {
    slow = build({ "slow.c": SLOW }, "gcc -O2 -g slow.c", "slow");
    fixed = build({ "fast.c": FIXED }, "gcc -O2 -g -falign-functions=256 fast.c", "fast");
    baseline = plant(slow, COSTS);
  });

  it("follows functions and lines into a renamed binary, built from a renamed and edited file", async () => {
    const result = await diff(baseline, plant(fixed, { "^probe \\S+:9 ": 200, "^steady \\S+:16 ": 1020 }));
    assert.deepEqual(inMs(result.total), [3000, 1220, "better"]);
    // Its share went from a third to five sixths, and its cost did not change.
    assert.deepEqual(byName(result), { probe: [2000, 200, "better"], steady: [1000, 1020, "noise"] });
    assert.deepEqual(
      result.functions.map(({ sameCode }) => sameCode),
      [false, true],
    );
    assert.deepEqual(
      result.lines.map((row) => [row.lines, row.edited, ...inMs(row)]),
      [
        [{ before: [7], after: [9] }, true, 2000, 200, "better"],
        [{ before: [14], after: [16] }, false, 1000, 1020, "noise"],
      ],
    );
  });

  it("lists the findings that came and went", async () => {
    const files = { "a.c": SLOW.replace("% buckets", "% 1000003") };
    // Optimising for size keeps the division.
    const before = plant(build(files, "gcc -Os -g a.c"), { "^probe .*div": 2000 });
    const after = plant(build(files, "gcc -O2 -g a.c"), { "^probe .*mul": 500 });
    const [forth, back] = [(await diff(before, after)).findings, (await diff(after, before)).findings];
    assert.ok(forth.went.some(({ rule, source }) => rule === "constant-division" && source.line === 7));
    assert.deepEqual(back.came, forth.went);
    const { came, went, stayed } = (await diff(before, before)).findings;
    assert.deepEqual([came, went], [[], []]);
    assert.ok(stayed.length >= forth.went.length);
  });

  it("moves a gain from where samples fell to the line that caused them, when asked to correct skid", async () => {
    const text = SLOW.replace("while (count--) slot", "for (; count > 0; count--)\n slot");
    const program = build({ "slow.c": text }, "gcc -O2 -g slow.c");
    const { instructions } = program;
    const next = instructions[instructions.findIndex(({ where }) => /^probe .*div/.test(where)) + 1];
    next.where = "after the division";
    const [before, after] = [2000, 1000].map((count) => plant(program, { [next.where]: count }));
    const [measured, corrected] = [
      await diff(before, after),
      await diff(before, after, { isCorrected: true }),
    ];
    assert.deepEqual([measured.lines[0].line, measured.linesEstimated], [7, false]);
    assert.deepEqual([corrected.lines[0].line, corrected.linesEstimated], [8, true]);
    assert.deepEqual(corrected.functions, measured.functions);
  });

  it("leaves out the lines of a file that has changed since the baseline was built, and says so", async () => {
    const edited = build({ "slow.c": SLOW }, "gcc -O1 -g slow.c");
    const file = path.join(edited.folder, "slow.c");
    fs.writeFileSync(file, FIXED);
    fs.utimesSync(file, new Date(), new Date(Date.now() + 60_000));
    const result = await diff(plant(edited, COSTS), baseline);
    assert.deepEqual([result.lines, codesOf(result)], [[], ["lines-not-compared"]]);
  });

  it("does not take another sampling rate, or samples of the kernel, for a change", async () => {
    const tenth = Object.fromEntries(Object.entries(COSTS).map(([place, count]) => [place, count / 10]));
    const result = await diff(baseline, plant(slow, tenth, { period: 10 * MILLISECOND, kernel: 300 }));
    assert.deepEqual(inMs(result.total), [3000, 3000, "noise"]);
    assert.deepEqual(codesOf(result), ["kernel-left-out"]);
  });

  it("adds up clones, keeps static namesakes apart, and follows a function into its caller", async () => {
    const source = (attribute) => ({
      "a.c": `static __attribute__((${attribute})) inline long scale(long x, long by) {
          while (x < 1000000) x = x * by + 1;
          return x; }
        static __attribute__((noipa)) long help(long x) { return x + 1; }
        long other(long);
        int main(int argc, char **argv) { return scale(argc, 7) + help(argc) + other(argc); }`.replace(
        " inline",
        attribute === "always_inline" ? " inline" : "",
      ),
      "b.c":
        "static __attribute__((noipa)) long help(long x) { return x * 3; } long other(long x) { return help(x) + 1; }",
    });
    const [plain, cloned, inlined] = ["noipa", "noinline", "always_inline"].map((attribute) =>
      build(source(attribute), "gcc -O2 -g a.c b.c"),
    );
    const before = plant(plain, { "^scale a.c:2": 1000, "^help a.c": 900, "^help b.c": 100 });
    const after = plant(cloned, { "^scale\\.constprop\\S+ a.c:2": 1000, "^help a.c": 100, "^help b.c": 900 });
    assert.deepEqual((await diff(before, after)).functions.map((row) => [row.name, ...inMs(row)]).sort(), [
      ["help", 100, 900, "worse"],
      ["help", 900, 100, "better"],
      ["scale", 1000, 1000, "noise"],
    ]);
    const result = await diff(before, plant(inlined, { "^main a.c:2": 1000 }), { focus: "scale" });
    assert.equal(result.functions.find(({ name }) => name === "scale").inlinedInto, "main");
    assert.deepEqual(inMs(result.function), [1000, 1000, "noise"]);
  });

  it("follows a C++ function whose parameters changed", async () => {
    const [before, after] = ["Big", "const Big &"].map((type) => {
      const text = `struct Big { long a[9]; }; [[gnu::noipa]] long first(${type} big) { return big.a[0]; } int main() { return first({}); }`;
      return plant(build({ "a.cpp": text }, "g++ -O2 -g a.cpp"), { "^_Z5first": 500 });
    });
    const [row, ...rest] = (await diff(before, after)).functions;
    assert.deepEqual(
      [row.formerName, row.name, row.verdict, rest],
      ["first(Big)", "first(Big const&)", "noise", []],
    );
  });

  it("compares x86 with Arm in time, though both sampled cycles", async () => {
    const arm = build({ "slow.c": SLOW }, "aarch64-linux-gnu-gcc -O2 -g slow.c");
    const before = plant(slow, COSTS, { event: CYCLES, frequency: 1000, period: 3_500_000 });
    const after = plant(
      arm,
      { "^probe \\S+:7 ": 2000, "^steady \\S+:14 ": 2000 },
      { event: CYCLES, frequency: 2000, period: 1_300_000 },
    );
    const result = await diff(before, after);
    assert.deepEqual([result.total.name, result.total.estimated, result.events], ["time", true, []]);
    assert.deepEqual(byName(result), { probe: [2000, 1000, "better"], steady: [1000, 1000, "noise"] });
    assert.deepEqual(
      result.lines.map(({ line }) => line),
      [7, 14],
    );
    assert.deepEqual(codesOf(result), ["different-architectures", "estimated-time"]);
    assert.equal((await diff(before, before)).total.name, "cycles");
    assert.deepEqual(inMs((await diff(baseline, before)).total), [3000, 3000, "noise"]);
  });

  it("refuses runs that measure nothing alike", async () => {
    const spe = writeSyntheticRun(crossBuildExample());
    for (const other of [
      plant(slow, COSTS, { event: CYCLES }),
      plant(slow, COSTS, { event: CACHE_MISSES }),
      spe,
    ])
      await assert.rejects(
        diff(baseline, other),
        /measure nothing alike: perf.data has cpu-clock; .* same event/,
      );
    const { total, functions } = await diff(spe, spe, { event: "l1-miss" });
    assert.ok(
      total.before > total.samples.before && total.after === sum(functions.map(({ after }) => after)),
    );
  });

  it("calls a doubled cost worse, though the code and the command are the same", async () => {
    const perfArguments = ["./slow", "input"];
    const doubled = plant(slow, { "^probe \\S+:7 ": 4240, "^steady \\S+:14 ": 2120 }, { perfArguments });
    const { verdict, total, functions } = await diff(plant(slow, COSTS, { perfArguments }), doubled);
    assert.deepEqual(
      [verdict, total.verdict, ...functions.map((row) => row.verdict)],
      Array(4).fill("worse"),
    );
  });

  it("takes no two builds for one because their build ids are equal", async () => {
    const [old, next] = [SLOW, FIXED].map((text) =>
      build({ "a.c": text }, "gcc -O2 -g -Wl,--build-id=0x1122334455667788 a.c"),
    );
    const before = plant(old, COSTS, { buildId: "1122334455667788" });
    const after = plant(
      next,
      { "^probe \\S+:9 ": 4000, "^steady \\S+:16 ": 1000 },
      { buildId: "1122334455667788" },
    );
    assert.deepEqual(
      (await diff(before, after)).lines.map(({ lines, verdict }) => [lines, verdict]),
      [
        [{ before: [7], after: [9] }, "worse"],
        [{ before: [14], after: [16] }, "noise"],
      ],
    );
    assert.deepEqual(codesOf(await diff([before, after], before)), ["unlike-repeats"]);
  });

  it("calls no function or line better that only lost its symbols or its debug information", async () => {
    for (const [flag, rows] of [
      ["-s", "functions"],
      ["--strip-debug", "lines"],
    ]) {
      const bare = build({ "slow.c": SLOW }, "gcc -O2 -g slow.c", "bare", `strip ${flag} bare`);
      const gone = (await diff(baseline, plant(bare, COSTS)))[rows].filter(({ after }) => after === 0);
      assert.deepEqual(
        gone.map(({ verdict }) => verdict),
        ["unknown", "unknown"],
        flag,
      );
    }
  });

  it("cannot tell of unchanged functions that move by unlike amounts, but can when one or all of them move", async () => {
    const text = fs.readFileSync(path.join(PROGRAMS, "mixed.c"), "utf8");
    const [old, next] = [text, text.replace("* value + 7", "* value + 9")].map((each) =>
      build({ "a.c": each }, "gcc -O2 -g a.c"),
    );
    const names = ["chain", "divide", "branchy", "stream", "scatter"];
    const recorded = (program, percents) =>
      plant(program, Object.fromEntries(names.map((name, index) => [`^${name} `, 20 * percents[index]])));
    const before = recorded(old, [100, 100, 100, 100, 100]);
    const worse = async (...percents) => {
      const { functions } = await diff(before, recorded(next, percents));
      return names.filter((name) => functions.find((row) => row.name === name).verdict === "worse");
    };
    assert.deepEqual(await worse(130, 105, 125, 150, 200), ["chain"]);
    const { total, functions } = await diff(before, recorded(next, [130, 105, 125, 150, 260]));
    assert.deepEqual(
      [total, ...names.map((name) => functions.find((row) => row.name === name))].map(
        ({ verdict }) => verdict,
      ),
      ["worse", "worse", "noise", "unknown", "unknown", "worse"],
    );
    assert.deepEqual(await worse(100, 101, 99, 130, 102), ["stream"]);
    assert.deepEqual(await worse(130, 131, 129, 133, 128), names);
  });

  it("prints no secret of a command", async () => {
    const file = plant(slow, COSTS, { perfArguments: ["./slow", "--token", "hunter2"] });
    assert.doesNotMatch(
      JSON.stringify(await diff(file, plant(slow, COSTS, { perfArguments: ["./slow"] }))),
      /hunter2/,
    );
  });

  it("warns of runs that are not comparable", async () => {
    const before = plant(slow, COSTS, { perfArguments: ["./slow", "1"] });
    const codes = async (options) => codesOf(await diff(before, plant(slow, COSTS, options)));
    assert.deepEqual(await codes({ perfArguments: ["./slow", "2"] }), ["different-commands"]);
    assert.deepEqual(await codes({ perfArguments: ["-p", "7", "--", "sleep", "3"] }), ["fixed-duration"]);
    assert.deepEqual(await codes({ more: [lost(900)] }), ["lost-samples"]);
    assert.deepEqual(codesOf(await diff([baseline, plant(fixed, { "^probe": 3000 })], baseline)), [
      "unlike-repeats",
    ]);
  });

  it("averages repeats, and takes their spread for the noise", async () => {
    const side = (...counts) => counts.map((count) => plant(slow, { "^probe": count }));
    const after = side(5150, 5200, 5250);
    assert.deepEqual(inMs((await diff(side(3950, 4000, 4050), after)).total), [4000, 5200, "worse"]);
    assert.deepEqual(inMs((await diff(side(3000, 4000, 5000), after)).total), [4000, 5200, "unknown"]);
    assert.deepEqual(inMs((await diff(side(4000, 5000, 6000), after)).total), [5000, 5200, "noise"]);
  });
});

describe("comparing Rust across a rebuild", () => {
  it("pairs functions whose hashes differ, in either mangling", async () => {
    const text =
      "#[inline(never)] fn spin(n: usize) -> usize { n * n }\nfn main() { std::process::exit(spin(std::env::args().count()) as i32) }";
    const [first, ...others] = ["-C metadata=a", "-C metadata=b", "-C symbol-mangling-version=v0"].map(
      (flags) =>
        plant(build({ "a.rs": text }, `rustc -O -C prefer-dynamic ${flags} a.rs`), {
          "^_[ZR]\\S*4spin": 500,
        }),
    );
    for (const other of others)
      assert.deepEqual(byName(await diff(first, other)), { "a::spin": [500, 500, "noise"] });
  });
});
