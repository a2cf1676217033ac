import assert from "node:assert/strict";
import fc from "fast-check";
import { fromCommand, guessedReplays } from "../../server/measure/remarks/cFamily";
import { parseRemarks } from "../../server/measure/remarks/parse";
import { runs } from "../support/random";

/** What follows the place, and the kind, message and callee that it gives. */
const FORMS = [
  [": missed: not vectorized: control flow in loop.", "not-vectorised", "control flow in loop"],
  [": missed: not vectorized: no vectype for stmt: _1 = *_16;", "not-vectorised", ""],
  [
    ": optimized: loop vectorized using 16 byte vectors",
    "vectorised",
    "loop vectorized using 16 byte vectors",
  ],
  [
    ": missed:   not inlinable: int f(a, b)/1 -> int g(c, d)/2, call is unlikely",
    "not-inlined",
    "call is unlikely",
    "int g(c, d)",
  ],
  [
    ": remark: loop not vectorized: no bounds [-Rpass-analysis=loop-vectorize]",
    "not-vectorised",
    "no bounds",
  ],
  [
    ": remark: '_Z1gv' not inlined into 'f' because too costly [-Rpass-missed=inline]",
    "not-inlined",
    "too costly",
    "_Z1gv",
  ],
  [" loop-vectorize (missed): loop not vectorized", "not-vectorised", ""],
  [": moved to heap: name", "escape", "moved to heap: name"],
  [": cannot inline (*T).g: marked go:noinline", "not-inlined", "marked go:noinline", "(*T).g"],
];

describe("reading a compiler's remarks", () => {
  it("finds each among any other output, whatever its file is called", () => {
    const fileName = fc.string({ minLength: 1, unit: fc.constantFrom(..."ab /.é-()") });
    const noise = fc.string().filter((text) => !/:\d+:\d/.test(text));
    const property = fc.property(
      fc.constantFrom(...FORMS),
      fileName,
      fc.nat(1e6),
      noise,
      fc.constantFrom("\n", "\r\n"),
      ([rest, kind, message, callee], file, line, other, end) => {
        const found = parseRemarks([other, `${file}:${line}:7${rest}`, other].join(end));
        assert.deepEqual(
          found.map((each) => [each.kind, each.file, each.line, each.message, each.callee]),
          [[kind, file, line, message, callee]],
        );
      },
    );
    fc.assert(property, runs(200));
  });
});

describe("the command of a replay", () => {
  it("keeps no output of the build's own", () => {
    const words =
      "ccache g++ -O2 -MD -MT a.o -MF a.d -Wp,-MMD,b.d -oa.o -o a.o -fdump-tree-all=x -Dx -c a.cpp".split(
        " ",
      );
    const command = fromCommand({ directory: "/", words }, "GNU C++17").command("OUT");
    assert.deepEqual(
      [command.slice(0, 5), command.slice(-2)],
      [
        ["g++", "-O2", "-Dx", "-c", "a.cpp"],
        ["-o", "OUT"],
      ],
    );
  });

  it("takes from a binary only the flags that name no file or plugin", () => {
    const producer =
      "GNU C17 12.2.0 -march=x86-64 -O3 -fplugin=x -fno-plt -specs=x -B. -wrapper sh @x -fprofile-use=x -fauto-profile=x -mllvm";
    const [replay] = guessedReplays("/p/a.c", [], "/p", producer);
    assert.deepEqual(replay.command("OUT").slice(0, 6), [
      "gcc-12",
      "-g",
      "-march=x86-64",
      "-O3",
      "-fno-plt",
      "-idirafter",
    ]);
  });
});
