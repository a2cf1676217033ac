import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { eventually, requires } from "../support/tools";
import { fakeSpe, GUEST_NEEDS } from "../remote/guest";
import { folder, guest, guestCounts, ROUNDS, useGuest } from "../remote/guestProject";
import { showMeasuredHeat } from "./project";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

describe("an emulated arm64 host, in VS Code", () => {
  requires(...GUEST_NEEDS, ...EDITOR_TOOLS);
  let undoFake;
  // This must come before the guest is stopped.
  after(() => undoFake?.());
  useGuest([]);

  scenario("a user profiles on a new host, without SPE and with it faked", () => {
    step("opens the project", async () => {
      guest.client.addHost("new-graviton", guest.port, undefined);
      await openWindow(folder, { settings: { "asmheat.sshConfig": guest.client.config } });
      workbench.page.setDefaultTimeout(180_000);
      await workbench.openFromExplorer("grid.c");
    });

    step(
      "asks about the host key, profiles a cross-built function, and paints the guest perf's numbers",
      async () => {
        await workbench.rightClick("sum += mix(cell);", "Profile Function");
        await workbench.pick("On a host over SSH");
        await workbench.pick("new-graviton");
        await workbench.pick("Upload a program");
        await workbench.page.getByPlaceholder("The program to upload").waitFor();
        await workbench.pick("grid");
        await workbench.answer("Arguments for grid", ROUNDS);
        await workbench.answer("builds it on this machine", "touch built-here");
        await workbench.page.locator(".monaco-dialog-box", { hasText: /SHA256:/ }).waitFor();
        await workbench.screenshot("host key");
        await workbench.page.getByRole("button", { name: "Trust and Connect" }).click();
        assert.equal(await workbench.listing.name(), "sum_by_columns.heat");
        assert.ok(fs.existsSync(path.join(folder, "built-here")));

        const { periods } = guestCounts(await workbench.recordingPath(), "sum_by_columns");
        await workbench.clearNotifications();
        await showMeasuredHeat();
        await workbench.listing.assertPainted(periods);
        await workbench.listing.line(/b\.ne +\.L2/);
        assert.equal(await workbench.source.name(), "grid.c");
        assert.ok((await workbench.source.lines()).some(({ gutter }) => gutter));
        await workbench.screenshot("arm64 emulated");
      },
    );

    step("finds SPE in Check Host", async () => {
      undoFake = fakeSpe(guest.client);
      await workbench.runCommand("asmheat: Check Host");
      await workbench.pick("new-graviton");
      await eventually(
        async () =>
          assert.match(
            await workbench.output(),
            /SPE +arm_spe_0, minimum period 1024[^]*will sample cycles and Arm SPE/,
          ),
        90_000,
      );
      await workbench.screenshot("check host");
      await workbench.closePanel();
    });

    step("records SPE beside cycles, and paints miss heat with a latency histogram", async () => {
      await workbench.rightClick("sum += mix(cell);", "Profile Function");
      await eventually(() => workbench.listing.line(/^( *[\d.]+%){3} +300cy\W+\w+ +ldr /), 180_000);
      assert.equal(
        guest.client.ssh("graviton", "cat /tmp/spe-event"),
        "arm_spe_0/ts_enable=1,jitter=1,period=16384/u\n",
      );
      await workbench.recordingPath();
      await workbench.page.waitForTimeout(1000); // For the listing to take the focus, which closes any list.
      await workbench.runAction("Switch Heat Event");
      await workbench.pick("More measures");
      await workbench.pick("tlb-miss");
      await eventually(async () => {
        assert.match((await workbench.source.codeLenses()).join(), /% of tlb-miss/);
        assert.ok((await workbench.source.lines()).some(({ gutter }) => gutter));
        assert.ok((await workbench.listing.lines()).some(({ icon }) => icon === "5"));
      });
      const { text } = (await workbench.listing.lines()).find(({ icon }) => icon === "5");
      assert.match(await workbench.hoverText(workbench.listing, text), /DRAM[^]*█|█[^]*DRAM/);
      await workbench.screenshot("spe synthetic");
    });
  });
});
