import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { scratch } from "../support/files";
import { asmheat, asmheatJson, requires, run } from "../support/tools";
import { copyOfProject, edit, FAST, filesIn, PROJECTS, SLOW } from "./projects";

describe("trying flags in a project with a build system", () => {
  requires("x86-64", "perf", "cmake", "cargo", "go");

  for (const [system, build, program, flags] of [
    [
      "cmake",
      "cmake -B out -DCMAKE_BUILD_TYPE=Debug && cmake --build out --target report",
      "bin/report",
      "-O0",
    ],
    ["cargo", "cargo build", "target/debug/tally-kit", "-C opt-level=0"],
    ["go", "go build -gcflags='all=-N -l' -o report ./cmd/report", "./report", "GOFLAGS=-gcflags=all=-N"],
  ]) {
    it(`builds both copies away from the outputs of ${system}`, () => {
      const cwd = copyOfProject(system);
      // Only an optimiser sees that most of this is nothing.
      edit(path.join(cwd, PROJECTS[system].source), SLOW, `${FAST}${" + item - item".repeat(8)}`);
      run("sh", ["-c", build], { cwd });
      const recording = path.join(scratch(), "perf.data");
      asmheatJson("record", ["-o", recording, "--", program], { cwd });
      const before = filesIn(cwd);
      const tried = (...args) => asmheatJson("try", [recording, ...args, "--", program], { cwd }).verdict;
      assert.deepEqual([tried(), tried(`--flags=${flags}`)], ["faster", "slower"]);
      assert.deepEqual(filesIn(cwd), before);
    });
  }
});

describe("benchmarks of other harnesses", () => {
  requires("x86-64", "perf", "cmake", "cargo");

  function assertFasterAfterEdit(system, cwd, target) {
    const record = () =>
      asmheat(["record", "-o", path.join(scratch(), "perf.data"), "--target", target, "--verdict"], { cwd });
    record();
    edit(path.join(cwd, PROJECTS[system].source), SLOW, FAST);
    const { stdout, stderr } = record();
    assert.match(stdout, /^[\d.]+x faster \(.*\n$/m, stderr);
  }

  it("compares Google Benchmark's by the iteration", () =>
    assertFasterAfterEdit("cmake", copyOfProject("cmake"), "BM_Tally"));

  it("compares Criterion's by the iteration, and keeps its results out of the project", () => {
    const cwd = copyOfProject("cargo");
    fs.appendFileSync(
      path.join(cwd, "Cargo.toml"),
      '\n[dev-dependencies]\ncriterion = { version = "0.5", default-features = false }\n',
    );
    const bench = `use criterion::*;
fn all(c: &mut Criterion) {
    c.bench_function("tally 10k", |b| b.iter(|| tally_kit::sums::tally(black_box(10_000), black_box(1024))));
    c.bench_function("tally 10k again", |_| panic!());
}
criterion_group!(benches, all);
criterion_main!(benches);`;
    fs.writeFileSync(path.join(cwd, "benches/speed.rs"), bench);
    const before = fs.readdirSync(cwd);
    assertFasterAfterEdit("cargo", cwd, "tally 10k");
    assert.deepEqual(fs.readdirSync(cwd), before);
  });
});
