import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { PROGRAMS, scratch } from "../support/files";
import { eventually, perfRecord, requires, run } from "../support/tools";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

describe("reading a listing in VS Code, in AT&T syntax", () => {
  requires("x86-64", "perf", "gcc", ...EDITOR_TOOLS);
  const texts = async () => (await workbench.listing.lines()).map(({ text }) => text);
  const token = (row, text) =>
    workbench.listing.root.locator(".lines-content .view-line", { hasText: row }).getByText(text).last();

  scenario("a user explores a listing", () => {
    step("opens a recording", async () => {
      const folder = scratch({ "scan.c": fs.readFileSync(path.join(PROGRAMS, "scan.c")) });
      run("gcc", ["-g", "-O1", "scan.c", "-o", "scan"], { cwd: folder });
      perfRecord(path.join(folder, "perf.data"), [path.join(folder, "scan")]);
      await openWindow(folder, { settings: { "asmheat.syntax": "att" } });
      await workbench.openRecording("perf.data");
      await workbench.listing.root.waitFor({ timeout: 90_000 });
    });

    step("draws loops, lights up a register's flow, and explains an instruction", async () => {
      await workbench.listing.line(/╚\S*═ \w+ +j\w+ +\.L\d+\b/);
      await token(/imul/, /%e\w+/).click();
      await workbench.listing.root.locator(".wordHighlightStrong").first().waitFor();
      await workbench.listing.root.locator(".wordHighlight").first().waitFor();
      await workbench.screenshot("listing-dark");
      await eventually(async () => {
        await token(/imul/, "imul").hover();
        const hover = workbench.page.locator(".monaco-hover:visible", { hasText: "Multiply signed" }).first();
        assert.match(
          await hover.innerText({ timeout: 3000 }),
          /Estimate for[^]*Latency: 3 cycles[^]*multiplier/,
        );
      });
      await workbench.screenshot("listing-hover");
      assert.deepEqual(
        (await workbench.source.lines()).filter(({ text }) => text.includes("■")),
        [],
      );
    });

    step("lists the loops in Go to Symbol", async () => {
      await workbench.listing.click(/imul/);
      await workbench.page.keyboard.press("Control+Shift+O");
      await eventually(async () =>
        assert.equal((await workbench.offered()).filter((row) => /Loop \w+-\w+/.test(row)).length, 2),
      );
      await workbench.screenshot("listing-outline");
      await workbench.page.keyboard.press("Escape");
    });

    step("folds the cold blocks by key, and unfolds them", async () => {
      const isColdShown = async () => (await texts()).some((text) => text.includes("; scan.c:8 "));
      await workbench.useTheme("light");
      await workbench.listing.click(/imul/);
      await workbench.page.keyboard.press("Control+Home");
      await eventually(async () => assert.ok(await isColdShown()));
      await workbench.page.keyboard.press("c");
      await workbench.listing.root.locator(".inline-folded").first().waitFor();
      await workbench.listing.line(/░ \d+ instructions with no samples/);
      assert.equal(await isColdShown(), false);
      await workbench.screenshot("listing-light");
      await workbench.page.keyboard.press("Shift+C");
      await eventually(async () => assert.ok(await isColdShown()));
    });
  });
});
