import assert from "node:assert/strict";
import { eventually, requires } from "../support/tools";
import { expectGutter, HOT_LINE, measuredGutter } from "./project";
import { EDITOR_TOOLS } from "./rig";
import { editor, openWindow, scenario, step, workbench } from "./scenario";

const LOAD_LINE = "unsigned cell = grid[row][column];";

describe("the first minutes, in VS Code", () => {
  requires(...EDITOR_TOOLS);

  scenario("a user with no folder tries the sample", () => {
    step("opens an empty window", () => openWindow());

    step("has a walkthrough, and starts no server for that", async () => {
      // The editor takes in walkthroughs some seconds after it starts.
      await eventually(async () => {
        await workbench.runCommand("asmheat: Get Started");
        await workbench.page.getByText("Open the sample profile").first().waitFor({ timeout: 5000 });
      }, 60_000);
      await workbench.webview("A real recording of a small C program");
      assert.deepEqual(editor.serverPids(), []);
      await workbench.screenshot("walkthrough");
      await workbench.runCommand("asmheat: Focus on Hot Functions View");
      await workbench.page.locator(".welcome-view").getByText("Open Sample Profile").waitFor();
    });

    step("opens the sample from the walkthrough, with heat, source, a skid flag and a finding", async () => {
      await workbench.page.locator(".gettingStartedContainer").getByText("Open Sample Profile").click();
      await workbench.pick("x86-64");
      await workbench.listing.line(/▲ skid from/);
      await workbench.listing.line(/; grid\.c:\d+ +sum \+= mix\(cell\);/);
      await workbench.source.root.locator(".squiggly-warning").first().waitFor();
      await workbench.statusItem("Heat: time, skid-corrected").waitFor();
      await workbench.runAction("Toggle Skid Correction");
      await measuredGutter(HOT_LINE);
      await workbench.statusItem("Heat: measured time").waitFor();
      await workbench.tab(/Walkthrough|Welcome/).waitFor();
      assert.deepEqual(await workbench.page.locator(".notification-list-item").allInnerTexts(), []);
    });

    step("lists the hot lines for the keyboard, hottest first", async () => {
      await workbench.source.click(HOT_LINE);
      await workbench.runAction("Go to Hot Line");
      await eventually(async () => assert.match((await workbench.offered())[0], /^[\d.]+% .*line \d+/s));
      const shares = (await workbench.offered()).map(parseFloat).filter(Number.isFinite);
      assert.deepEqual(
        shares,
        shares.toSorted((a, b) => b - a),
      );
      await workbench.press("Enter");
      await eventually(async () =>
        assert.equal(
          (await workbench.source.cursorLine()).gutter.replace("↳", ""),
          `${shares[0].toFixed(1)}%`,
        ),
      );
    });

    step("hides the heat by key, and shows it again from the status bar", async () => {
      const gutter = await measuredGutter(HOT_LINE);
      await workbench.press("Control+K", "h");
      await expectGutter(HOT_LINE, undefined);
      await eventually(async () => {
        assert.ok((await workbench.listing.lines()).every(({ icon }) => !icon));
        assert.deepEqual(await workbench.source.codeLenses(), []);
      });
      await workbench.statusItem("Heat: hidden").click();
      await expectGutter(HOT_LINE, gutter);
      await eventually(async () => assert.ok((await workbench.listing.lines()).some(({ icon }) => icon)));
    });

    step("moves heat and findings with an edit, and marks the changed line", async () => {
      const gutter = await measuredGutter(HOT_LINE);
      await workbench.source.click("unsigned sum_by_columns(void)");
      await workbench.press("End", "Enter");
      await workbench.source.click(HOT_LINE);
      await workbench.press("End");
      await workbench.page.keyboard.type(" // changed");
      await expectGutter(HOT_LINE, gutter.replace(/^↳?/, "✎"));
      await workbench.statusItem("grid.c edited since the profile").waitFor();
      await eventually(async () => {
        assert.ok((await workbench.source.line(LOAD_LINE)).hasSquiggle);
        assert.match((await workbench.source.codeLenses()).join("|"), /time · edited since/);
      });
    });

    step("paints each theme in its own colours", async () => {
      const colors = new Set();
      for (const theme of ["light", "contrast", "lightContrast", "dark"]) {
        await workbench.useTheme(theme);
        await eventually(async () =>
          colors.add((await workbench.source.line("for (int row = 0; row < SIZE; row++) {")).gutterColor),
        );
        await workbench.screenshot(`theme-${theme}`);
      }
      // The two light themes share theirs.
      assert.equal(colors.size, 3);
    });

    step("says that a file saved since the build may not match, where no run has kept its text", async () => {
      await workbench.source.click(HOT_LINE);
      await workbench.runCommand("File: Save All");
      await workbench.page.locator(".tab.dirty").waitFor({ state: "detached" });
      await workbench.reload();
      await workbench.statusItem("grid.c may not match the profile").waitFor({ timeout: 60_000 });
      // The sample's program has the checksums of its sources, so this one is known to be another text.
      assert.deepEqual(
        (await workbench.source.lines()).flatMap(({ gutter }) => gutter ?? []),
        [],
      );
      await workbench.screenshot("doubtful");
    });

    step("has call stacks in the sample, for its flame graph", async () => {
      await workbench.runCommand("asmheat: Show Overview");
      const page = await workbench.webview("sum_by_columns");
      await page.locator('.flame g[name="main"] rect').scrollIntoViewIfNeeded();
      await workbench.screenshot("sample-overview");
    });
  });
});
