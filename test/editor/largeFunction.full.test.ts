import assert from "node:assert/strict";
import path from "node:path";
import { scratch } from "../support/files";
import { INTERPRETER_LOOP, pythonCommand } from "../support/python";
import { eventually, perfRecord, requires } from "../support/tools";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

describe("a function of over 10,000 instructions, in VS Code", () => {
  requires("x86-64", "perf", "python3", ...EDITOR_TOOLS);

  scenario("a user scrolls through CPython's interpreter loop", () => {
    step("opens a window on its recording", async () => {
      const folder = scratch();
      perfRecord(path.join(folder, "python.perf.data"), pythonCommand());
      await openWindow(folder);
    });

    step(
      "opens CPython's interpreter loop, and keeps its heat and column heads in view while it scrolls",
      async () => {
        await workbench.openRecording("python.perf.data");
        await eventually(async () =>
          assert.equal(await workbench.listing.name(), `${INTERPRETER_LOOP}.heat`),
        );
        await eventually(async () => assert.equal((await workbench.listing.cursorLine()).icon, "5"));
        await workbench.clearNotifications();
        await workbench.listing.click(/%/);
        for (const key of ["Control+End", "Control+Home", "PageDown", "PageDown", "h", "n", "n"]) {
          await workbench.page.keyboard.press(key);
          await eventually(async () => {
            const rows = (await workbench.listing.lines()).filter(({ text }) => !text.startsWith(";"));
            assert.ok(
              rows.length > 30 &&
                rows.every(({ text, icon }) => /^ *[~<]?[\d.]+% /.test(text) === (icon !== undefined)),
            );
          });
        }
        await workbench.listing.root.locator(".sticky-widget", { hasText: "time" }).waitFor();
        await workbench.screenshot("python");
      },
    );
  });
});
