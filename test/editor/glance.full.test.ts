import assert from "node:assert/strict";
import { eventually, requires } from "../support/tools";
import { HOT_LINE, openProject, profileHotLine } from "./project";
import { EDITOR_TOOLS } from "./rig";
import { scenario, step, workbench } from "./scenario";
import { INSTRUCTION } from "./workbench";

const LOAD_LINE = "unsigned cell =";

describe("reading at a glance, in VS Code", () => {
  requires("x86-64", "perf", "gcc", ...EDITOR_TOOLS);

  /** The rows in view, other than those that end in quoted source, that run past the listing's right edge. */
  const cutRows = () =>
    workbench.listing.root.evaluate((editor) => {
      const edge = editor.querySelector(".decorationsOverviewRuler").getBoundingClientRect().left;
      return [...editor.querySelectorAll(".lines-content .view-line > span")]
        .filter((row) => row.getBoundingClientRect().right > edge)
        .map((row) => row.textContent.replaceAll("\u00a0", " "))
        .filter((text) => !/; grid\.c:\d+ {2}/.test(text));
    });

  scenario("a user reads a profile in a small window, and tries the Arm sample", () => {
    step("profiles a function", async () => {
      await openProject({ target: { args: ["30"] }, build: "gcc -O2 -g grid.c -o grid" });
      await profileHotLine();
      await workbench.listing.line("┃ Fix");
      await workbench.clearNotifications();
      await workbench.screenshot("glance-dark");
    });

    step("has the overview begin with the answer, the hot functions and the hot loop", async () => {
      await workbench.runCommand("asmheat: Show Overview");
      const page = await workbench.webview("The hot loop");
      assert.deepEqual((await page.locator("h2").allInnerTexts()).slice(0, 3), [
        "What limits it",
        "Hot functions",
        "The hot loop",
      ]);
      await workbench.screenshot("glance-overview");
      await workbench.runCommand("View: Close Editor");
      await workbench.useTheme("light");
      await workbench.screenshot("glance-light");
    });

    step("asks the compiler about the loop, in one click", async () => {
      await workbench.listing.click("┃ Fix");
      await workbench.page.locator('.editor-actions [aria-label^="Show Compiler Remarks"]').click();
      const page = await workbench.webview("The compiler's remarks");
      assert.match(await page.locator("body").innerText(), /grid\.c:\d+: loop vectorized/);
      await workbench.screenshot("glance-remarks");
      await workbench.runCommand("View: Close Editor");
    });

    step("names the load by its array", async () => {
      assert.match(await workbench.hoverText(workbench.listing, "; grid["), /Its operand is grid\[/);
    });

    step("fits the answer and the code beside the source, in 1,366 pixels", async () => {
      await workbench.page.setViewportSize({ width: 1366, height: 768 });
      await workbench.rightClick(HOT_LINE, "Profile Function");
      await workbench.viewRows("Runs").nth(1).waitFor();
      await workbench.statusItem("Heat: ").waitFor();
      await workbench.clearNotifications();
      await eventually(async () => {
        assert.match(await workbench.listing.textInView(), /┃ Why [^]*┃ Fix /);
        // With the side bar, the listing has less than half of the window, and may lose the end of a name.
        assert.deepEqual(
          (await cutRows()).filter((row) => !row.includes("; grid[")),
          [],
        );
      });
      await workbench.screenshot("glance-narrow-light");
      await workbench.useTheme("dark");
      await workbench.screenshot("glance-narrow-dark");
      await workbench.runCommand("View: Toggle Primary Side Bar Visibility");
      await eventually(async () => assert.deepEqual(await cutRows(), []));
      await workbench.screenshot("glance-half-dark");
      await workbench.runCommand("View: Toggle Primary Side Bar Visibility");
    });

    step("offers about a dozen commands in the palette", async () => {
      await workbench.source.click(LOAD_LINE);
      await workbench.press("F1");
      await workbench.page.locator(".quick-input-box input").fill(">asmheat: ");
      await eventually(async () => assert.match((await workbench.offered()).join(), /Analyze Function/));
      assert.doesNotMatch((await workbench.offered()).join(), /Close|Edit|Export|Go to/);
      await workbench.press("Escape");
    });

    step("calls the Arm sample synthetic, and gives its load the figure of its line", async () => {
      await workbench.runCommand("View: Close All Editors");
      await workbench.runCommand("asmheat: Open Sample Profile");
      await workbench.pick("Arm with SPE (synthetic)");
      await workbench.statusItem("Heat: synthetic cycles").waitFor();
      await workbench.page.getByText(/This recording is synthetic\. /).waitFor();
      await eventually(async () => {
        const [, percent] = INSTRUCTION.exec((await workbench.listing.line(" ldr ")).text);
        assert.equal((await workbench.source.line(LOAD_LINE)).gutter, `~${percent}%`);
      });
      await workbench.screenshot("glance-arm");
      assert.match(
        await workbench.hoverText(workbench.listing, " ldr "),
        /^Why: It waits for memory[^]*Fix: /,
      );
      await workbench.screenshot("glance-hover");
    });

    step("offers misses and latency, and SPE's other measures a step further", async () => {
      await workbench.runAction("Switch Heat Event");
      await eventually(async () =>
        assert.deepEqual(
          (await workbench.offered()).map((row) => /^\D*?(?=\s*\d|…)/.exec(row)[0]),
          ["synthetic cycles", "synthetic misses", "synthetic latency", "More measures"],
        ),
      );
      await workbench.pick("More measures");
      await workbench.pick("llc-miss-rate");
      await workbench.statusItem("synthetic llc-miss-rate").waitFor();
    });
  });
});
