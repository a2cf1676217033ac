import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { samplesByAddress } from "../oracle/oracles";
import { copyOfExample, ROOT } from "../support/files";
import { eventually, isRunning, requires, run } from "../support/tools";
import { EDITOR_TOOLS, startEditor, watchEditor } from "./rig";
import { INSTRUCTION } from "./workbench";

const BUILD = "gcc -O2 -g -fno-tree-vectorize grid.c -o grid";
const HOT_LINE = "sum += mix(cell);";

// The tests are one user's session, and build on each other.
describe("Profile Function, in VS Code", () => {
  requires("x86-64", "perf", "gcc", "objdump", ...EDITOR_TOOLS);
  let editor, workbench, folder, settingsFile;

  const editTarget = async (changes) => {
    const settings = JSON.parse(fs.readFileSync(settingsFile, "utf8"));
    Object.assign(settings["asmheat.targets"][0], changes);
    fs.writeFileSync(settingsFile, JSON.stringify(settings));
    await workbench.clearNotifications();
    // The editor learns of the change through a file watcher.
    await workbench.page.waitForTimeout(2000);
  };

  before(async () => {
    const task = {
      label: "build grid",
      type: "shell",
      command: BUILD,
      group: "build",
      problemMatcher: [],
      presentation: { reveal: "never" },
    };
    const launch = {
      name: "Debug the grid",
      type: "cppdbg",
      request: "launch",
      program: "${workspaceFolder}/grid",
    };
    const files = {
      ".vscode/tasks.json": JSON.stringify({
        version: "2.0.0",
        tasks: [
          task,
          { ...task, label: "broken", command: "exit 3" },
          { label: "all", dependsOn: ["build grid", "broken"], dependsOrder: "sequence" },
        ],
      }),
      ".vscode/launch.json": `// A comment.\n${JSON.stringify({ configurations: [launch] })}`,
      "reader.sh": '#!/bin/sh\nrounds=$(cat)\necho "read [$rounds]"\necho "$rounds" > read\nexec ./grid 3\n',
      "input.txt": "from a file",
      "stubborn.sh": "#!/bin/sh\ntrap '' INT TERM\necho $$ > pid\necho started\nexec ./grid 100000\n",
    };
    folder = copyOfExample(files, "my grid é");
    settingsFile = path.join(folder, ".vscode/settings.json");
    run("sh", ["-c", BUILD.replace("-O2 -g", "-O0")], { cwd: folder });
    editor = await startEditor({
      settings: { "asmheat.perfPath": path.join(ROOT, "test/fixtures/perf-without-pmu") },
    });
    workbench = await editor.open(folder);
    await workbench.openFromExplorer("grid.c");
  });
  watchEditor(() => workbench);
  after(() => editor?.stop());

  it("says so when the click is outside any function", async () => {
    await workbench.rightClick("#include <stdlib.h>", "Profile Function");
    await workbench.notification(/There is no function here/);
    await workbench.clearNotifications();
  });

  it("asks what to run, and remembers the answer in the settings", async () => {
    await workbench.rightClick(HOT_LINE, "Profile Function");
    await eventually(async () =>
      assert.match(
        (await workbench.offered()).join("|"),
        /Debug the grid[^]*launch\.json[^]*grid[^]*Programs/,
      ),
    );
    await workbench.pick("Programs in the workspace");
    await workbench.answer("Arguments for grid", "30");
    await workbench.pick("build grid");
    assert.equal(await workbench.listing.name(), "sum_by_columns.heat");
    await workbench.source.root.and(workbench.page.locator(".focused")).waitFor();
    assert.deepEqual(JSON.parse(fs.readFileSync(settingsFile, "utf8"))["asmheat.targets"], [
      {
        name: "grid",
        program: "${workspaceFolder}/grid",
        args: ["30"],
        cwd: "${workspaceFolder}",
        env: {},
        buildTask: "build grid",
      },
    ]);
  });

  it("shows the program's output when asked, and says that the timer was sampled", async () => {
    assert.doesNotMatch(await workbench.page.locator(".part.panel").textContent(), /The recording is in/);
    await eventually(async () => assert.match(await workbench.output(), /checksum \d+/));
    await workbench.notification(/no PMU.*timer cpu-clock/);
    await workbench.clearNotifications();
  });

  it("shows perf's numbers on the assembly, with a gutter bar on each sampled instruction", async () => {
    assert.equal((await workbench.listing.cursorLine()).icon, "5");
    // From here on the heat is as perf would show it.
    await workbench.runCommand("asmheat: Toggle Skid Correction");
    await workbench.statusItem("Heat: measured").waitFor();
    const counts = samplesByAddress(
      await workbench.recordingPath(),
      path.join(folder, "grid"),
      "sum_by_columns",
    );
    await workbench.listing.assertPainted(Object.fromEntries(counts));
  });

  it("highlights the listing, and shows source lines, inline frames and labels in it", async () => {
    await eventually(async () => assert.ok((await workbench.listing.line("imul")).tokenStyles >= 3));
    await workbench.listing.line(/; grid\.c:\d+ +sum \+= mix\(cell\);/);
    await workbench.listing.line(/; ↳ mix mix\.h:6 +value \*=/);
    await workbench.listing.line(/jne +\.L2$/);
    await workbench.listing.line(/► \.L2:$/);
    await workbench.screenshot("profile");
  });

  it("does not let the listing be edited", async () => {
    await workbench.listing.click("imul");
    await workbench.assertReadOnly();
  });

  it("paints the source's gutter and overview ruler, with inlined cost at the call site", async () => {
    const callSite = await workbench.source.line(HOT_LINE);
    assert.match(callSite.gutter, /^↳\d+\.\d%$/);
    assert.notEqual(callSite.gutterColor, "rgba(0, 0, 0, 0)");
    assert.equal((await workbench.source.line("int main(")).gutter, undefined);
    assert.ok((await workbench.source.warmRulerPixels()) > 0);
  });

  it("gives the sample count behind a percentage on hover", async () => {
    const { gutter } = await workbench.source.line(HOT_LINE);
    const hover = await workbench.hoverText(workbench.source, HOT_LINE);
    const [, samples, percent] = /cpu-clock\s+([\d,]+)\s+([\d.]+)%/.exec(hover);
    assert.match(hover, /Inlined here: mix/);
    const caption = await workbench.page.getByText(/samples of cpu-clock in/).innerText();
    const [count, total] = [samples, caption].map((text) => parseInt(text.replace(",", "")));
    assert.ok(Math.abs((100 * count) / total - Number(percent)) < 0.0051);
    assert.ok(Math.abs(parseFloat(gutter.slice(1)) - Number(percent)) < 0.056);
    await workbench.screenshot("hover");
  });

  it("lets a click in the margin set a breakpoint on a hot line", async () => {
    await workbench.source.clickMargin(HOT_LINE);
    await eventually(async () => assert.ok((await workbench.source.line(HOT_LINE)).hasBreakpoint));
    await workbench.source.clickMargin(HOT_LINE);
  });

  it("links the cursor both ways", async () => {
    await workbench.listing.click("imul");
    await eventually(async () => {
      const { text, isLinked } = await workbench.source.cursorLine();
      assert.deepEqual([text.trim(), isLinked], [HOT_LINE, true]);
    });
    await workbench.source.click("for (int row = 0; row < SIZE; row++) {");
    await eventually(async () => {
      const { text, isLinked } = await workbench.listing.cursorLine();
      assert.match(text, /(add|cmp|jne) /);
      assert.ok(isLinked && !(await workbench.listing.line("imul")).isLinked);
    });
  });

  it("goes to the hottest instruction, and on to the next", async () => {
    const shares = (await workbench.listing.lines())
      .map(({ text }) => Number(INSTRUCTION.exec(text)?.[1] ?? 0))
      .sort((a, b) => b - a);
    const expectCursorOn = (share) =>
      eventually(async () => assert.equal(parseFloat((await workbench.listing.cursorLine()).text), share));
    await workbench.runCommand("asmheat: Go to Hottest Instruction");
    await expectCursorOn(shares[0]);
    await workbench.runCommand("asmheat: Go to Next Hot Instruction");
    await expectCursorOn(shares[1]);
    await workbench.page.keyboard.press("h");
    await expectCursorOn(shares[0]);
  });

  it("follows a branch with Go to Definition", async () => {
    const lines = await workbench.listing.lines();
    const target = lines
      .slice(lines.findIndex(({ text }) => text.endsWith(" .L1:")))
      .find(({ text }) => INSTRUCTION.test(text));
    await workbench.listing.click(/jne +\.L1$/);
    await workbench.page.keyboard.press("F12");
    await eventually(async () => assert.equal((await workbench.listing.cursorLine()).text, target.text));
  });

  it("lists hot functions, and gives each one's share in a code lens", async () => {
    const row = workbench.viewRows("Hot Functions").filter({ hasText: "sum_by_rows" });
    const [share] = /[\d.]+%/.exec(await row.innerText());
    assert.ok((await workbench.source.codeLenses()).some((lens) => lens.startsWith(`${share} of cpu-clock`)));
    const other = workbench.viewRows("Hot Functions").filter({ hasText: "sum_by_columns" });
    const [otherShare] = /[\d.]+%/.exec(await other.innerText());
    await row.click();
    await eventually(async () => assert.equal(await workbench.listing.name(), "sum_by_rows.heat"));
    // A click is lost if it comes while the editor is replacing its code lenses.
    await eventually(async () => {
      await workbench.source.root
        .locator(".codelens-decoration a", { hasText: otherShare })
        .click({ timeout: 3000 });
      await eventually(async () => assert.equal(await workbench.listing.name(), "sum_by_columns.heat"), 3000);
    });
  });

  it("keeps heat on its lines when the source is edited", async () => {
    const { gutter } = await workbench.source.line(HOT_LINE);
    await workbench.source.click("unsigned sum_by_columns(void)");
    await workbench.page.keyboard.press("End");
    await workbench.page.keyboard.press("Enter");
    await workbench.page.waitForTimeout(1000);
    assert.equal((await workbench.source.line(HOT_LINE)).gutter, gutter);
    await workbench.runCommand("File: Revert File");
  });

  it("takes one click the next time, and shows where an inlined function went", async () => {
    await workbench.source.click(HOT_LINE);
    await workbench.openFromExplorer("mix.h");
    await eventually(async () =>
      assert.match((await workbench.source.line("value ^= value >> 12")).gutter, /^\d+\.\d%$/),
    );
    await workbench.rightClick("value *= 0x2c1b3c6dU", "Profile Function");
    const message = await workbench.notification(/mix was inlined/);
    assert.match(await message.innerText(), /fill \([\d.]+% of cpu-clock\)/);
    assert.match(await message.innerText(), /sum_by_columns \([\d.]+% of cpu-clock\)/);
    await eventually(async () => assert.match((await workbench.source.codeLenses())[0], /inlined into/));
    await workbench.screenshot("inlined");
  });

  it("says when a function got no samples, and shows what did", async () => {
    fs.appendFileSync(
      path.join(folder, "mix.h"),
      "\nint never_called(int value) {\n    return value * 3 + 12345678;\n}\n",
    );
    await workbench.clearNotifications();
    await workbench.rightClick("return value * 3", "Profile Function");
    await workbench.notification(/never_called got no samples.*The hottest code is (fill|sum_by_columns)/);
    await eventually(async () => assert.ok((await workbench.listing.cursorLine()).icon));
  });

  it("stops a program that ignores signals, and keeps what was recorded", async () => {
    await editTarget({ program: "./stubborn.sh", args: [] });
    await workbench.source.click(/./);
    await workbench.openFromExplorer("mix.h");
    await workbench.rightClick("value *= 0x2c1b3c6dU", "Profile Function");
    const progress = await workbench.notification(/Recording the timer \(cpu-clock\): [1-9]\d* s/);
    await eventually(async () => assert.match(await workbench.output(), /started/));
    await workbench.screenshot("recording");
    await progress.getByText("Stop").click();
    await workbench.notification(/mix was inlined/);
    assert.equal(isRunning(Number(fs.readFileSync(path.join(folder, "pid"), "utf8"))), false);
  });

  it("records nothing after a failed build", async () => {
    fs.rmSync(path.join(folder, "pid"));
    await editTarget({ buildTask: "broken" });
    await workbench.rightClick("value *= 0x2c1b3c6dU", "Profile Function");
    await workbench.notification(/The build task "broken" failed \(exit status 3\)/);
    assert.equal(fs.existsSync(path.join(folder, "pid")), false);
  });

  it("records nothing after a task that the build depends on has failed", async () => {
    await editTarget({ buildTask: "all" });
    await workbench.rightClick("value *= 0x2c1b3c6dU", "Profile Function");
    await workbench.notification(/The build task "all" failed \(exit status 3\)/);
    assert.equal(fs.existsSync(path.join(folder, "pid")), false);
  });

  it("opens the output of a program that fails", async () => {
    await workbench.closePanel();
    await editTarget({
      program: "/bin/sh",
      args: ["-c", "echo no such grid >&2; exit 3"],
      buildTask: undefined,
    });
    await workbench.rightClick("value *= 0x2c1b3c6dU", "Profile Function");
    await workbench.page
      .locator(".panel .view-lines", { hasText: /no.such.grid\s*(The.recording.*)?$/ })
      .waitFor();
    await workbench.clearNotifications();
  });

  it("says that a program's input was empty, and takes it from a terminal", async () => {
    await editTarget({ program: "./reader.sh", args: [] });
    await workbench.rightClick("value *= 0x2c1b3c6dU", "Profile Function");
    await workbench.notification(/standard input/);
    await workbench.screenshot("stdin-empty");
    await workbench.mend(/standard input/, "Run in a Terminal");
    const terminal = workbench.page.locator(".terminal-wrapper.active .xterm-rows");
    await terminal.getByText("Ctrl+D ends it").waitFor();
    await workbench.page.keyboard.type("typedd");
    for (const key of ["Backspace", "Enter", "é", "Control+D"])
      await workbench.page.keyboard[key === "é" ? "insertText" : "press"](key);
    await terminal.getByText("The run has ended").waitFor();
    assert.match(await terminal.innerText(), /read.\[typed\s+é\]/);
    assert.equal(fs.readFileSync(path.join(folder, "read"), "utf8"), "typed\né\n");
    await workbench.screenshot("stdin-terminal");
  });

  it("offers a file as the input of runs that cannot be typed to", async () => {
    await editTarget({ perfPath: "perf" });
    await workbench.runCommand("asmheat: Count Events");
    await workbench.pick("Name events");
    await workbench.answer("raw codes", "page-faults");
    await workbench.mend(/input from a terminal/, "Run with a File");
    await workbench.pick("input.txt");
    await workbench.webview("warm-up run");
    assert.equal(fs.readFileSync(path.join(folder, "read"), "utf8"), "from a file\n");
    const [{ stdin, interactive }] = JSON.parse(fs.readFileSync(settingsFile, "utf8"))["asmheat.targets"];
    assert.deepEqual([stdin, interactive], ["${workspaceFolder}/input.txt", undefined]);
    await workbench.source.line("value *= 0x2c1b3c6dU");
    await workbench.screenshot("stdin-file");
    await workbench.tab(/count/i).click({ button: "middle" });
    await workbench.closePanel();
  });

  it("names a missing program, and leads to it in the target or builds it", async () => {
    await editTarget({
      program: "${workspaceFolder}/gone",
      args: ["2"],
      stdin: undefined,
      perfPath: undefined,
    });
    await workbench.rightClick("value *= 0x2c1b3c6dU", "Profile Function");
    await workbench.notification(/gone does not exist\. Build it/);
    await workbench.screenshot("error-actions");
    await workbench.mend(/gone does not exist/, "Edit Target");
    await eventually(async () => assert.equal(await workbench.source.name(), "settings.json"));
    await workbench.runCommand("View: Close Editor");
    await workbench.runCommand("asmheat: Run Again");
    await workbench.mend(/gone does not exist/, "Build and Run");
    await workbench.pick("A shell command");
    await workbench.answer("A command that builds it", "cp grid gone");
    await eventually(async () => assert.match(await workbench.listing.root.getAttribute("data-uri"), /gone/));
  });

  it("shows assembly heat with no debug info, and names -g", async () => {
    run("gcc", ["-O2", "grid.c", "-o", "plain"], { cwd: folder });
    await editTarget({ program: "${workspaceFolder}/plain", args: ["30"], buildCommand: undefined });
    await workbench.source.click(/./);
    await workbench.openFromExplorer("grid.c");
    await workbench.rightClick("sum += grid[row][column];", "Profile Function");
    await workbench.notification(/plain has no debug info.* -g/);
    await eventually(async () =>
      assert.match(await workbench.listing.root.getAttribute("data-uri"), /sum_by_rows\.heat.*plain/),
    );
    await eventually(async () => assert.equal((await workbench.listing.cursorLine()).icon, "5"));
    assert.ok((await workbench.source.lines()).every(({ gutter }) => !gutter));
  });
});
