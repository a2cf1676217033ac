import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { unzipSync } from "fflate";
import { eventually, requires } from "../support/tools";
import { BUILD, HOT_LINE, measuredGutter, openProject, profileHotLine, showMeasuredHeat } from "./project";
import { EDITOR_TOOLS } from "./rig";
import { scenario, step, workbench } from "./scenario";

describe("the tuning loop, in VS Code", () => {
  requires("x86-64", "perf", "gcc", ...EDITOR_TOOLS);

  let folder;
  const runCount = () => fs.readFileSync(path.join(folder, "builds"), "utf8").length;

  scenario("a user edits, runs again and exports, and saves nothing", () => {
    step("profiles a project", async () => {
      // The editor saves all files before a task, but knows nothing of a build command.
      const buildCommand = `${BUILD} && printf x >> builds`;
      const files = { "run.sh": "#!/bin/sh\n[ ! -e nap ] || sleep 1\nexec ./grid 6\n" };
      folder = await openProject({ target: { program: "./run.sh", buildCommand }, files });
      await profileHotLine();
      await showMeasuredHeat();
    });

    step(
      "measures the edits that were not saved, and lets the user type on through the end of the run",
      async () => {
        await workbench.source.click(HOT_LINE);
        await workbench.press("End");
        await workbench.page.keyboard.type(" // unsaved");
        await workbench.press("Control+K", "a");
        await workbench.statusItem("Profiling").waitFor();
        await workbench.press("Control+Home");
        await workbench.page.evaluate(
          "document.activeElement.addEventListener('blur', () => (lostFocus = true))",
        );
        await workbench.listing.line("// unsaved", 60_000);
        await workbench.statusItem("Profiling").waitFor({ state: "hidden" });
        await workbench.page.keyboard.type("typed", { delay: 250 });
        assert.equal(await workbench.page.evaluate(() => globalThis.lostFocus), undefined);
        assert.match((await workbench.source.cursorLine()).text, /^typed\/\/ Adds up/);
        assert.equal(runCount(), 2);
        await workbench.screenshot("run-again");
        await workbench.runCommand("File: Revert File");
        await measuredGutter(HOT_LINE);
        await workbench.clearNotifications();
      },
    );

    step("leaves both cursors alone when it is run again from the listing", async () => {
      // A run that sleeps says so in the listing's title, which moves every row below it.
      fs.writeFileSync(path.join(folder, "nap"), "");
      const before = runCount();
      // The source follows no move that is made while the last run's listing is still being written.
      await eventually(async () => {
        await workbench.listing.click(/; grid\.c:\d+ /);
        await workbench.press("ArrowDown");
        await workbench.page.waitForTimeout(500);
        assert.doesNotMatch((await workbench.source.cursorLine()).text, /Adds up|#include/);
      });
      const cursors = async () =>
        [await workbench.listing.cursorLine(), await workbench.source.cursorLine()].map(({ text }) =>
          text.replace(/[\d.]+%/, ""),
        );
      const [listingLine, sourceLine] = await cursors();
      await workbench.press("Control+K", "a");
      await eventually(() => assert.equal(runCount(), before + 1));
      await workbench.statusItem("Profiling").waitFor({ state: "hidden" });
      await workbench.page.getByText(/off the CPU.* samples of/).waitFor();
      // Any move of a cursor would follow the new listing within this time.
      await workbench.page.waitForTimeout(1000);
      assert.deepEqual(
        (await cursors()).map((text) => text.trim().slice(-20)),
        [listingLine, sourceLine].map((text) => text.trim().slice(-20)),
      );
      await workbench.listing.root.and(workbench.page.locator(".focused")).waitFor();
    });

    step("exports the notes as they are typed", async () => {
      await workbench.runAction("Edit Run Notes");
      await workbench.pick("· open");
      await workbench.page.locator('.monaco-editor.focused[data-uri$="notes.txt"]').waitFor();
      await workbench.page.keyboard.type("Not saved.");
      await workbench.runAction("Export Run");
      await workbench.pick("· open");
      await workbench.page
        .locator(".monaco-dialog-box")
        .getByRole("button", { name: "Export", exact: true })
        .click();
      await workbench.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
      await workbench.notification(/Wrote .*\.asmheat/);
      const exported = fs.readdirSync(folder).find((name) => name.endsWith(".asmheat"));
      const files = unzipSync(fs.readFileSync(path.join(folder, exported)));
      assert.equal(Buffer.from(files["notes.txt"]).toString(), "Not saved.");
    });
  });
});
