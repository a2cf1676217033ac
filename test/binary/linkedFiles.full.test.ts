import assert from "node:assert/strict";
import path from "node:path";
import { assertLinesEqualSymbolizer, framesOf } from "../oracle/compare";
import { copyOfExample, PROGRAMS, scratch } from "../support/files";
import { asmheatJson, codesOf, requires, run } from "../support/tools";

/** A second unit, with C++ names, a cold part and a class that type units can hold. */
const OTHER = `#include <stdlib.h>
#include "mix.h"
namespace space { struct Box { unsigned a, b; unsigned both() const { return mix(a) + mix(b); } }; }
unsigned open(space::Box *box, int n) { unsigned s = 0; while (n--) { if (!box[n].a) abort(); s += box[n].both(); } return s; }
`;

describe("debug info in several files", () => {
  requires("x86-64", "perf", "gcc", "g++", "clang-19", "llvm-dwp-19", "llvm-symbolizer-19", "dwz", "rustc");
  let folder, binary;
  const sh = (script: string) => run("sh", ["-ec", script], { cwd: folder });
  const build = (compiler, flags = "") =>
    sh(`${compiler} -g -O2 ${flags} -c grid.c other.cpp && gcc grid.o other.o -o grid`);
  const hasInlinedMix = ({ instructions }) => instructions.some(({ source }) => source[0].function === "mix");

  beforeEach(() => {
    folder = copyOfExample({ "other.cpp": OTHER });
    binary = path.join(folder, "grid");
  });

  for (const compiler of ["gcc", "clang-19"]) {
    for (const flags of ["-gdwarf-5", "-gdwarf-4", "-gz -ffunction-sections -fdebug-types-section"]) {
      it(`reads .dwo files and their package as it does unsplit DWARF (${compiler} ${flags})`, () => {
        build(compiler, flags);
        const expected = assertLinesEqualSymbolizer(binary);
        build(compiler, `${flags} -gsplit-dwarf`);
        assert.deepEqual(framesOf(binary), expected);
        // llvm-dwp 19 never finishes on gcc's DWARF 5.
        if (compiler === "gcc" && flags !== "-gdwarf-4") return;
        sh("llvm-dwp-19 grid.dwo other.dwo -o grid.dwp && rm *.dwo");
        assert.deepEqual(framesOf(binary), expected);
      });
    }
  }

  it("reads split DWARF that clang left in the object files, after the build folder has moved", () => {
    build("clang-19", "-gsplit-dwarf=single -fdebug-compilation-dir=.");
    sh("mkdir bin && mv grid bin");
    const { frames, problems } = framesOf(path.join(folder, "bin/grid"));
    assert.ok([...frames.values()].some(([{ symbol }]) => symbol === "mix"));
    assert.deepEqual(problems, []);
  });

  for (const kind of ["packed", "unpacked"]) {
    it(`reads Rust's split-debuginfo=${kind}`, () => {
      sh(`rustc -g -O -Csplit-debuginfo=${kind} -Csymbol-mangling-version=v0 ${PROGRAMS}/collatz.rs -o grid`);
      const { frames } = assertLinesEqualSymbolizer(binary, /collatz/);
      assert.ok([...frames.values()].some((chain) => chain.length > 2));
    });
  }

  for (const pack of ["true", "llvm-dwp-19 -e grid -o grid.dwp && rm *.dwo"]) {
    it(`keeps ${pack === "true" ? ".dwo files" : "a package"} with the binary`, () => {
      const options = { env: { ...process.env, XDG_CACHE_HOME: scratch() } };
      const listing = () => asmheatJson("annotate", [`${binary}.data`, "-f", "fill"], options);
      build("clang-19", "-gsplit-dwarf");
      sh(pack);
      asmheatJson("record", ["-o", `${binary}.data`, "--", binary, "2"], options);
      const before = listing();
      build("clang-19", "-gsplit-dwarf -O1");
      sh(pack);
      assert.deepEqual(listing(), before);
      assert.ok(hasInlinedMix(before));
    });
  }

  for (const [change, message] of [
    ["rm grid.dwo", /grid\.dwo, which cannot be found/],
    ["rm grid.dwo && mkfifo grid.dwo", /grid\.dwo, which cannot be found/],
    ["gcc -g -O1 -gsplit-dwarf -c grid.c", /grid\.dwo, which is from another build/],
    // gcc's id does not cover the lengths of ranges, and stays the same.
    ["sed -i s/0x2c1b3c6dU/0x00000077U/ mix.h && gcc -g -O2 -gsplit-dwarf -c grid.c", /from another build/],
  ] as const) {
    it(`keeps the lines, and says why inlined calls are gone, after: ${change}`, () => {
      build("gcc", "-gsplit-dwarf");
      const lines = ({ frames }) => [...frames.values()].map(([{ file, line }]) => [file, line]);
      const before = framesOf(binary);
      sh(change);
      const after = framesOf(binary);
      assert.deepEqual(lines(after), lines(before));
      assert.deepEqual(codesOf(after), ["partial-debug-info"]);
      assert.match(after.problems[0].message, message);
    });
  }

  for (const flags of ["-M common.debug", "-M common.debug --dwarf-5", "-M /built/elsewhere/common.debug"]) {
    it(`reads what dwz moved to a shared file (${flags})`, () => {
      build("gcc");
      const expected = assertLinesEqualSymbolizer(binary);
      sh(`cp grid twin && dwz -m common.debug ${flags} grid twin`);
      assert.deepEqual(framesOf(binary), expected);
      sh("mkdir away && mv common.debug away");
      assert.match(framesOf(binary).problems[0].message, /common\.debug, which cannot be found/);
      assert.deepEqual(framesOf(binary, /./, [path.join(folder, "away")]), expected);
    });
  }

  it("keeps dwz's shared file with a stripped binary and its debug file", () => {
    build("gcc");
    sh(`objcopy --only-keep-debug grid grid.debug && cp grid.debug twin && dwz -m common -M common grid.debug twin
      objcopy --compress-debug-sections=zstd grid.debug && objcopy --strip-all --add-gnu-debuglink=grid.debug grid`);
    asmheatJson("record", ["-o", `${binary}.data`, "--", binary, "2"]);
    sh("rm grid grid.debug common");
    assert.ok(hasInlinedMix(asmheatJson("annotate", [`${binary}.data`, "-f", "fill"])));
  });
});
