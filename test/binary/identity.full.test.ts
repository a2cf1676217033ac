import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { codesOf, requires } from "../support/tools";
import { build, listing, machine, quotes, record, sh, top, useMachine } from "./identityMachine";
import { FIXED_ID, hottest, PERF } from "./identityRig";

describe("the file that ran, further cases", () => {
  requires("x86-64", "perf", "gcc", "g++", "objcopy", "clang-19", "llvm-dwp-19");
  useMachine();

  describe("with one build id for several files", () => {
    it("is kept for each recording and each run, though the files have one size", () => {
      for (const name of ["early", "later"]) {
        sh(`${build(name, FIXED_ID)} && cp app ${name}`);
        assert.equal(hottest(record(`${name}.data`)), name);
      }
      assert.equal(sh("wc -c < early"), sh("wc -c < later"));
      assert.deepEqual(
        ["early.data", "later.data"].map((file) => hottest(top(file))),
        ["early", "later"],
      );
      fs.rmSync(machine.cache, { recursive: true });
      assert.deepEqual(
        ["last~1", "last"].map((file) => hottest(top(file))),
        ["early", "later"],
      );
    });

    it("is told apart within one run", () => {
      sh(`${build("one", FIXED_ID)} && mv app one && ${build("two", FIXED_ID)} && mv app two`);
      machine.json("record", "--", "sh", "-c", "./one; ./two");
      sh(`rm -r one two "${machine.cache}"`);
      const rows = top("last")
        .functions.slice(0, 2)
        .map(({ name, module }) => [name, path.basename(module)]);
      assert.deepEqual(rows.sort(), [
        ["one", "one"],
        ["two", "two"],
      ]);
    });
  });

  describe("is still itself", () => {
    for (const start of ["./launch app", "./app"]) {
      it(`when it is attached to, and its file is gone (${start})`, async () => {
        sh(`${build("churn", "-DROUNDS=1e12")} && gcc launch.c -o launch`);
        const [program, ...args] = start.split(" ");
        const child = spawn(program, args, { cwd: machine.cwd });
        try {
          sh(`until ls -l /proc/${child.pid}/exe | grep -qE 'memfd|/app$'; do sleep 0.05; done; rm app`);
          assert.equal(
            hottest(machine.json("record", "--pid", String(child.pid), "--duration", "1")),
            "churn",
          );
        } finally {
          child.kill("SIGKILL");
        }
      });
    }
  });

  describe("has as its source", () => {
    it("the text that was compiled, after an edit or a touch, also in a later recording", () => {
      sh(build("churn"));
      record("first.data");
      sh(`sed -i '1i // New.' app.c && sed -i 's/33/35/' app.c && ${PERF} ./app`);
      record("second.data");
      for (const file of ["first.data", "second.data", "perf.data", "last"])
        assert.deepEqual(
          [file, quotes(file), codesOf(listing(file)).includes("source-changed")],
          [file, true, false],
        );
    });

    for (const change of [
      "mv older.c app.c",
      "sed -i '1i // New.' app.c && cp app copy && mv copy app",
      "mkdir elsewhere && mv app elsewhere && (echo; cat app.c) > elsewhere/app.c && touch -t 200001010000 elsewhere/app.c && rm app.c && ln -s elsewhere/app",
    ]) {
      it(`no other text, though that is older than the program: ${change.slice(0, 40)}`, () => {
        sh(
          `sed -i s/NAME/churn/ app.c && sed s/33/35/ app.c > older.c && ${build("churn")} && sleep 0.05 && ${change}`,
        );
        record();
        for (const file of ["perf.data", "last"])
          assert.ok(codesOf(listing(file)).includes("source-changed"), file);
      });
    }
  });
});
