import assert from "node:assert/strict";
import path from "node:path";
import { buildCalls, FRAME_POINTERS, perfStacks } from "../stacks/support";
import { eventually, perfRecord, requires } from "../support/tools";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

describe("call stacks, in VS Code", () => {
  requires("x86-64", "perf", "gcc", ...EDITOR_TOOLS);
  let share;

  scenario("a user follows calls through the views", () => {
    step("opens a window on a recording with stacks", async () => {
      const program = buildCalls("gcc", FRAME_POINTERS);
      const folder = path.dirname(program);
      const stacks = perfStacks(perfRecord(path.join(folder, "perf.data"), [program], ["-g"]));
      const heavy = stacks.filter((stack) => stack.includes("heavy"));
      share = `${((100 * heavy.length) / stacks.length).toFixed(1)}%`;
      await openWindow(folder);
    });

    step("lead from the hottest function to its callers, and to the cost of a call", async () => {
      await workbench.openRecording("perf.data");
      await eventually(() => workbench.listing.line(/work/), 90_000);
      await eventually(async () =>
        assert.match((await workbench.source.codeLenses()).join("\n"), new RegExp(`${share}\\sin\\swork`)),
      );
      await workbench.runAction("Sort Functions by Self or Total Cost");
      await workbench
        .viewRows("Hot Functions")
        .filter({ hasText: `${share}` })
        .filter({ hasText: "heavy" })
        .waitFor();
      await workbench.screenshot("call-costs");

      await workbench.rightClick("slots[i & 31] = i", "Show Callers and Callees");
      const ofWork = await workbench.webview("Calls of work");
      await workbench.screenshot("callers");
      await ofWork.getByRole("link", { name: "heavy", exact: true }).first().click();
      const ofHeavy = await workbench.webview("Calls of heavy");
      await ofHeavy
        .getByRole("row")
        .filter({ hasText: "work" })
        .getByRole("link", { name: /^[0-9a-f]+$/ })
        .click();
      await eventually(async () =>
        assert.match(
          (await workbench.listing.cursorLine()).text,
          new RegExp(`call .*; ${share} of the program in work`),
        ),
      );
      await workbench.screenshot("call-in-listing");
    });
  });
});
