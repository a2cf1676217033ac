import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { URI } from "vscode-uri";
import { copyOfExample, lineOf, PROGRAMS, scratch } from "../support/files";
import { startServer } from "../support/languageServer";
import { asmheatJson, codesOf, eventually, requires, run } from "../support/tools";
import { newMachine } from "./machine";
import { build, edit, HOT_LINE, remove } from "./project";

describe("a recorded run, further cases", () => {
  requires("perf", "gcc");

  it("shares unchanged binaries, stays doubtful of a source that was already edited, and is optional", () => {
    const { cwd, json, runsFolder, options } = newMachine(copyOfExample());
    build(cwd);
    edit(path.join(cwd, "grid.c"));
    json("record", "--", "./grid", "1");
    json("record", "-f", "fill", "--", "./grid", "1");
    json("record", "--no-keep", "--", "./grid", "1");
    const { runs } = json("runs");
    assert.deepEqual(
      runs.map((each) => [each.function, each.command.join(" ")]),
      [
        ["fill", "./grid 1"],
        [null, "./grid 1"],
      ],
    );
    const [buildId] = /(?<=Build ID: )\w+/.exec(run("readelf", ["-n", "grid"], { cwd }));
    assert.equal(fs.statSync(path.join(runsFolder, runs[0].id, "binaries", buildId)).nlink, 2);
    const isDoubted = (word) => codesOf(json("annotate", word)).includes("source-changed");
    assert.deepEqual(["last", "last~1"].map(isDoubted), [true, true]);

    options.env.XDG_DATA_HOME = path.join(cwd, "grid.c");
    const unkept = json("record", "--", "./grid", "1");
    assert.ok(unkept.functions.length > 0 && codesOf(unkept).includes("run-not-kept"));
  });

  it("is made by the language server, which follows the command line's changes", async () => {
    const cwd = copyOfExample();
    build(cwd);
    const { child, connection, ask } = await startServer(cwd);
    try {
      const source = path.join(cwd, "grid.c");
      const line = lineOf(source, HOT_LINE) - 1;
      const record = (labels) =>
        ask("asmheat/record", {
          labels,
          output: `${cwd}/perf.data`,
          workload: { program: "./grid", args: ["1"], cwd, env: {} },
        });
      const first = await record({ target: "bench", function: "fill" });
      edit(source);
      build(cwd);
      await record({});
      const ours = async () => {
        const { runs, open } = await ask("asmheat/listRuns", {});
        return runs.filter(({ isHere }) => isHere).map((each) => ({ ...each, isOpen: each.id === open }));
      };
      await ask("asmheat/open", first.reopen);
      const [, old] = await ours();
      assert.deepEqual([old.target, old.function, old.isOpen], ["bench", "fill", true]);

      const hotLines = async (file) =>
        (await ask("asmheat/sourceState", { uri: URI.file(file).toString() })).lines.map((hot) => hot.line);
      const kept = (await ask("asmheat/runSources", { run: old.id })).find(({ file }) => file === source);
      const asRecorded = await hotLines(kept.path);
      assert.ok(asRecorded.includes(line));
      assert.deepEqual(
        await hotLines(source),
        asRecorded.filter((hot) => hot !== line).map((hot) => hot + 1),
      );

      let changes = 0;
      connection.onNotification("asmheat/runsChanged", () => changes++);
      asmheatJson("runs", ["name", old.id, "from outside"]);
      await eventually(() => assert.ok(changes > 0));
      assert.equal((await ask("asmheat/narrow", { threads: ["grid"] })).title, '"from outside"');
    } finally {
      child.kill();
    }
  });
});

describe("an exported run of generated and kernel code", () => {
  requires("x86-64", "perf", "gcc", "root");
  const withProgram = () => {
    const machine = newMachine();
    run("gcc", ["-O1", path.join(PROGRAMS, "jit.c"), "-o", "jit"], { cwd: machine.cwd });
    return machine;
  };
  const moved = (here) => {
    const there = newMachine();
    here.json("runs", "export", "last", "-o", path.join(there.cwd, "a"));
    remove(here.cwd, here.home);
    return there;
  };

  it("keeps the jitdump of a recording", () => {
    const here = withProgram();
    const { answers, ...top } = here.json("record", "--", "./jit");
    const there = moved(here);
    assert.deepEqual([there.json("top", "a"), there.json("explain", "a").answers], [top, answers]);
    assert.match(there.text("annotate", "a", "-f", "countdown").stdout, /dec +ecx[^]*jne/);
  });

  it("keeps the jitdump, the vDSO and the kernel's names of an imported perf.data", () => {
    const here = withProgram();
    const recording = path.join(here.cwd, "perf.data");
    const flags = ["-q", "-N", "--no-bpf-event", "--buildid-mmap", "-k", "mono", "-e", "cpu-clock"];
    run("perf", ["record", ...flags, "./jit"], { cwd: here.cwd });
    const { functions } = here.json("top", recording);
    assert.ok(functions.some(({ module, name }) => module === "[kernel.kallsyms]" && name));
    assert.ok(functions.some(({ module, address }) => module === "[vdso]" && address));
    here.json("runs", "import", recording);
    const there = moved(here);

    // Hides this kernel's build id and symbols, as if the other machine ran another.
    const otherKernel = `const open = fs.openSync; fs.openSync = (file, ...rest) => open(file === "/sys/kernel/notes" || file === "/proc/kallsyms" ? "/dev/null" : file, ...rest);`;
    there.options.env["NODE_OPTIONS"] =
      `--require ${scratch({ "other.js": `const fs = require("fs"); ${otherKernel}` })}/other.js`;
    assert.deepEqual(there.json("top", "a").functions, functions);
  });
});
