import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { PROGRAMS, scratch } from "../support/files";
import { eventually, requires, run } from "../support/tools";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

const SLOW = fs.readFileSync(path.join(PROGRAMS, "buckets.c"), "utf8");
const FIXED = SLOW.replace("% buckets", "& (buckets - 1)").replace(
  "#include",
  "// Buckets are a power of two.\n\n#include",
);

describe("Compare with Baseline, in VS Code", () => {
  requires("x86-64", "perf", "gcc", ...EDITOR_TOOLS);
  let folder;

  const build = (text) => {
    fs.writeFileSync(path.join(folder, "buckets.c"), text);
    run("gcc", ["-O2", "-g", "buckets.c", "-o", "buckets"], { cwd: folder });
  };
  const runCount = (count) =>
    eventually(async () => assert.equal(await workbench.viewRows("Runs").count(), count), 60_000);
  const runAgain = async (count) => {
    await workbench.statusItem("Heat: ").waitFor();
    await workbench.runCommand("asmheat: Run Again");
    await runCount(count);
    await workbench.statusItem("Heat: ").waitFor();
  };
  const rowOf = async (page, text) =>
    (await page.locator("tr", { hasText: text }).first().innerText()).replace(/\s+/g, " ");
  /** What the column of changes says on each line that it marks. */
  const changes = async () =>
    Object.fromEntries(
      await workbench.source.root.evaluate((root) =>
        [...root.querySelectorAll(".view-line")].flatMap((line) =>
          [...line.querySelectorAll("span")]
            .map((span) => root.ownerDocument.defaultView.getComputedStyle(span, "::after").content)
            .filter((content) => /[▼▲≈?]/.test(content))
            .map((content) => [line.textContent.replace(/\s+/g, " ").trim(), content.replace(/["\s]/g, "")]),
        ),
      ),
    );

  scenario("a user fixes a loop, and compares the runs", () => {
    step("opens the slow program", async () => {
      const target = { name: "buckets", program: "${workspaceFolder}/buckets" };
      folder = scratch({
        ".vscode/settings.json": JSON.stringify({ "asmheat.targets": [target] }),
      });
      build(SLOW);
      await openWindow(folder);
      await workbench.openFromExplorer("buckets.c");
    });

    step("claims no change when the same binary is run twice", async () => {
      await workbench.source.click("% buckets");
      await workbench.runCommand("asmheat: Profile Function");
      await workbench.listing.root.waitFor();
      await workbench.runCommand("Focus on Runs View");
      await runCount(1);
      await runAgain(2);
      await workbench.clearNotifications();
      await workbench.runCommand("asmheat: Compare with Baseline");
      await eventually(async () => assert.match((await workbench.offered())[0], /previous run/));
      await workbench.screenshot("comparison-picker");
      await workbench.page.keyboard.press("Enter");
      const page = await workbench.webview("Whole run");
      assert.match(await rowOf(page, "probe"), /within noise|cannot tell/);
      await workbench.screenshot("comparison-same");
      await workbench.statusItem(/[≈?] .* since buckets, /).waitFor();
    });

    step("follows the next run, and shows the gain once the loop is fixed", async () => {
      build(FIXED);
      await runAgain(3);
      await workbench.statusItem(/▼ -\d+%.* since buckets, /).click();
      const page = await workbench.webview("Beyond noise: probe -");
      await workbench.screenshot("comparison-page");
      assert.match(await rowOf(page, "probe"), /^ ?[\d.]+ m?s [\d.]+ ms -[5-9]\d% .* better/);
      assert.match(await rowOf(page, "buckets.c:9 (edited)"), /better.*while \(count--\) slot/);
    });

    step("knows the run by its program, time and change", async () => {
      assert.match(await workbench.viewRows("Runs").first().innerText(), /^buckets, [\d:]+, [\d.]+x faster/);
    });

    step("is still comparing after a reload", async () => {
      await workbench.reload();
      await workbench.statusItem(/▼ -\d+%.* since buckets, /).waitFor({ timeout: 60_000 });
    });

    step("marks the gain in the gutter, with the figures in a hover", async () => {
      await workbench.tab("buckets.c").click();
      await eventually(async () => {
        const marked = await changes();
        assert.match(
          marked["while (count--) slot = (slot + (count << 40)) & (buckets - 1);"],
          /^▼~?[\d.]+m?s$/,
        );
        assert.ok("while (count--) value = value * value + 7;" in marked);
      });
      await workbench.screenshot("comparison-gutter");
      await eventually(async () => {
        const hover = await workbench.hoverText(workbench.source, "while (count--) slot");
        assert.match(hover.replace(/\s+/g, " "), /edited code at 9 .* went from .* better/);
      });
    });

    step("puts the two listings side by side", async () => {
      await workbench.useTheme("light");
      await workbench.runAction("Compare Listings");
      await workbench.pick("probe");
      const page = await workbench.webview("Change in probe");
      await page.locator(".panes").scrollIntoViewIfNeeded();
      await workbench.screenshot("comparison-listings");
      const [before, after] = await page.locator(".panes pre").allInnerTexts();
      assert.match(before, / - +[0-9a-f]+ +:7 +div /);
      assert.match(after, / \+ +[0-9a-f]+ +:9 +and /);
      assert.doesNotMatch(after, /div/);
    });

    step("stops comparing, and starts again when a run is set as the baseline", async () => {
      const page = await workbench.webview("Change in probe");
      await page.getByText("Stop Comparing").click();
      await workbench.statusItem("since buckets, ").waitFor({ state: "hidden" });
      await workbench.tab("buckets.c").click();
      await eventually(async () => assert.deepEqual(await changes(), {}));
      await workbench.runAction("Set as Baseline");
      await workbench.page
        .locator(".quick-input-list .monaco-list-row", { hasText: "samples" })
        .nth(2)
        .click();
      await workbench.statusItem(/▼ -\d+%.* since buckets, /).waitFor();
      await eventually(async () => assert.match(Object.values(await changes()).join(), /▼/));
    });
  });
});
