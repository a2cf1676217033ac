import assert from "node:assert/strict";
import { buildSharing, chaseWorkload, mixedWorkload, writeAccesses } from "../support/syntheticSpeSharing";
import { eventually, requires } from "../support/tools";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

describe("false sharing and memory tiers, in VS Code, on synthetic SPE", () => {
  requires(...EDITOR_TOOLS);

  scenario("a user looks for false sharing and slow loads", () => {
    step("opens a window on a synthetic recording", async () => {
      const targets = [{ name: "idle", program: "/bin/true" }];
      const program = buildSharing({
        ".vscode/settings.json": JSON.stringify({ "asmheat.targets": targets }),
      });
      writeAccesses(program, [...mixedWorkload(program), ...chaseWorkload(program)], {
        name: "synthetic.perf.data",
      });
      await openWindow(program.folder);
    });

    step("tries to record with no profile open, and names the hardware that it takes", async () => {
      await workbench.runCommand("asmheat: Find False Sharing");
      // A machine that has such hardware gets as far as a run with nothing to show.
      const outcome = /takes data addresses, from Arm SPE, Intel PEBS or AMD IBS|caught no load or store/;
      await Promise.any([workbench.notification(outcome), workbench.webview("No cache line is contended")]);
      await workbench.screenshot("sharing-no-hardware");
      await workbench.clearNotifications();
    });

    step("draws the lines of an open profile, and leads to the flagged source", async () => {
      await workbench.openRecording("synthetic.perf.data");
      await workbench.tab("bump.heat").waitFor();
      await workbench.runCommand("asmheat: Find False Sharing");
      const page = await workbench.webview("3 contended lines");
      await workbench.screenshot("sharing-ranking");
      const map = page.locator("figure.bytes", { hasText: "buf.reader1" });
      assert.deepEqual(await map.locator("td.field").allInnerTexts(), ["buf.lock0", "buf.reader1"]);
      await page.getByText("sharing.c:36").click();
      await eventually(async () => {
        assert.match(
          await workbench.hoverText(workbench.source, "atomic_fetch_add(&buf"),
          /False sharing.*false-sharing/s,
        );
      });
      await workbench.screenshot("sharing-source");
    });

    step("plots the tiers of the line at the cursor", async () => {
      await workbench.page.keyboard.press("Escape");
      await workbench.openFile("sharing.c");
      await workbench.page.keyboard.press("Control+G");
      await workbench.page.locator(".quick-input-box input").fill(":61");
      await workbench.page.keyboard.press("Enter");
      await workbench.runAction("Show Memory Tiers");
      const page = await workbench.webview("Memory tiers of sharing.c:61");
      assert.match(
        await page.locator("tr", { hasText: "DRAM + TLB miss" }).first().innerText(),
        /85\s+7\.7%\s+560/,
      );
      await workbench.screenshot("memory-tiers");
    });
  });
});
