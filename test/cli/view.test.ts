import assert from "node:assert/strict";
import path from "node:path";
import { stripVTControlCharacters } from "node:util";
import { copyOfExample, PROGRAMS, scratch } from "../support/files";
import {
  asmheat,
  asmheatJson,
  assertFails,
  attempt,
  CLI,
  codesOf,
  perfRecord,
  requires,
  run,
  sum,
} from "../support/tools";

describe("the command line", () => {
  for (const [args, message] of [
    ["", /Name a command/],
    ["constructor", /no command "constructor"/],
    ["top", /Name the recording/],
    ["top a --bogus", /--bogus/],
    ["top a --limit 1,5", /whole number/],
    ["annotate a --function", /--function/],
    ["record", /either a command/],
    ["record --duration 0,5 -- true", /seconds such as/],
    ["record --mode fast -- true", /--mode takes/],
  ]) {
    it(`exits with 2 for "${args}"`, () => assertFails(args.split(" ").filter(Boolean), 2, message));
  }

  it("says why a file is no recording", () => {
    const cwd = scratch({
      empty: "",
      "notes.txt": "hello, world",
      short: "PERFILE2h",
      swapped: "2ELIFREP",
      program: "\x7fELF\x02\x01\x01\x00",
    });
    for (const [file, message] of [
      ["empty", /not a perf recording: it is empty/],
      ["notes.txt", /not a perf recording.*perf record/],
      ["program", /it is a program/],
      ["short", /cut short/],
      ["swapped", /big-endian/],
      ["missing", /no such file/],
      [".", /is a folder/],
      ["/dev/zero", /pipe or device/],
    ]) {
      assertFails(["top", file, "--json"], 1, message, { cwd });
    }
  });
});

describe("asmheat top and annotate", () => {
  requires("x86-64", "perf", "gcc", "g++", "script");
  let grid, shapes;
  const annotate = (recording, name) => asmheatJson("annotate", [recording, "--function", name]);

  before(() => {
    const cwd = copyOfExample();
    run("sh", ["-c", `gcc -g -O2 grid.c -o grid && g++ -g -O2 "${PROGRAMS}/shapes.cpp" -o shapes`], { cwd });
    grid = perfRecord(path.join(cwd, "grid.data"), [path.join(cwd, "grid"), "5"], ["-e", "page-faults:u"]);
    shapes = perfRecord(path.join(cwd, "shapes.data"), [path.join(cwd, "shapes"), "20"]);
  });

  it("lists rows that add up to each event's total", () => {
    const { events, functions } = asmheatJson("top", [grid]);
    assert.equal(events.length, 2);
    for (const { name, samples } of events)
      assert.equal(sum(functions.map((row) => row.samples[name])), samples);
  });

  it("needs neither perf nor binutils", () => {
    const { stdout } = asmheat(["annotate", grid], { env: { ...process.env, PATH: "/nowhere" } });
    assert.equal(stdout, asmheat(["annotate", grid]).stdout);
    assert.match(stdout, /^ +perf +time\b/m);
  });

  for (const flags of [[], ["--measured"]])
    it(`prints the percentages of perf annotate first, ${flags.length ? "with --measured" : "by default"}`, () => {
      const theirs = run("perf", [
        "annotate",
        "-i",
        shapes,
        "--stdio",
        "--no-source",
        "-s",
        "geometry::total<geometry::Point>",
      ]);
      const ours = asmheat([
        "annotate",
        shapes,
        ...flags,
        "-f",
        "_ZN8geometry5totalINS_5PointEEET_RKSt6vectorIS2_SaIS2_EE",
      ]).stdout;
      const shares = (text, row) =>
        [...text.matchAll(row)]
          .filter(([, share]) => Number(share) > 0)
          .map(([, share, address]) => [address, Number(share)]);
      const [expected, actual] = [
        shares(theirs, /^ +([\d.]+) +: +([0-9a-f]+):/gm),
        shares(ours, /^ {0,5}([\d.]+)%(?: +[<~\d.]+%)? +([0-9a-f]{4}) {2}\w+/gm),
      ];
      assert.ok(expected.length > 0);
      assert.deepEqual(
        actual.map(([address]) => address),
        expected.map(([address]) => address),
      );
      // An exact half may round either way.
      actual.forEach(([, share], index) => assert.ok(Math.abs(share - expected[index][1]) < 0.011));
    });

  it("finds a function by its mangled, demangled or short name, or its address", () => {
    const { name, symbol, address } = annotate(shapes, "shuffle_and_sort").function;
    assert.match(name, /^\(anonymous namespace\)::shuffle_and_sort\(/);
    for (const query of [name, symbol, address])
      assert.equal(annotate(shapes, query).function.address, address);
    assert.equal(annotate(shapes, "Square::area").function.name, "geometry::Square::area() const");
  });

  it("tells template copies apart by their arguments, and otherwise shows the hottest and lists the rest", () => {
    assert.match(annotate(shapes, "total<unsigned int>").function.name, /^geometry::total<unsigned int>/);
    const { function: shown, problems } = annotate(shapes, "total");
    const others = problems.find(({ code }) => code === "other-copies").message;
    assert.match(shown.name + others, /^(?=.*total<unsigned int>)(?=.*total<geometry::Point>)/);
  });

  it("shows where an inlined function went", () => {
    const result = annotate(grid, "mix");
    assert.deepEqual(codesOf(result), ["inlined"]);
    assert.ok(result.problems[0].message.includes(`Its code is in ${result.function.name} (`));
    assert.match(result.problems[0].message, /(?=.*fill \([\d.]+% of time\))(?=.*sum_by_columns \()/);
  });

  it("says when a function got no samples, or does not exist, and names what ran", () => {
    assert.match(
      annotate(grid, "deregister_tm_clones").problems[0].message,
      /got no samples.*The hottest code is.*fill/,
    );
    assertFails(["annotate", grid, "-f", "nothing_like_it"], 1, /No function.*The hottest code is.*fill/);
  });

  it("passes over an idle wrapper for the clone that ran", () => {
    const cwd = scratch({
      "p.c":
        "void work(void) {\n#pragma omp parallel num_threads(1)\nfor (volatile long i = 0; i < 100000000; i++);\n}\nint main(void) { work(); }",
    });
    run("gcc", ["-g", "-fopenmp", "p.c", "-o", "p"], { cwd });
    // A long period keeps a stray sample out of the wrapper.
    const recording = perfRecord(path.join(cwd, "perf.data"), [path.join(cwd, "p")], ["-c", "10000000"]);
    assert.equal(annotate(recording, "work").function.name, "work._omp_fn.0");
  });

  it("sorts by --event", () => {
    assert.match(
      asmheat(["annotate", grid, "-e", "page-faults", "-f", "fill"]).stdout,
      /of the program's page-faults/,
    );
    for (const name of ["cpu-clock:u", "cpu-clock", "time"])
      assert.match(asmheat(["top", grid, "-e", name]).stdout, /samples of time/);
    assertFails(["top", grid, "-e", "bogus"], 1, /It has: cpu-clock, page-faults/);
  });

  it("colours a terminal, and only a terminal", () => {
    const onTerminal = (env) =>
      run("script", ["-qec", `"${process.execPath}" "${CLI}" top "${grid}" 2>/dev/null`, "/dev/null"], {
        env: { ...process.env, TERM: "xterm", ...env },
      }).replaceAll("\r", "");
    const piped = asmheat(["top", grid]).stdout;
    assert.notEqual(onTerminal({ NO_COLOR: "" }), piped);
    assert.equal(stripVTControlCharacters(onTerminal({ NO_COLOR: "" })), piped);
    assert.equal(onTerminal({ NO_COLOR: "1" }), piped);
  });

  it("ends quietly when its reader goes away", () => {
    assert.equal(
      attempt("sh", ["-c", `"${process.execPath}" "${CLI}" annotate "${shapes}" -f main --json | true`])
        .stderr,
      "",
    );
  });

  it("prints notes after a long listing that a slow reader holds up, and not within it", () => {
    const cwd = scratch({
      "long.c": 'int main(void) { for (int i = 0; i < 200000; i++) asm(".rept 5000; nop; .endr"); }',
    });
    run("gcc", ["long.c", "-o", "long"], { cwd });
    const recording = perfRecord(path.join(cwd, "perf.data"), [path.join(cwd, "long")]);
    const { stdout, stderr } = asmheat(["annotate", recording]);
    assert.match(stderr, /no debug info/);
    const held = `"${process.execPath}" "${CLI}" annotate "${recording}" 2>&1 | (read -r line; echo "$line"; sleep 1; cat)`;
    assert.equal(run("sh", ["-c", held]), stdout + stderr);
  });

  it("prints no control character from a symbol or a source line", () => {
    const cwd = scratch({
      "odd.c": "int main(void) { for (volatile long i = 0; i < 100000000; i++); /* \x1b[2J */ }",
    });
    run(
      "sh",
      ["-c", "gcc -g odd.c -o odd && objcopy --redefine-sym \"main=$(printf 'm\\033[31m\\nx')\" odd"],
      { cwd },
    );
    const recording = perfRecord(path.join(cwd, "perf.data"), [path.join(cwd, "odd")]);
    for (const command of ["top", "annotate"]) {
      const { stdout } = asmheat([command, recording]);
      assert.ok(stdout.includes("m\ufffd[31m\ufffdx") && !stdout.includes("\x1b"));
    }
  });
});
