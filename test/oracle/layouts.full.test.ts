import assert from "node:assert/strict";
import path from "node:path";
import { ElfFile } from "../../server/read/binary/elf";
import { copyOfExample, PROGRAMS } from "../support/files";
import { asmheatJson, codesOf, perfRecord, requires, run } from "../support/tools";
import {
  assertCountsEqualPerf,
  assertFramesEqualSymbolizer,
  assertLinesEqualSymbolizer,
  framesOf,
  listingsOf,
  tally,
} from "./compare";
import { perfSamples, symbolAddresses } from "./oracles";

const EVENT = "cpu-clock:u";
const loop = (name) => `void ${name}(long n) { for (volatile long i = 0; i < n; i++); }\n`;
const NOT_INLINED = "__attribute__((noinline))";

/** Runs a build script beside the example's sources and `files`, and returns a way to name what it made. */
function build(script: string, files = {}) {
  const cwd = copyOfExample(files, "lay out é");
  run("sh", ["-ec", script], { cwd });
  return (name: string) => path.join(cwd, name);
}

describe("unusual layouts and mappings", () => {
  requires("x86-64", "perf", "gcc", "clang-19", "ld.lld-19", "llvm-symbolizer-19", "aarch64-linux-gnu-gcc");

  it("agrees with perf and llvm-symbolizer on 64 KiB pages", async () => {
    const file = build("gcc -g -O2 -Wl,-z,max-page-size=65536 -Wl,-z,noseparate-code grid.c -o grid");
    const recording = perfRecord(file("perf.data"), [file("grid"), "3"]);
    const ours = await listingsOf(recording, file("grid"));
    assertCountsEqualPerf(recording, file("grid"), ours);
    assertFramesEqualSymbolizer(file("grid"), ours);
  });

  it("gives a second code segment its own shift", async () => {
    const file =
      build(`gcc -g -O2 -ffunction-sections -c grid.c; objcopy --rename-section .text.fill=.far grid.o
      gcc -no-pie grid.o -Wl,--section-start=.far=0x4000000 -o grid`);
    const recording = perfRecord(file("perf.data"), [file("grid"), "3"]);
    const ours = await listingsOf(recording, file("grid"));
    // perf 6.1 cannot name what is in such a segment, but without PIE its raw addresses are the file's.
    const addresses = run("perf", ["script", "-i", recording, "-F", "ip"]).match(/\b[0-9a-f]{6,7}\b/g);
    const instructions = ours.listings.flatMap(({ instructions }) => instructions);
    assert.deepEqual(
      tally(
        instructions,
        ({ address }) => address,
        ({ samples }) => samples[EVENT],
      ),
      tally(addresses, (address) => `0x${address}`),
    );
    assert.ok(addresses.some((address) => address.length === 7));
    assertFramesEqualSymbolizer(file("grid"), ours);
  });

  it("tells apart libraries at one address, and code that was moved to anonymous memory", () => {
    const file = build(
      `gcc -shared -fPIC spin.c -o a.so; gcc -shared -fPIC -g spin.c -o b.so; gcc ${PROGRAMS}/reload.c -o reload`,
      { "spin.c": loop("spin") },
    );
    const command = [file("reload"), file("a.so"), file("b.so")];
    const [first, second] = run(command[0], command.slice(1)).split("\n");
    assert.equal(first, second);
    const recording = perfRecord(file("perf.data"), command);
    const rows = asmheatJson("top", [recording]).functions;
    const expected = tally(perfSamples(recording), ({ module }) =>
      /^\/tmp\/perf-\d+\.map$|anon/.test(module) ? "[anonymous]" : module,
    );
    assert.deepEqual(
      tally(
        rows,
        ({ module }) => module,
        ({ samples }) => samples[EVENT],
      ),
      expected,
    );
    assert.deepEqual(
      rows
        .slice(0, 3)
        .map(({ module, name }) => `${path.basename(module)} ${name}`)
        .sort(),
      ["[anonymous] null", "a.so spin", "b.so spin"],
    );
  });

  it("does not charge a stripped library's static function to the export before it", () => {
    const file = build(
      'gcc -O1 -fno-toplevel-reorder -shared -fPIC lib.c -o full.so; strip full.so -o lib.so; gcc main.c "$PWD/lib.so" -o main',
      {
        "lib.c": `static void hidden(long);\nvoid exported(long n) { hidden(n); }\nstatic ${NOT_INLINED} ${loop("hidden")}`,
        "main.c": "void exported(long);\nint main() { exported(60000000); }",
      },
    );
    const { function: hottest, instructions } = asmheatJson("annotate", [
      perfRecord(file("perf.data"), [file("main")]),
    ]);
    assert.deepEqual(
      [hottest.name, Number(instructions[0].address)],
      [null, symbolAddresses(file("full.so")).get("hidden")],
    );
  });

  it("offers both static functions of one name, hottest first", () => {
    const unit = (name) => `static ${NOT_INLINED} ${loop("work")}void ${name}(long n) { work(n); }\n`;
    const file = build("gcc -g a.c b.c -o main", {
      "a.c": unit("a"),
      "b.c": `${unit("b")}void a(long);\nint main() { a(10000000); b(90000000); }`,
    });
    const result = asmheatJson("annotate", [perfRecord(file("perf.data"), [file("main")]), "-f", "work"]);
    assert.deepEqual(
      [result.instructions[0].source[0].file, codesOf(result)],
      [file("b.c"), ["other-copies"]],
    );
  });

  it("leads from a source function to the part, copy or OpenMP body that ran", () => {
    const source = `#include <stdlib.h>
      volatile long sink;
      __attribute__((cold, noinline)) void rare(void) { sink = 1; }
      ${NOT_INLINED} void parted(int n) { if (n) { rare(); for (long i = 0; i < 60000000; i++) sink += i; } sink = 2; }
      static ${NOT_INLINED} void copied(long n, long k) { for (long i = 0; i < n; i++) sink += k; }
      ${NOT_INLINED} void shared(void) { _Pragma("omp parallel for num_threads(1)") for (long i = 0; i < 60000000; i++) sink += i; }
      int main(int n, char **v) { parted(n); copied(60000000, 3); shared(); }`;
    const file = build("gcc -g -O2 -fopenmp parts.c -o parts", { "parts.c": source });
    const recording = perfRecord(file("perf.data"), [file("parts")]);
    const counts = tally(perfSamples(recording), ({ symbol }) => symbol);
    for (const symbol of ["parted.cold", "copied.constprop.0", "shared._omp_fn.0"]) {
      const { function: shown } = asmheatJson("annotate", [recording, "-f", symbol.split(".")[0]]);
      assert.deepEqual([shown.symbol, shown.samples[EVENT]], [symbol, counts[symbol]]);
    }
  });

  it("charges a header's loop to its calls at both ends of a huge function", async () => {
    const source = `#include "loop.h"\nvolatile int v;\nint main() {\nspin(30000000);\n${"v++;".repeat(1500)}\nspin(30000001);\n}`;
    const file = build("gcc -g -O1 ends.c -o ends", {
      "ends.c": source,
      "loop.h": `static inline ${loop("spin")}`,
    });
    const recording = perfRecord(file("perf.data"), [file("ends")]);
    const ours = await listingsOf(recording, file("ends"));
    assertCountsEqualPerf(recording, file("ends"), ours);
    assertFramesEqualSymbolizer(file("ends"), ours);
    const main = ours.listings.find((listing) => listing.function.name === "main");
    const inHeader = main.instructions.filter(({ source }) => source[0].file === file("loop.h"));
    assert.deepEqual(
      Object.keys(
        tally(
          inHeader,
          ({ source }) => source[1].line,
          ({ samples }) => samples[EVENT],
        ),
      ),
      ["4", "6"],
    );
  });

  it("reads DWARF 4 and 5 from two compilers in one binary, with a header's function first and a nested one", () => {
    const file = build(
      "gcc -gdwarf-4 -O1 -c a.c; clang-19 -gdwarf-5 -O2 -ffunction-sections -c grid.c; gcc a.o grid.o -o grid",
      {
        "first.h": loop("first"),
        "a.c": `#include "first.h"\n#include "mix.h"\nint outer(int n) { ${NOT_INLINED} int inner(int k) { return mix(k + n); } return inner(1) + inner(2); }`,
      },
    );
    const names = [...assertLinesEqualSymbolizer(file("grid")).frames.values()].map(([{ file }]) =>
      path.basename(file),
    );
    for (const name of ["first.h", "a.c", "mix.h", "grid.c"]) assert.ok(names.includes(name), name);
  });

  it("gives live code its own lines where a dropped function's range covers it", () => {
    const dead = `#include "mix.h"\nvolatile unsigned v;\nvoid dead(void) {\n${"v = mix(v);\n".repeat(400)}}`;
    const flags = "-g -O2 -ffunction-sections -Wl,--gc-sections";
    const file = build(`gcc ${flags} dead.c grid.c -o with; gcc ${flags} grid.c -o without`, {
      "dead.c": dead,
    });
    assert.deepEqual(framesOf(file("with")), assertLinesEqualSymbolizer(file("without")));
  });

  for (const compiler of ["gcc", "gcc -fno-pie -no-pie", "aarch64-linux-gnu-gcc"]) {
    it(`names what an indirect function can pick (${compiler})`, () => {
      const source = `static ${loop("one")}static ${loop("two")}int which;\nstatic void *pick(void) { return which ? one : two; }
        void f(long) __attribute__((ifunc("pick")));\nint main() { f(1); }`;
      const file = build(`${compiler} -O1 f.c -o f`, { "f.c": source });
      assert.match(
        asmheatJson("analyze", [file("f"), "-f", "f"]).problems[0].message,
        /: (one, two|two, one)\.$/,
      );
    });
  }

  describe("the system's C library", () => {
    requires("libc debug package");
    it("has lines from its compressed debug package, and leads from memcpy to the code that ran", async () => {
      const source =
        "#include <string.h>\nchar a[999], b[999];\nint main(int n) { for (int i = 0; i < 8000000; i++) memcpy(a, b, 900 + n); }";
      const file = build("gcc -w -fno-builtin copy.c -o copy", { "copy.c": source });
      const recording = perfRecord(file("perf.data"), [file("copy")]);
      const result = asmheatJson("annotate", [recording, "-f", "memcpy"]);
      const inLibc = perfSamples(recording).filter(({ module }) => module.includes("libc.so"));
      const [[symbol, count]] = Object.entries<number>(tally(inLibc, ({ symbol }) => symbol)).sort(
        (a, b) => b[1] - a[1],
      );
      assert.deepEqual([result.function.symbol, result.function.samples[EVENT]], [symbol, count]);
      assert.ok(codesOf(result).includes("indirect-function"));

      const libc = ElfFile.tryOpen(inLibc[0].module);
      libc.close();
      assertLinesEqualSymbolizer(
        `/usr/lib/debug/.build-id/${libc.buildId.replace(/^../, "$&/")}.debug`,
        /^_int_malloc$/,
        libc.path,
      );
    });
  });
});
