import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { symbolAddresses } from "../oracle/oracles";
import { copyOfExample, scratch } from "../support/files";
import { asmheat, asmheatJson, codesOf, perfRecord, requires, run } from "../support/tools";

describe("finding the binary and its source", () => {
  requires("x86-64", "perf", "gcc", "objcopy");
  let folder, binary, recording, options;
  const sh = (script: string) => run("sh", ["-c", script], { cwd: folder });
  const listing = (...args) => asmheatJson("annotate", [recording, "--function", "fill", ...args], options);

  beforeEach(() => {
    folder = copyOfExample();
    [binary, recording] = ["grid", "perf.data"].map((name) => path.join(folder, name));
    options = { env: { ...process.env, XDG_CACHE_HOME: scratch() } };
  });

  for (const id of ["sha1", "md5", "0x0123456789abcdef", "none"]) {
    const build = (level) =>
      sh(`gcc -g ${level} -Wl,--build-id=${level === "-O0" && id !== "none" ? "uuid" : id} grid.c -o grid`);

    it(`uses the kept copy after a rebuild (build id ${id})`, () => {
      build("-O2");
      asmheatJson("record", ["-o", recording, "--", binary, "2"], options);
      const before = listing();
      build("-O0");
      assert.deepEqual(listing(), before);
      assert.deepEqual(codesOf(before), []);
    });

    it(`gives no heat from a rebuilt binary that was not kept (build id ${id})`, () => {
      build("-O2");
      perfRecord(recording, [binary, "2"]);
      assert.deepEqual(codesOf(listing()), []);
      build("-O0");
      const top = asmheatJson("top", [recording], options);
      assert.deepEqual(
        [top.functions[0].name, top.functions[0].module, codesOf(top)],
        [null, binary, ["binary-changed"]],
      );
      for (const args of [[], ["--function", "fill"]]) {
        const { status, stderr } = asmheat(["annotate", recording, ...args], options);
        assert.equal(status, 1);
        assert.match(stderr, /grid has changed since the recording.*--binaries/);
      }
    });
  }

  it("does not trust a rebuilt binary with no build id because the recording was copied since", () => {
    sh("gcc -g -O2 -Wl,--build-id=none grid.c -o grid");
    perfRecord(recording, [binary, "2"]);
    // Writing over it keeps its inode.
    sh("gcc -g -O0 -Wl,--build-id=none grid.c -o other && cat other > grid && cp perf.data copy.data");
    assert.match(
      codesOf(asmheatJson("top", [path.join(folder, "copy.data")], options)).join(),
      /unverified-binary|binary-changed/,
    );
  });

  it("tells apart two builds that ran from one path in one recording", () => {
    sh("gcc -g -O2 grid.c -o fast && gcc -g -O0 grid.c -o slow");
    const script = "cp fast grid && ./grid 2 && rm grid && cp slow grid && ./grid 1";
    asmheatJson("record", ["-o", recording, "--", "sh", "-c", script], { ...options, cwd: folder });
    const rows = asmheatJson("top", [recording, "--binaries", folder], options).functions.filter(
      ({ name }) => name === "fill",
    );
    const expected = ["fast", "slow"].map((name) => symbolAddresses(path.join(folder, name)).get("fill"));
    assert.deepEqual(new Set(rows.map(({ address }) => Number(address))), new Set(expected));
  });

  it("finds a renamed binary, and its separate debug file, by build id", () => {
    sh("gcc -g -O2 grid.c -o grid");
    perfRecord(recording, [binary, "2"]);
    const before = listing();
    sh(
      "mkdir -p away/deep && objcopy --only-keep-debug grid away/a && objcopy --strip-all grid away/deep/b && rm grid",
    );
    assert.deepEqual(codesOf(asmheatJson("top", [recording], options)), ["binary-missing"]);
    assert.deepEqual(listing("--binaries", path.join(folder, "away")), before);
  });

  for (const id of ["sha1", "none"]) {
    it(`follows a debug link (build id ${id})`, () => {
      sh(`gcc -g -O2 -Wl,--build-id=${id} grid.c -o full && objcopy --only-keep-debug full grid.debug`);
      sh("objcopy --strip-all --add-gnu-debuglink=grid.debug full grid");
      perfRecord(recording, [binary, "2"]);
      assert.ok(listing().instructions.some(({ source }) => source[0].function === "mix"));
    });
  }

  it("bounds the functions of a stripped binary by its unwind table", () => {
    sh("gcc -O2 grid.c -o full && objcopy --strip-all full grid");
    perfRecord(recording, [binary, "3"]);
    const address = `0x${symbolAddresses(path.join(folder, "full")).get("fill").toString(16)}`;
    const result = asmheatJson("annotate", [recording, "--function", address], options);
    assert.deepEqual(
      [result.function.name, result.instructions[0].address, result.instructions.at(-1).text],
      [null, address, "ret"],
    );
    assert.ok(result.function.samples["cpu-clock:u"] > 0);
    assert.match(result.problems.find(({ code }) => code === "no-debug-info").message, / -g /);
  });

  for (const prefix of [".", "/proc/self/cwd", "/built/elsewhere"]) {
    it(`finds sources compiled under ${prefix}`, () => {
      sh(`gcc -g -O2 -fdebug-prefix-map="$PWD"=${prefix} grid.c -o grid`);
      perfRecord(recording, [binary, "2"]);
      assert.match(asmheat(["annotate", recording, "-f", "fill"], options).stdout, /mix\.h:\d +value [*^]= /);
    });
  }

  it("does not take another file of the same name for the source", () => {
    sh(
      'gcc -g -O2 -fdebug-prefix-map="$PWD"=/built/elsewhere grid.c -o grid && rm mix.h && seq 100 > grid.c',
    );
    perfRecord(recording, [binary, "2"]);
    assert.deepEqual(codesOf(listing()), ["source-missing"]);
  });

  it("says when the source changed after the build", () => {
    sh("gcc -g -O2 grid.c -o grid");
    perfRecord(recording, [binary, "2"]);
    fs.appendFileSync(path.join(folder, "mix.h"), "\n");
    assert.match(
      listing().problems.find(({ code }) => code === "source-changed").message,
      /^mix\.h is newer than grid/,
    );
  });

  it("prefers a full binary to a kept, stripped one, and trusts a rebuild that changed nothing", () => {
    sh("gcc -g -O2 grid.c -o grid && strip grid");
    asmheatJson("record", ["-o", recording, "--", binary, "2"], options);
    sh("touch grid.c && gcc -g -O2 grid.c -o grid");
    asmheatJson("record", ["-o", recording, "--", binary, "2"], options);
    sh("rm grid");
    assert.deepEqual(codesOf(listing()), []);
  });
});
