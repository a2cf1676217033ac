import assert from "node:assert/strict";
import fs from "node:fs";
import { scratch } from "../support/files";
import { asmheatJson, eventually, requires, run } from "../support/tools";
import { PHASES } from "../tuning/phases";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

const hotFunctions = async () => (await workbench.viewRows("Hot Functions").allInnerTexts()).join(" ");

describe("the timeline, in VS Code", () => {
  requires("x86-64", "perf", "gcc", ...EDITOR_TOOLS);

  scenario("a user drags over the start of a run, and every view follows", () => {
    step("opens the overview", async () => {
      const cwd = scratch({ "phases.c": fs.readFileSync(PHASES) });
      run("gcc", ["-O2", "-g", "-pthread", "phases.c", "-o", "phases"], { cwd });
      asmheatJson("record", ["--", "./phases"], { cwd });
      await openWindow(cwd);
      await workbench.openRecording("perf.data");
      await workbench.runCommand("asmheat: Show Overview");
      await workbench.clearNotifications();
      const page = await workbench.webview("Drag over it");
      await page.getByText("These are estimates, from looks").scrollIntoViewIfNeeded();
      await workbench.screenshot("timeline");
      assert.match(await hotFunctions(), /steady[^]*load/);
    });

    step("drags", async () => {
      const lane = (await workbench.webview("Drag over it")).locator(".timeline svg").first();
      await lane.scrollIntoViewIfNeeded();
      const { x, y, width } = await lane.boundingBox();
      const { mouse } = workbench.page;
      await mouse.move(x + 2, y + 10);
      await mouse.down();
      await mouse.move(x + width * 0.15, y + 10, { steps: 4 });
      await mouse.up();
      await workbench.webview(/Narrowed to 0\.0\d to 0\.2\d s[^]*Show the Whole Run/);
      await eventually(async () => assert.doesNotMatch(await hotFunctions(), /steady/));
      await workbench.useTheme("light");
      await workbench.screenshot("timeline narrowed");
    });

    step("goes back to the whole run", async () => {
      await (await workbench.webview("Show the Whole Run")).getByText("Show the Whole Run").click();
      await eventually(async () => assert.match(await hotFunctions(), /steady/));
    });
  });
});
