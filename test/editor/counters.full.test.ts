import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { scratch } from "../support/files";
import { CALLS_SOURCES } from "../support/probes";
import { requires, run } from "../support/tools";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

describe("counters and calls, in VS Code", () => {
  requires("perf", "root", "gcc", "unshare", ...EDITOR_TOOLS);
  const cellsOf = (page, text) => page.locator("tr", { hasText: text }).first().locator("td").allInnerTexts();

  scenario("a user measures calls, counts events, and goes back to a result", () => {
    step("opens the program", async () => {
      const targets = [{ name: "two speeds", program: "./calls", args: ["two-speeds"] }];
      const folder = scratch({
        "calls.c": fs.readFileSync(path.join(CALLS_SOURCES, "calls.c")),
        ".vscode/settings.json": JSON.stringify({ "asmheat.targets": targets, "asmheat.counterRuns": 3 }),
      });
      run("gcc", ["-g", "-O2", "-pthread", "calls.c", "-o", "calls"], { cwd: folder });
      await openWindow(folder);
    });

    step("measures the calls of the function under the cursor", async () => {
      await workbench.openFromExplorer("calls.c");
      await workbench.rightClick("return spins;", "Measure Calls");
      const page = await workbench.webview("The probes' bias is");
      assert.equal((await cellsOf(page, "All, as measured"))[1], "100");
      await workbench.source.root.and(workbench.page.locator(".focused")).waitFor();
      await workbench.screenshot("calls");
    });

    step("counts the events that the user names", async () => {
      await workbench.runCommand("asmheat: Count Events");
      await workbench.pick("Name events");
      await workbench.answer("raw codes", "duration_time,task-clock,page-faults,minor-faults,r11:u");
      const page = await workbench.webview("3, after 1 warm-up run");
      assert.match(
        (await cellsOf(page, "minor-faults")).join("|"),
        /^minor-faults\|[\d.]+\|±[\d.]+%\|\d+\|[\d.]+% of page-faults$/,
      );
      await workbench.screenshot("counters");
    });

    step("shows a kept result again from the list of runs", async () => {
      await workbench.runCommand("View: Close All Editors");
      await workbench.runCommand("Focus on Runs View");
      await workbench.page
        .locator(".pane", { hasText: "Runs" })
        .locator(".monaco-list-row", { hasText: "lasts" })
        .first()
        .click();
      await workbench.webview("Calls to lasts");
    });
  });
});
