import assert from "node:assert/strict";
import { LOAD_LINE, plantSkid, plantUnsureSkid } from "../support/plantedSkid";
import { asmheatJson, assertFails, CLI, codesOf, run, sum } from "../support/tools";

describe("skid, loops and findings on the command line, on a synthetic recording", () => {
  let planted;
  const annotate = (...args) => asmheatJson("annotate", [planted.recording, ...args]);
  const analyze = (name, ...args) => asmheatJson("analyze", [planted.binary, "--function", name, ...args]);
  const rulesOf = ({ findings }) => findings.map(({ rule }) => rule);
  const text = (args, env = {}) =>
    run(process.execPath, [CLI, "annotate", ...args], { env: { ...process.env, ...env } });
  const rowOf = (listing, { address }) =>
    listing.split("\n").find((row) => row.includes(` ${address.slice(2)}  `));

  before(() => (planted = plantSkid()));

  it("blames the load, keeps the measured counts, and ranks the findings", () => {
    const { instructions, findings, skid, core, problems } = annotate();
    const [load, suspect] = [planted.load, planted.suspect].map(({ address }) =>
      instructions.find((instruction) => instruction.address === address),
    );
    assert.deepEqual([load.samples, suspect.samples], [{ cycles: 20 }, { cycles: 8020 }]);
    assert.ok(load.blame > 0.9 && suspect.blame < 0.1);
    assert.ok(Math.abs(sum(instructions.map(({ blame }) => blame)) - 1) < 1e-9);
    const flag = findings.find(({ rule }) => rule === "skid");
    assert.deepEqual([flag.address, flag.related[0]], [suspect.address, load.address]);
    const hazard = findings.find(({ rule }) => rule === "missing-load");
    for (const part of [hazard.summary, hazard.evidence, hazard.fix.assembly, hazard.fix.source])
      assert.ok(hazard.message.includes(part));
    assert.ok(findings.every(({ share }, rank) => rank === 0 || share <= findings[rank - 1].share));
    assert.deepEqual([skid.status, problems], ["corrected", []]);
    assert.match(core.standIn, /stand-in/);
  });

  it("shows the estimate beside what was measured with --measured, marks both ends, and ends with the findings", () => {
    const listing = text([planted.recording, "--measured"]);
    assert.match(listing, /^ +cycles +estimate$/m);
    assert.match(rowOf(listing, planted.load), /^ +0\.\d\d% +9\d\.\d\d% /);
    assert.match(listing, new RegExp(`▲ skid from ${planted.load.address.slice(2)}`));
    assert.match(listing, new RegExp(`likely cause of the samples at ${planted.suspect.address.slice(2)}`));
    assert.match(listing, /cycles? per iteration, \w+-bound\n[^]*Estimate for Neoverse N1 \(a stand-in\)/);
    const findings = listing.slice(listing.indexOf("costliest first"));
    assert.match(findings, /missing-load at \w+, grid\.c:31[^]*In assembly:[^]*In source:/);
    assert.ok(findings.split("\n").every((line) => line.length <= 100));
    assert.match(listing, /▲ \[1\] missing-load[^]*\n1 finding, costliest first\n\n\[1\] missing-load/);
    assert.doesNotMatch(findings, /^\[\d\] skid/m);
  });

  const redRows = (recording, ...flags) => {
    const listing = text([recording, ...flags], { FORCE_COLOR: "1", NO_COLOR: "" });
    return planted.body.filter((op) => rowOf(listing, op).includes("\x1b[31m"));
  };

  it("colours and ranks by a confident estimate, and as measured with --measured", () => {
    const firstLine = (...flags) => /hottest lines.*\n(.*)/.exec(text([planted.recording, ...flags]))[1];
    assert.deepEqual(redRows(planted.recording), [planted.load]);
    assert.deepEqual(redRows(planted.recording, "--measured"), [planted.suspect]);
    assert.deepEqual(
      [firstLine(), firstLine("--measured")].map((row) => row.includes(LOAD_LINE)),
      [true, false],
    );
    const share = (100 * 8020) / (8000 + 20 * planted.body.length);
    for (const flags of [[], ["--measured"]])
      assert.equal(
        parseFloat(rowOf(text([planted.recording, ...flags]), planted.suspect)),
        Number(share.toFixed(2)),
      );
    assertFails(["annotate", planted.recording, "--measured", "--corrected"], 2, /either/);
  });

  it("colours a report by the estimate too", () => {
    const html = run(process.execPath, [CLI, "report", planted.recording, "--format", "html"]);
    const hottest = [...html.matchAll(/class="[^"]*heat-?5[^"]*">([^<]*)/g)].map(([, row]) => row);
    assert.deepEqual(
      hottest.map((row) => / ldr /.test(row)),
      // Once in the hot loop, and once in the listing.
      [true, true],
    );
  });

  it("colours as measured where several loads are as likely, unless --corrected is given", () => {
    const { recording, pile } = plantUnsureSkid();
    const isRed = (...flags) =>
      rowOf(text([recording, ...flags], { FORCE_COLOR: "1", NO_COLOR: "" }), pile).includes("\x1b[31m");
    const { skid, findings } = asmheatJson("annotate", [recording]);
    assert.deepEqual(
      [skid.confident, findings.find(({ rule }) => rule === "skid").confidence],
      [false, "low"],
    );
    assert.deepEqual([isRed(), isRed("--corrected")], [true, false]);
    assert.match(text([recording]), /Heat: as measured\. The skid correction is unsure[^]*^ +perf +cycles$/m);
  });

  it("corrects neither precise samples nor too few", () => {
    for (const [options, status, title] of [
      [{ exact: true }, "precise", /^; .*are precise/m],
      [{ scale: 0.02 }, "not-enough-evidence", /^; Too few samples/m],
    ]) {
      const recording = planted.record("other.data", options);
      const result = asmheatJson("annotate", [recording]);
      assert.deepEqual(
        [result.skid.status, codesOf(result), rulesOf(result).includes("skid")],
        [status, [], false],
      );
      const listing = text([recording, "-f", "sum_by_columns", "--corrected"]);
      assert.match(listing, title);
      assert.doesNotMatch(listing, /is an estimate/);
    }
  });

  it("turns rules off, and takes a core", () => {
    const off = rulesOf(annotate("--disable", "skid,software-crc", "--disable", "missing-load"));
    assert.ok(!off.includes("skid") && !off.includes("missing-load"));
    assert.equal(annotate("--core", "neoverse-v2").core.id, "neoverse-v2");
    const results = ["cortex-a78", "neoverse-v2"].map((core) => annotate("--core", core));
    const standsIn = ({ problems }) => problems.some(({ code }) => code === "core-stand-in");
    assert.deepEqual(results.map(standsIn), [true, false]);
    assert.deepEqual(results.flatMap(codesOf), []);
  });

  it("analyzes a binary with no recording, nested loops too", () => {
    const { loops, instructions, events, skid } = analyze("sum_by_columns", "--core", "cortex-a55");
    assert.deepEqual([events, skid, instructions[0].samples, instructions[0].blame], [[], null, {}, 0]);
    const [outer, inner] = loops;
    assert.deepEqual([outer.depth, outer.cycles, inner.depth, inner.path], [1, null, 2, "only"]);
    // An A55 issues at most two instructions a cycle.
    assert.ok(inner.cycles >= planted.body.length / 2 && inner.chain.length > 0);
    assert.ok(rulesOf(analyze("signal_both")).includes("redundant-barrier"));
    assert.ok(analyze("main").loops.some(({ callsLeftOut }) => callsLeftOut));
  });

  it("shows where a function that was only inlined went", () => {
    const result = analyze("publish");
    assert.deepEqual([result.function.name, codesOf(result)], ["signal_both", ["inlined"]]);
  });
});
