// Which file a sample is from, where a path or a build id does not tell.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { decodeName, encodeName } from "../../server/base/rawNames";
import { trimBinaries } from "../../server/read/locate/binaries/claims";
import { trimSourceCopies } from "../../server/read/locate/source/hostCopies";
import { codesOf, requires } from "../support/tools";
import { build, listing, machine, messageOf, quotes, record, sh, top, useMachine } from "./identityMachine";
import { FIXED_ID, hottest, PERF, RAW } from "./identityRig";

describe("the file that ran", () => {
  requires("x86-64", "perf", "gcc", "g++", "objcopy", "clang-19", "llvm-dwp-19");
  useMachine();

  describe("with one build id for several files", () => {
    it("keeps its lines through strip -g", () => {
      sh(build("churn"));
      record("full.data");
      sh("strip -g app");
      assert.deepEqual(
        codesOf(record("stripped.data")).filter((code) => /kept|binary/.test(code)),
        [],
      );
      assert.deepEqual(
        ["full.data", "stripped.data", "last"].map((file) => quotes(file)),
        [true, true, true],
      );
    });

    it("is not a file whose code has moved, and not one of two that disagree", () => {
      sh(`${build("churn", FIXED_ID)} && ${PERF} ./app && mkdir both && cp app both/a`);
      sh(`${build("other", `${FIXED_ID} -O0`)} && cp app both/b`);
      assert.deepEqual(
        [hottest(top("perf.data", "--binaries", "both")), codesOf(top("perf.data", "--binaries", "both"))],
        [null, ["binary-ambiguous"]],
      );
      assert.deepEqual(codesOf(top("perf.data")), ["unverified-binary"]);
      sh("objcopy --add-section .note.bolt_info=app.c app");
      assert.deepEqual([hottest(top("perf.data")), codesOf(top("perf.data"))], [null, ["binary-changed"]]);
      sh(build("other", `${FIXED_ID} -Wl,-z,max-page-size=0x10000`));
      assert.deepEqual([hottest(top("perf.data")), codesOf(top("perf.data"))], [null, ["binary-changed"]]);
      sh("rm both/b");
      assert.equal(hottest(top("perf.data", "--binaries", "both")), "churn");
    });

    it("does not take the debug file of another build", () => {
      const split = "objcopy --only-keep-debug app app.debug && objcopy -S --add-gnu-debuglink=app.debug app";
      sh(
        `${build("early", FIXED_ID)} && ${split} && mv app.debug old && ${build("later", FIXED_ID)} && ${split} && ${PERF} ./app`,
      );
      assert.equal(hottest(top("perf.data")), "later");
      sh("mv old app.debug");
      assert.equal(hottest(top("perf.data")), null);
      assert.match(messageOf(top("perf.data"), "debug-file-unusable"), /app\.debug.*checksum differs/);
    });
  });

  describe("is still itself", () => {
    it("when it ran from memory", () => {
      sh(`${build("churn")} && gcc launch.c -o launch && mkdir bin && mv app bin`);
      assert.equal(hottest(machine.json("record", "--", "./launch", "bin/app")), "churn");
      sh(`${PERF} --buildid-mmap sh -c './launch bin/app'`);
      fs.rmSync(machine.cache, { recursive: true });
      assert.match(messageOf(top("perf.data"), "binary-missing"), /ran from memory/);
      assert.equal(hottest(top("perf.data", "--binaries", "bin")), "churn");
    });

    for (const replace of ["rm plugin.so; cp new.so plugin.so", "cp new.so plugin.so"]) {
      it(`when its path is loaded again, after: ${replace}`, () => {
        sh(
          `for name in old new; do ${build("$name", "-shared -fPIC")} && mv app $name.so; done; gcc load.c -o load`,
        );
        sh(`${PERF} ./load 'cp old.so plugin.so' old '${replace}' new`);
        const { functions, events } = top("perf.data");
        const [event] = events;
        const samples = functions.find(({ name }) => name === "new")?.samples[event.name] ?? 0;
        // Both do the same work.
        assert.ok(samples < event.samples * 0.8, `${samples} of ${event.samples}`);
      });
    }

    it("in a folder whose name is not UTF-8, with its library and its source", () => {
      const output = sh(`mkdir ${RAW} && mv app.c ${RAW} && cd ${RAW}
        gcc -g -O2 -DNAME=churn -shared -fPIC app.c -o lib${RAW}.so && gcc -L. -l${RAW} -o ${RAW}
        LD_LIBRARY_PATH=$PWD asmheat record --json -o ${RAW}.data -- ./${RAW}
        cd .. && asmheat annotate ${RAW}/${RAW}.data >&2 && mv ${RAW}/${RAW}.data perf.data
        rm -r "${machine.cache}"`);
      assert.equal(hottest(JSON.parse(output)), "churn");
      assert.deepEqual([quotes("perf.data"), quotes("last")], [true, true]);
      sh(`mv ${RAW} x && mkdir y && mv x y/${RAW}`);
      assert.equal(hottest(top("perf.data", "--binaries", "y")), "churn");
    });

    it("whatever bytes its name has", () => {
      const pieces = [
        "a",
        "\xe9",
        "\xc3\xa9",
        "\xef\xbf\xbd",
        "\xee\xbf\xa9",
        "\xf0\x9f\x94\xa5",
        "\xf0\x9f",
        "\xed\xa0\x80",
        "\x80",
      ];
      for (const name of pieces.flatMap((a) => pieces.map((b) => Buffer.from(a + b, "latin1")))) {
        assert.deepEqual(encodeName(decodeName(name)), name);
        assert.doesNotThrow(() => encodeURIComponent(decodeName(name)));
      }
      assert.equal(decodeName(Buffer.from("é🔥\ufffd")), "é🔥\ufffd");
    });
  });

  describe("has as its source", () => {
    it("a file whose functions are made by macros, or are named over several lines", () => {
      const source = `#define define(name) static int name##_impl(int x)
        define(triple)
        { return x * 3; }
        template <class T> struct Box { T get(T); };
        template <class T> T
        Box<T>::
        get(T x) { return triple_impl(x); }
        int main(int count, char **) { return Box<int>().get(count); }`;
      fs.writeFileSync(path.join(machine.cwd, "box.cpp"), source);
      sh("g++ -g box.cpp -o box");
      for (const name of ["triple_impl", "get"])
        assert.ok(!codesOf(machine.json("analyze", "box", "-f", name)).includes("source-changed"), name);
    });
  });

  describe("names the damage", () => {
    it("of a program that is cut short, and does not ask for -g", () => {
      sh(`${build("churn")} && truncate -s -200 app`);
      record();
      for (const file of ["perf.data", "last"]) {
        const { stdout, stderr } = machine.text("annotate", file);
        assert.match(stdout + stderr, /app is damaged: it is cut short/);
        assert.doesNotMatch(stdout + stderr, / -g /);
      }
    });

    it("of a debug file that is cut short", () => {
      sh(
        `${build("churn")} && objcopy --only-keep-debug app app.debug && objcopy -g --add-gnu-debuglink=app.debug app`,
      );
      sh(`truncate -s -200 app.debug && ${PERF} ./app`);
      assert.match(messageOf(listing("perf.data"), "debug-file-unusable"), /app\.debug.*cut short/);
    });
  });

  describe("takes no split debug info from another build", () => {
    const clang = "clang-19 -g -O2 -DNAME=churn -gsplit-dwarf -fdebug-compilation-dir=. -c app.c";
    const gap = () => messageOf(listing("perf.data"), "partial-debug-info");

    it("that was compiled later, where the build's folder is not recorded", () => {
      sh(`${clang} && gcc app.o -o app && ${PERF} ./app`);
      assert.equal(gap(), "");
      sh(`sed -i '1i // New.' app.c && ${clang}`);
      assert.match(gap(), /app\.dwo, which is from another build/);
    });

    it("that was packed earlier", () => {
      sh(
        `${clang} && llvm-dwp-19 app.dwo -o app.dwp && sed -i '1i // New.' app.c && ${clang} && gcc app.o -o app && rm app.dwo && ${PERF} ./app`,
      );
      assert.match(gap(), /app\.dwp, which is from another build/);
    });

    it("whose functions have other lengths, whatever its date", () => {
      const gcc = "gcc -g -O2 -DNAME=churn -gsplit-dwarf -c app.c";
      sh(
        `${gcc} && gcc app.o -o app && ${PERF} ./app && sed -i s/33/1000003/ app.c && ${gcc} && touch -r app app.dwo`,
      );
      assert.match(gap(), /app\.dwo, which is from another build/);
    });
  });

  it("stays in a full cache for as long as its recording exists, wherever that was last seen", async () => {
    for (const name of ["deleted", "renamed", "moved"]) {
      sh(build(name, "-Wl,--build-id=none"));
      record(`${name}.data`, "--no-keep");
    }
    sh("mkdir away && mv moved.data away && mv renamed.data other && gzip deleted.data && rm app app.c");
    top("away/moved.data");
    const own = process.env.XDG_CACHE_HOME;
    process.env.XDG_CACHE_HOME = machine.cache;
    await trimBinaries(Infinity, 0)
      .then(() => trimSourceCopies(Infinity, 0))
      .finally(() => (process.env.XDG_CACHE_HOME = own));
    sh("gunzip deleted.data.gz");
    assert.deepEqual(
      ["deleted.data", "other", "away/moved.data"].map((file) => hottest(top(file))),
      [null, "renamed", "moved"],
    );
    assert.ok(quotes("other"));
  });
});
