import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { copyOfExample } from "../support/files";
import { eventually, requires, run } from "../support/tools";
import { EDITOR_TOOLS, startEditor, watchEditor } from "./rig";

const HOT_LINE = "sum += mix(cell);";
const LOAD_LINE = "unsigned cell = grid[row][column];";

// The tests are one user's session, and build on each other.
describe("the first minutes and the tuning loop, in VS Code", () => {
  requires("x86-64", "perf", "gcc", "git", ...EDITOR_TOOLS);
  let editor, workbench;
  const press = async (...keys) => {
    for (const key of keys) await workbench.page.keyboard.press(key);
  };
  const gutterOf = async (text) => (await workbench.source.line(text)).gutter;
  const expectGutter = (text, expected) =>
    eventually(async () => assert.equal(await gutterOf(text), expected));
  const measuredGutter = (text) =>
    eventually(async () => {
      const gutter = await gutterOf(text);
      assert.match(gutter, /^↳?[\d.]+%$/);
      return gutter;
    });

  before(async () => (editor = await startEditor()));
  watchEditor(() => workbench);
  after(() => editor?.stop());

  describe("with no folder", () => {
    before(async () => (workbench = await editor.open()));
    after(() => workbench?.close());

    it("has a walkthrough, and starts no server for that", async () => {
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

    it("opens the sample from the walkthrough, with heat, source, a skid flag and a finding", async () => {
      await workbench.page.locator(".gettingStartedContainer").getByText("Open Sample Profile").click();
      await workbench.listing.line(/▲ skid from/);
      await workbench.listing.line(/; grid\.c:\d+ +sum \+= mix\(cell\);/);
      await workbench.source.root.locator(".squiggly-warning").first().waitFor();
      await workbench.statusItem("Heat: cpu-clock, skid-corrected").waitFor();
      await workbench.runCommand("asmheat: Toggle Skid Correction");
      await measuredGutter(HOT_LINE);
      await workbench.statusItem("Heat: measured cpu-clock").waitFor();
      await workbench.tab(/Walkthrough|Welcome/).waitFor();
      assert.deepEqual(await workbench.page.locator(".notification-list-item").allInnerTexts(), []);
    });

    it("lists the hot lines for the keyboard, hottest first", async () => {
      await workbench.source.click(HOT_LINE);
      await workbench.runCommand("asmheat: Go to Hot Line");
      await eventually(async () => assert.match((await workbench.offered())[0], /^[\d.]+% .*line \d+/s));
      const shares = (await workbench.offered()).map(parseFloat).filter(Number.isFinite);
      assert.deepEqual(
        shares,
        shares.toSorted((a, b) => b - a),
      );
      await press("Enter");
      await eventually(async () =>
        assert.equal(
          (await workbench.source.cursorLine()).gutter.replace("↳", ""),
          `${shares[0].toFixed(1)}%`,
        ),
      );
    });

    it("hides the heat by key, and shows it again from the status bar", async () => {
      const gutter = await measuredGutter(HOT_LINE);
      await press("Control+K", "h");
      await expectGutter(HOT_LINE, undefined);
      await eventually(async () => {
        assert.ok((await workbench.listing.lines()).every(({ icon }) => !icon));
        assert.deepEqual(await workbench.source.codeLenses(), []);
      });
      await workbench.statusItem("Heat: hidden").click();
      await expectGutter(HOT_LINE, gutter);
      await eventually(async () => assert.ok((await workbench.listing.lines()).some(({ icon }) => icon)));
    });

    it("moves heat and findings with an edit, and marks the changed line", async () => {
      const gutter = await measuredGutter(HOT_LINE);
      await workbench.source.click("unsigned sum_by_columns(void)");
      await press("End", "Enter");
      await workbench.source.click(HOT_LINE);
      await press("End");
      await workbench.page.keyboard.type(" // changed");
      await expectGutter(HOT_LINE, gutter.replace(/^↳?/, "✎"));
      await workbench.statusItem("grid.c edited since the profile").waitFor();
      await eventually(async () => {
        assert.ok((await workbench.source.line(LOAD_LINE)).hasSquiggle);
        assert.match((await workbench.source.codeLenses()).join("|"), /samples · edited since/);
      });
    });

    it("paints each theme in its own colours", async () => {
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

    it("says that a file saved since the build may not match, where no run has kept its text", async () => {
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

    it("has call stacks in the sample, for its flame graph", async () => {
      await workbench.runCommand("asmheat: Show Overview");
      const page = await workbench.webview("sum_by_columns");
      await page.locator('.flame g[name="main"] rect').scrollIntoViewIfNeeded();
      await workbench.screenshot("sample-overview");
    });
  });

  describe("keys", () => {
    const SYSTEMS = [
      ["X11; Linux x86_64", "ctrl"],
      ["Windows NT 10.0; Win64; x64", "ctrl"],
      ["Macintosh; Intel Mac OS X 10_15_7", "cmd"],
    ];
    afterEach(() => workbench?.close());

    for (const [system, modifier] of SYSTEMS) {
      it(`clash with no default on ${system}`, async () => {
        workbench = await editor.open(
          undefined,
          `Mozilla/5.0 (${system}) AppleWebKit/537.36 Chrome/130.0.0.0 Safari/537.36`,
        );
        await workbench.runCommand("Preferences: Open Keyboard Shortcuts");
        const table = workbench.page.locator(".keybindings-editor");
        for (const [key, title] of [
          ["a", "Run Again"],
          ["h", "Toggle Heat"],
        ]) {
          await table.locator(".keybindings-header input").fill(`"${modifier}+k ${key}"`);
          await eventually(async () =>
            assert.deepEqual(await table.locator(".command-label:visible").allInnerTexts(), [
              `asmheat: ${title}`,
            ]),
          );
        }
      });
    }
  });

  describe("in a project", () => {
    let folder, gutter;
    const git = (...args) =>
      run("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd: folder });
    const runCount = () => fs.readFileSync(path.join(folder, "builds"), "utf8").length;

    before(async () => {
      const build = "gcc -O2 -g -fno-tree-vectorize grid.c -o grid && printf x >> builds";
      // The editor saves all files before a task, but knows nothing of a build command.
      const targets = [{ name: "grid", program: "./grid", args: ["6"], buildCommand: build }];
      folder = copyOfExample({
        ".vscode/settings.json": JSON.stringify({ "asmheat.targets": targets }),
      });
      const file = path.join(folder, "grid.c");
      git("init", "-q", "-b", "main");
      git("add", ".");
      git("commit", "-qm", "first");
      git("checkout", "-qb", "other");
      fs.writeFileSync(
        file,
        `// One.\n// Two.\n${fs.readFileSync(file, "utf8").replace("mix(cell)", "mix(cell + 1)")}`,
      );
      git("commit", "-qam", "second");
      git("checkout", "-q", "main");
      workbench = await editor.open(folder);
      await workbench.openFromExplorer("grid.c");
    });

    it("follows a git checkout", async () => {
      await workbench.rightClick(HOT_LINE, "Profile Function");
      await workbench.listing.root.waitFor({ timeout: 60_000 });
      await workbench.closePanel();
      await workbench.statusItem("skid-corrected").click();
      await workbench.pick("Toggle Skid Correction");
      await workbench.statusItem("Heat: measured").waitFor();
      gutter = (await measuredGutter(HOT_LINE)).replace(/^↳?/, "✎");
      git("checkout", "-q", "other");
      await expectGutter("mix(cell + 1)", gutter);
    });

    it("brings back the profile after a reload, with its listing, its kind of heat and its stale line", async () => {
      await workbench.runCommand("View: Show Explorer");
      await workbench.reload();
      await workbench.statusItem("Heat: measured").waitFor({ timeout: 60_000 });
      await eventually(async () =>
        assert.ok((await workbench.listing.lines()).some(({ icon }) => icon === "5")),
      );
      await expectGutter("mix(cell + 1)", gutter);
      assert.ok(await workbench.page.locator(".explorer-folders-view").isVisible());
    });

    it("builds and runs again on a key, and leaves the cursor in the source", async () => {
      const before = runCount();
      await workbench.source.click("mix(cell + 1)");
      await press("Control+K", "a");
      await workbench.statusItem("Profiling sum_by_columns").waitFor();
      await workbench.statusItem("edited since").waitFor({ state: "hidden", timeout: 60_000 });
      await measuredGutter("mix(cell + 1)");
      await workbench.listing.line(/mix\(cell \+ 1\)/);
      assert.equal(runCount(), before + 1);
      await workbench.source.root.and(workbench.page.locator(".focused")).waitFor();
      await workbench.screenshot("run-again");
    });

    it("measures the edits that were not saved, and lets the user type on through the end of the run", async () => {
      await workbench.source.click("mix(cell + 1)");
      await press("End");
      await workbench.page.keyboard.type(" // unsaved");
      await press("Control+K", "a");
      await workbench.statusItem("Profiling").waitFor();
      await press("Control+Home");
      await workbench.page.evaluate(
        "document.activeElement.addEventListener('blur', () => (lostFocus = true))",
      );
      await workbench.listing.line("// unsaved", 60_000);
      await workbench.statusItem("Profiling").waitFor({ state: "hidden" });
      await workbench.page.keyboard.type("typed", { delay: 250 });
      assert.equal(await workbench.page.evaluate(() => globalThis.lostFocus), undefined);
      assert.match((await workbench.source.cursorLine()).text, /^typed\/\/ One\./);
      await workbench.runCommand("File: Revert File");
      await workbench.clearNotifications();
    });

    it("leaves both cursors alone when it is run again from the listing", async () => {
      const before = runCount();
      await workbench.listing.click(/; grid\.c:\d+ /);
      const cursors = async () =>
        [await workbench.listing.cursorLine(), await workbench.source.cursorLine()].map(({ text }) =>
          text.replace(/[\d.]+%/, ""),
        );
      await workbench.page.waitForTimeout(500);
      const [listingLine, sourceLine] = await cursors();
      await press("Control+K", "a");
      await eventually(() => assert.equal(runCount(), before + 1));
      await workbench.statusItem("Profiling").waitFor({ state: "hidden" });
      await workbench.page.waitForTimeout(1000);
      assert.deepEqual(
        (await cursors()).map((text) => text.trim().slice(-20)),
        [listingLine, sourceLine].map((text) => text.trim().slice(-20)),
      );
      await workbench.listing.root.and(workbench.page.locator(".focused")).waitFor();
    });

    it("comes back with no profile, and no complaint, if that has gone", async () => {
      fs.rmSync(path.join(editor.home, "asmheat"), { recursive: true, force: true });
      await workbench.reload();
      await workbench.runCommand("asmheat: Focus on Hot Functions View");
      await workbench.page.locator(".welcome-view").getByText("Run Again").first().waitFor();
      assert.equal(await workbench.listing.root.count(), 0);
      assert.deepEqual(await workbench.page.locator(".notification-list-item").allInnerTexts(), []);
    });
  });
});
