import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { newMachine } from "../runs/machine";
import { scratch } from "../support/files";
import { requires, run } from "../support/tools";
import { filesIn, kindsOn, lineWith, recordedProject } from "./project";

describe("remarks from a Ninja build", () => {
  requires("x86-64", "gcc", "perf", "ninja");

  it("use the command that Ninja lists", () => {
    const project = recordedProject("gcc", ["-O3", "-DSCALE=3"]);
    const rules =
      "rule cc\n  command = gcc -g -I../include -O3 -DSCALE=3 -c $in -o $out\nbuild work.o: cc ../src/work$ é.c\n";
    fs.writeFileSync(path.join(project.directory, "build.ninja"), rules);
    assert.deepEqual(kindsOn(project.annotated(), lineWith("vector")), ["vectorised"]);
  });
});

describe("remarks from a Cargo package", () => {
  requires("x86-64", "cargo", "perf");

  it("are of the crate that holds the function, and leave its target folder alone", () => {
    const library = `#[inline(never)]
pub fn total(values: &[f32], picks: &[usize]) -> f32 {
    let mut sum = 0.0;
    for &pick in picks {
        sum += values[pick];
    }
    sum
}`;
    const main = `fn main() {
    let (values, picks) = (vec![1.0; 999], (0..999).collect::<Vec<_>>());
    println!("{}", (0..200000).map(|_| sums::total(std::hint::black_box(&values), &picks)).sum::<f32>());
}`;
    const manifest =
      '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n[profile.release]\ndebug = true\n';
    const { json, options, cwd, home } = newMachine(
      scratch({ "src/lib.rs": library, "src/main.rs": main, "Cargo.toml": manifest }),
    );
    options.env.RUSTUP_HOME ??= path.join(os.homedir(), ".rustup");
    run("cargo", ["build", "--release"], options);
    const recording = path.join(home, "perf.data");
    json("record", "--no-keep", "-o", recording, "--", "target/release/sums");
    const before = filesIn(cwd);
    const annotated = json("annotate", recording, "-f", "total", "--remarks");
    assert.ok(kindsOn(annotated, 5).includes("bounds-check"));
    assert.ok(annotated.remarks.some(({ kind }) => kind === "not-vectorised"));
    assert.deepEqual(filesIn(cwd), before);
  });
});
