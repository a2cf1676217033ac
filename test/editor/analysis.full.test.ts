import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { footerOf } from "../../server/read/perf/footer";
import { BUILD, CROSS_COMPILER, LOAD_LINE, plantSkid } from "../support/plantedSkid";
import { eventually, requires } from "../support/tools";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

describe("skid and hazards, in VS Code, on a synthetic recording of a cross-built program", () => {
  requires(CROSS_COMPILER, ...EDITOR_TOOLS);
  let planted;
  const rowOf = ({ address }) => workbench.listing.line(` ${address.slice(2)}  `);
  const problem = (text) =>
    workbench.page.locator(".markers-panel .monaco-list-row", { hasText: text }).first();
  const status = (text) => workbench.page.locator(".statusbar-item", { hasText: text }).waitFor();
  const showProblems = async (filter) => {
    await workbench.runCommand("View: Focus Problems");
    await workbench.page.getByPlaceholder(/^Filter \(e\.g\. text, \*\*/).fill(filter);
  };

  scenario("a user reads skid flags and findings, and analyzes other functions", () => {
    step("opens a synthetic recording", async () => {
      const targets = [
        { name: "cross-built", program: "./grid", buildTask: "build" },
        { name: "built there", host: "never-contacted.invalid", program: "./grid" },
      ];
      const tasks = [{ label: "build", type: "shell", command: `${BUILD} && touch built` }];
      planted = plantSkid({
        ".vscode/settings.json": JSON.stringify({ "asmheat.targets": targets }),
        ".vscode/tasks.json": JSON.stringify({ version: "2.0.0", tasks }),
      });
      await openWindow(planted.folder);
      await workbench.openRecording("perf.data");
    });

    step("flags the suspect and its culprit, and estimates the loop", async () => {
      await workbench.listing.line(`▲ skid from ${planted.load.address.slice(2)} (high confidence)`);
      await workbench.listing.line(`▲ likely cause of the samples at ${planted.suspect.address.slice(2)}`);
      await workbench.listing.line(/cycles? per iteration at best/);
      await workbench.source.root.locator(".squiggly-warning").first().waitFor();
      await eventually(async () => {
        const hover = await workbench.hoverText(workbench.listing, ` ${planted.suspect.address.slice(2)}  `);
        assert.ok(hover.includes("8,020") && hover.includes(planted.load.text), hover);
      });
      await workbench.screenshot("skid-flag");
    });

    step(
      "starts with the heat on the culprit, and shows it as measured by key, and back by title button",
      async () => {
        const expectCorrected = async () => {
          await status("skid-corrected");
          await eventually(async () => {
            assert.equal((await rowOf(planted.load)).icon, "5");
            assert.match((await workbench.source.line(LOAD_LINE)).gutter, /^~9\d\.\d%$/);
          });
        };
        await expectCorrected();
        await workbench.page.keyboard.press("Escape");
        await workbench.screenshot("skid-corrected");
        await workbench.listing.click("per iteration");
        await workbench.page.keyboard.press("s");
        await status("Heat: measured");
        await eventually(async () => {
          assert.equal((await rowOf(planted.suspect)).icon, "5");
          assert.equal((await workbench.source.line(LOAD_LINE)).gutter, "0.2%");
          assert.match((await workbench.listing.cursorLine()).text, /per iteration/);
        });
        await workbench.page.locator('.editor-actions [aria-label^="Toggle Skid Correction"]').click();
        await expectCorrected();
      },
    );

    step("lists one cause once, with its hazard, until a quick fix turns that rule off", async () => {
      await showProblems("");
      await problem(/missing-load:/).waitFor();
      assert.equal(await workbench.page.locator(".markers-panel .marker-icon").count(), 1);
      await workbench.screenshot("hazard");
      // A menu that opens before the editor has fetched the quick fixes lacks them.
      await workbench.chooseFromMenu(
        () => problem(/missing-load:/).click({ button: "right" }),
        "Turn off this rule (missing-load)",
      );
      await problem(/missing-load:/).waitFor({ state: "detached" });
      await problem(/waits for its loads/).waitFor();
      assert.match(
        fs.readFileSync(path.join(planted.folder, ".vscode/settings.json"), "utf8"),
        /"missing-load"/,
      );
    });

    step("builds and analyzes the function under the cursor, and leaves the profile open", async () => {
      await workbench.runCommand("asmheat: Select Target");
      await workbench.pick("cross-built");
      await workbench.runCommand("View: Close All Editors");
      await workbench.openFromExplorer("fence.c");
      await workbench.rightClick("publish(a)", "Analyze Function");
      await eventually(async () =>
        assert.equal(await workbench.listing.name(), "signal_both (analysis).heat"),
      );
      assert.ok(fs.existsSync(path.join(planted.folder, "built")));
      await showProblems("redundant-barrier");
      await problem("fence.c").waitFor();
      await status("Heat: cycles");
      await workbench.screenshot("analyzed");
    });

    step("asks for a local binary when the target's is on a host, and finds inlined code in it", async () => {
      await workbench.runCommand("asmheat: Select Target");
      await workbench.pick("built there");
      await workbench.runCommand("View: Close All Editors");
      await workbench.openFromExplorer("mix.h");
      await workbench.rightClick("value *=", "Analyze Function");
      await workbench.page.locator(".quick-input-title", { hasText: "holds mix" }).waitFor();
      await workbench.pick("grid");
      await workbench.notification(/mix was inlined/);
      await workbench.listing.line("mix(");
      await workbench.screenshot("analyzed-inlined");
    });

    step("says first that a run slept, and opens no code for a run of one sample", async () => {
      const time = { wall: 2, user: 0.1, system: 0.3 };
      fs.appendFileSync(planted.record("slept.perf.data"), footerOf({ time }));
      planted.record("one.perf.data", { scale: 0.003 });
      await workbench.runCommand("View: Close All Editors");
      await workbench.openRecording("slept.perf.data");
      // The listing opens at its hottest instruction, which leaves its title out of view.
      await eventually(async () => assert.equal((await workbench.listing.cursorLine()).icon, "5"));
      await workbench.listing.click("likely cause");
      await workbench.press("Control+Home");
      await workbench.listing.line("Time: 2.00 s wall, 100 ms user, 300 ms system");
      await workbench.screenshot("time-not-shown");
      await workbench.runCommand("View: Close All Editors");
      await workbench.openRecording("one.perf.data");
      await workbench.notification(/Too few samples/);
      assert.equal(await workbench.listing.root.count(), 0);
      await workbench.runCommand("asmheat: Show Overview");
      await workbench.webview("Functions with samples");
      await workbench.screenshot("too-few-samples");
    });
  });
});
