import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { copyOfExample, PROGRAMS, ROOT, scratch } from "../support/files";
import { INTERPRETER_LOOP, pythonCommand } from "../support/python";
import { asmheatJson, eventually, perfRecord, requires, run } from "../support/tools";
import { EDITOR_TOOLS, startEditor, watchEditor } from "./rig";

describe("opening a recording, in VS Code, in a workspace that is not trusted", () => {
  requires("x86-64", "perf", "gcc", "python3", ...EDITOR_TOOLS);
  let editor, workbench, folder;

  before(async () => {
    const settings = {
      "asmheat.perfPath": "${workspaceFolder}/run.sh",
      "asmheat.targets": [{ name: "t", program: "./run.sh" }],
    };
    folder = copyOfExample({
      ".vscode/settings.json": JSON.stringify(settings),
      "run.sh": '#!/bin/sh\ntouch "$0.ran"\n',
      "broken.perf.data": "text",
    });
    run("gcc", ["-O2", "-g", "-fno-tree-vectorize", "grid.c", "-o", "grid"], { cwd: folder });
    asmheatJson("record", ["--perf", path.join(ROOT, "test/fixtures/perf-with-fake-pmu"), "--", "./grid"], {
      cwd: folder,
    });
    perfRecord(path.join(folder, "python.perf.data"), pythonCommand());
    run("gcc", ["-O2", "-g", "-pthread", path.join(PROGRAMS, "workers.c"), "-o", "workers"], { cwd: folder });
    perfRecord(path.join(folder, "workers.perf.data"), [path.join(folder, "workers")]);
    editor = await startEditor({
      asksForTrust: true,
      settings: { "workbench.colorTheme": "Light Modern" },
    });
    workbench = await editor.open(folder);
  });
  watchEditor(() => workbench);
  after(() => editor?.stop());

  it("shows the hottest function, with a column for each event, on a click on perf.data", async () => {
    await workbench.openRecording("perf.data");
    await eventually(async () => {
      assert.equal((await workbench.listing.cursorLine()).icon, "5");
      assert.match((await workbench.source.line("seed = mix(seed)")).gutter, /%$/);
      assert.match((await workbench.source.codeLenses())[0], /% of cycles/);
    });
    assert.equal(await workbench.page.locator(".notification-list-item").count(), 0);
    await workbench.screenshot("opened");
    await workbench.listing.click(/%/);
    await workbench.page.keyboard.press("Control+Home");
    await workbench.listing.line(/^ +cache- {2}branch-$/);
    await workbench.listing.line(/^ cycles {3}misses {3}misses$/);
  });

  it("switches the event that colours the heat", async () => {
    await workbench.viewRows("Hot Functions").filter({ hasText: "fill" }).click();
    await eventually(async () => assert.equal(await workbench.listing.name(), "fill.heat"));
    await workbench.runCommand("asmheat: Switch Heat Event");
    await workbench.pick("cache-misses");
    // The faked event is page faults, which only the store raises.
    await eventually(async () => {
      const painted = (await workbench.listing.lines()).filter(({ icon }) => icon);
      assert.deepEqual(
        painted.map(({ text }) => /mov +dword ptr \[/.test(text)),
        [true],
      );
      assert.equal((await workbench.source.line("seed = mix(seed)")).gutter, undefined);
      assert.match((await workbench.source.line("grid[row][column] = seed")).gutter, /%$/);
      assert.match((await workbench.source.codeLenses())[0], /% of cache-misses/);
    });
  });

  it("runs nothing", async () => {
    await workbench.rightClick("seed = mix(seed)", "Profile Function");
    await workbench.notification(/not trusted/);
    assert.equal(fs.existsSync(path.join(folder, "run.sh.ran")), false);
  });

  it("says why a file is no recording", async () => {
    await workbench.openRecording("broken.perf.data");
    await workbench.notification(/broken\.perf\.data is not a perf recording/);
  });

  it("narrows the heat to a thread, and keeps that when the server is killed", async () => {
    await workbench.openRecording("workers.perf.data");
    await eventually(async () =>
      assert.match(await workbench.listing.name(), /^(parse|encode|helper)\.heat$/),
    );
    await workbench.runCommand("asmheat: Focus on Hot Functions View");
    await workbench.runCommand("asmheat: Narrow to Process or Thread");
    await workbench.pick("encode");
    const showsOnlyEncode = async () => {
      const rows = await workbench.viewRows("Hot Functions").allInnerTexts();
      assert.match(rows[0], /encode/);
      assert.doesNotMatch(rows.join(), /parse|helper/);
      assert.match((await workbench.viewRows("Notes").allInnerTexts()).join(), /Narrowed to encode/);
    };
    await eventually(showsOnlyEncode);
    await workbench.screenshot("narrowed");

    const [first] = editor.serverPids();
    process.kill(first, "SIGKILL");
    await eventually(() => assert.notEqual(editor.serverPids()[0] ?? first, first));
    await eventually(showsOnlyEncode);
    await workbench.viewRows("Hot Functions").filter({ hasText: "encode" }).click();
    await eventually(async () => assert.equal(await workbench.listing.name(), "encode.heat"));
    await eventually(async () => assert.equal((await workbench.listing.cursorLine()).icon, "5"));
    await workbench.screenshot("restarted");
  });

  it("opens CPython's interpreter loop, and keeps its heat and column heads in view while it scrolls", async () => {
    await workbench.openRecording("python.perf.data");
    await eventually(async () => assert.equal(await workbench.listing.name(), `${INTERPRETER_LOOP}.heat`));
    await eventually(async () => assert.equal((await workbench.listing.cursorLine()).icon, "5"));
    await workbench.clearNotifications();
    await workbench.listing.click(/%/);
    for (const key of ["Control+End", "Control+Home", "PageDown", "PageDown", "h", "n", "n"]) {
      await workbench.page.keyboard.press(key);
      await eventually(async () => {
        const rows = (await workbench.listing.lines()).filter(({ text }) => !text.startsWith(";"));
        assert.ok(
          rows.length > 30 &&
            rows.every(({ text, icon }) => /^ *<?[\d.]+% /.test(text) === (icon !== undefined)),
        );
      });
    }
    await workbench.listing.root.locator(".sticky-widget", { hasText: "cpu-clock" }).waitFor();
    await workbench.screenshot("python");
  });

  it("takes the heat away on Close Profile", async () => {
    await workbench.runCommand("asmheat: Close Profile");
    await workbench.listing.root.waitFor({ state: "detached" });
    assert.equal(await workbench.viewRows("Hot Functions").count(), 0);
  });
});

describe("Profile Function in other languages, in VS Code", () => {
  requires("x86-64", "perf", "g++", "rustc", "go", ...EDITOR_TOOLS);
  let editor, workbench;
  const CASES = [
    ["shapes.cpp", "g++ -O2 -g shapes.cpp -o", "sum = sum + value", /^; geometry::total</],
    ["collatz.rs", "rustc -g -O collatz.rs -o", "value = if value", /^; .*collatz::Walker.*::walk in/],
    [
      "collatz.go",
      "go build -o collatz.go.bin collatz.go #",
      "value = next(value)",
      /^; main\.\(\*Walker\)\.walk in/,
    ],
    ["spin.S", "gcc -g spin.S -o", "dec ecx", /^; main in/],
  ];

  before(async () => {
    const configurations = CASES.map(([name]) => ({
      name: `Run ${name}`,
      type: "lldb",
      request: "launch",
      program: `\${workspaceFolder}/${name}.bin`,
      args: ["20"],
    }));
    const sources = Object.fromEntries(
      CASES.map(([name]) => [name, fs.readFileSync(path.join(PROGRAMS, name))]),
    );
    const folder = scratch({ ...sources, ".vscode/launch.json": JSON.stringify({ configurations }) });
    for (const [name, build] of CASES) run("sh", ["-c", `${build} ${name}.bin`], { cwd: folder });
    editor = await startEditor();
    workbench = await editor.open(folder);
  });
  watchEditor(() => workbench);
  after(() => editor?.stop());

  for (const [name, , hotLine, title] of CASES) {
    it(`profiles ${name} from a launch.json entry`, async () => {
      await workbench.runCommand("View: Close All Editors");
      await workbench.openFromExplorer(name);
      await workbench.runCommand("asmheat: Select Target");
      await workbench.pick(`Run ${name}`);
      await workbench.page.getByText(`asmheat target: Run ${name}`).waitFor();
      await workbench.rightClick(hotLine, "Profile Function");
      await eventually(async () => assert.equal((await workbench.listing.cursorLine()).icon, "5"));
      await eventually(async () => assert.ok((await workbench.source.lines()).some(({ gutter }) => gutter)));
      await eventually(async () => assert.match((await workbench.source.codeLenses()).join(), /% of c/));
      await workbench.screenshot(name);
      await workbench.page.keyboard.press("Control+Home");
      await eventually(() => workbench.listing.line(title));
    });
  }
});
