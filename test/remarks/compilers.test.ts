import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { newMachine } from "../runs/machine";
import { scratch } from "../support/files";
import { codesOf, requires, run } from "../support/tools";
import { filesIn, kindsOn, lineWith, recordedProject } from "./project";

describe("gcc's remarks", () => {
  requires("x86-64", "gcc", "perf");
  let project;
  before(() => (project = recordedProject("gcc", ["-O3", "-DSCALE=3"])));

  it("come from a replay that leaves the project as it was, and only where the hot code bears them out", () => {
    project.setDatabase({
      arguments: [...project.words, "-MD", "-MF", "work.d", "-save-temps", "-c", "-o", "work.o"],
    });
    const before = filesIn(project.cwd);
    const annotated = project.annotated();
    assert.deepEqual(
      ["vector", "sum", "call", "cold"].map((mark) => kindsOn(annotated, lineWith(mark))),
      [["vectorised"], ["not-vectorised"], ["not-inlined", "not-vectorised"], []],
    );
    assert.match(annotated.remarks.find(({ source }) => source.line === lineWith("sum")).message, /in order/);
    assert.deepEqual(filesIn(project.cwd), before);
  });

  it("are cited by explain, and listed by annotate", () => {
    project.setDatabase({
      command: `ccache gcc -g -I../include -O3 -DSCALE=3 -c "../src/work é.c" -o work.o`,
    });
    const { answers } = project.json("explain", project.recording, "--remarks");
    assert.match(
      answers.find(({ cause }) => cause === "chain").evidence.at(-1),
      /^A remark on line 8: Not vectorised/,
    );
    assert.match(
      project.text("annotate", project.recording, "-f", "work", "--remarks").stdout,
      /stride is not inlined/,
    );
  });

  it("are marked as of other code when the flags have changed", () => {
    project.setDatabase({ arguments: [...project.words, "-O1"] });
    assert.ok(codesOf(project.annotated()).includes("remarks-of-other-code"));
  });

  it("are refused with the cause, and the listing stays", () => {
    const causeOf = ({ problems, remarks, instructions }) => {
      assert.ok(remarks === undefined && instructions.length > 0);
      return problems.find(({ code }) => code === "no-remarks").message;
    };
    const database = path.join(project.directory, "compile_commands.json");
    fs.writeFileSync(database, "[{");
    assert.match(causeOf(project.annotated()), /is not a compilation database/);
    fs.rmSync(database);
    assert.match(causeOf(project.annotated()), /SCALE.*compile_commands\.json/);
    const elsewhere = newMachine().json("annotate", project.recording, "-f", "work", "--remarks");
    assert.match(causeOf(elsewhere), /Ask from the folder of its project/);
    fs.appendFileSync(path.join(project.cwd, "src/work é.c"), "\n");
    assert.match(causeOf(project.annotated()), /has changed since the build/);
  });
});

describe("clang's remarks", () => {
  requires("x86-64", "clang-19", "perf");

  it("need no database where the usual flags give the same code", () => {
    const annotated = recordedProject("clang-19", ["-O2"], "#define SCALE 3\n").annotated();
    assert.deepEqual(kindsOn(annotated, lineWith("vector")), ["vectorised"]);
    assert.match(
      annotated.remarks.find(({ source }) => source.line === lineWith("sum")).message,
      /reorder floating-point/,
    );
  });
});

describe("Go's remarks", () => {
  requires("x86-64", "go", "perf");

  it("name an escape, a call that is not inlined, and a bounds check", () => {
    const source = `package main
var kept *[4]int
var table = make([]int, 100)
//go:noinline
func pick(i int) int { return i % 100 }
func main() {
	for i := 0; i < 8000000; i++ {
		kept = &[4]int{i}
		table[pick(i)]++
	}
}`;
    const { json, options } = newMachine(scratch({ "main.go": source, "go.mod": "module example\n" }));
    options.env.GOCACHE = run("go", ["env", "GOCACHE"]).trim();
    run("go", ["build", "-o", "program", "."], options);
    json("record", "--no-keep", "--", "./program");
    const annotated = json("annotate", "perf.data", "-f", "main.main", "--remarks");
    assert.deepEqual(
      [kindsOn(annotated, 8), kindsOn(annotated, 9)],
      [["escape"], ["bounds-check", "not-inlined"]],
    );
  });
});
