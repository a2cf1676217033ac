import assert from "node:assert/strict";
import path from "node:path";
import { listTargets } from "../../server/engine/targets";
import { lineOf, scratch } from "../support/files";
import { asmheat, asmheatJson, assertFails, codesOf, requires, run } from "../support/tools";
import { copyOfProject, edit, FAST, filesIn, PROJECTS, SLOW } from "./projects";

const namesIn = (cwd) =>
  asmheatJson("targets", [], { cwd }).targets.map(({ name, kind }) => `${name}: ${kind}`);

/** Records a target, and gives what its program printed. Its hottest line must be the division, in the project's own file. */
function record(system, cwd, ...args) {
  const output = path.join(scratch(), "perf.data");
  const { status, stdout, stderr } = asmheat(["record", "--json", "-o", output, "--target", ...args], {
    cwd,
  });
  assert.equal(status, 0, stderr);
  const { answers, ending } = JSON.parse(stdout);
  const file = path.join(cwd, PROJECTS[system].source);
  assert.deepEqual(ending, { kind: "exited", status: 0 });
  assert.deepEqual(answers[0].source, { file, line: lineOf(file, SLOW) });
  return stderr;
}

function verdictAfterEdit(system, cwd, target) {
  edit(path.join(cwd, PROJECTS[system].source), SLOW, FAST);
  const args = ["record", "-o", path.join(scratch(), "perf.data"), "--target", target, "--verdict"];
  return asmheat(args, { cwd }).stdout.trim().split("\n").at(-1);
}

async function firstFor(system, cwd, count) {
  const { source, name } = PROJECTS[system];
  const file = path.join(cwd, source);
  const { targets } = await listTargets(path.dirname(file), { file, line: lineOf(file, SLOW), name }, {});
  return {
    first: targets.slice(0, count).map(({ target }) => target.name),
    without: targets.flatMap(({ target, relation }) => (relation === "none" ? target.name : [])),
  };
}

describe("a CMake project's targets", () => {
  requires("x86-64", "perf", "cmake", "make", "g++");

  it("are listed, built with the user's options, and timed, with no change to the project", async () => {
    const cwd = copyOfProject("cmake");
    run("cmake", ["-B", "out/debug", "-DTALLY_GREETING=ON", "-DCMAKE_BUILD_TYPE=Debug"], { cwd });
    const before = filesIn(cwd);
    assert.deepEqual(namesIn(path.join(cwd, "checks")), [
      ...[
        "other: program",
        "report: program",
        "speed: benchmark",
        "speed/BM_Tally: benchmark",
        "speed/BM_TallyNothing: benchmark",
      ],
      ...[
        "unit: test",
        "unit/Tally.Grows: test",
        "unit/Tally.GrowsNot: test",
        "unit/Sizes.Fit: test",
        "ctest/many-rounds: test",
      ],
    ]);
    assert.deepEqual(await firstFor("cmake", cwd, 2), {
      first: ["speed/BM_Tally", "unit/Tally.Grows"],
      without: ["other"],
    });
    assert.match(record("cmake", cwd, "many-rounds"), /^hello\n\d+ a=b$/m);
    assert.match(record("cmake", cwd, "Tally.Grows"), /PASSED +\] 1 test\./);
    assert.deepEqual(filesIn(cwd), before);
    // The function is in a shared library, whose old build has to be the one that runs.
    assert.match(verdictAfterEdit("cmake", cwd, "Tally.Grows"), /^[\d.]+x faster \([\d.]+-[\d.]+\)\. Now /);
  });

  it("name the cause when they cannot be listed or built", () => {
    const broken = scratch({ "CMakeLists.txt": "project(x NONE)\nfind_package(Nowhere CONFIG REQUIRED)\n" });
    assertFails(["targets"], 1, /cmake failed in .*Could not find a package configuration file/, {
      cwd: broken,
    });
    assertFails(["targets"], 1, /No Cargo, Go, CMake, .NET or Java project/, { cwd: scratch() });
  });
});

describe("a Cargo project's targets", () => {
  requires("x86-64", "perf", "cargo");

  it("are listed and built, with no change to the project", async () => {
    const cwd = copyOfProject("cargo");
    const before = filesIn(cwd);
    assert.deepEqual(namesIn(cwd).sort(), [
      ...["demo: example", "speed: benchmark", "tally-kit: program", "tally_kit.test: test"],
      ...[
        "tally_kit/sums::tests::grows: test",
        "tally_kit/sums::tests::grows_not: test",
        "whole/starts_at_one: test",
        "whole: test",
      ],
    ]);
    assert.deepEqual((await firstFor("cargo", cwd, 3)).first, [
      "tally_kit/sums::tests::grows",
      "whole/starts_at_one",
      "speed",
    ]);
    assert.match(record("cargo", cwd, "grows"), /1 passed; 0 failed; 0 ignored/);
    for (const target of ["demo", "speed", "tally-kit"]) record("cargo", cwd, target);
    assert.deepEqual(filesIn(cwd), before);

    edit(path.join(cwd, "tests/whole.rs"), "#[test]", '#[cfg(feature = "extra")]\n#[test]');
    assertFails(["record", "--target", "starts_at_one"], 1, /is not in the program that was built/, { cwd });
    edit(path.join(cwd, "src/sums.rs"), SLOW, "% nothing");
    assertFails(["record", "--target", "demo"], 1, /cargo failed in .*cannot find value `nothing`/, { cwd });
    assertFails(["record", "--target", "dem"], 1, /no target "dem".*"demo"/, { cwd });
  });
});

describe("a Go project's targets", () => {
  requires("x86-64", "perf", "go");

  it("are listed and built, and a benchmark is not judged by how long it ran", async () => {
    const cwd = copyOfProject("go");
    const before = filesIn(cwd);
    assert.deepEqual(namesIn(cwd), [
      ...["other: program", "report: program", "sums.test: test"],
      ...["sums/TestGrows: test", "sums/TestGrowsNot: test", "sums/BenchmarkTally: benchmark"],
    ]);
    assert.deepEqual(await firstFor("go", cwd, 2), {
      first: ["sums/BenchmarkTally", "sums/TestGrows"],
      without: ["other"],
    });
    assert.doesNotMatch(record("go", cwd, "TestGrows", "--", "-test.v"), /GrowsNot/);
    assert.match(record("go", cwd, "BenchmarkTally"), /^BenchmarkTally.* ns\/op/m);
    assert.deepEqual(filesIn(cwd), before);
    assert.match(verdictAfterEdit("go", cwd, "BenchmarkTally"), /^[\d.]+x faster /);
    const compared = asmheatJson("diff", ["last~1", "last"], { cwd });
    assert.deepEqual([compared.verdict, codesOf(compared).includes("fixed-duration")], ["unknown", true]);
  });
});
