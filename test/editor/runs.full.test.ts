import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { unzipSync } from "fflate";
import { FIXTURE } from "../runs/machine";
import { copyOfExample } from "../support/files";
import { eventually, requires, run } from "../support/tools";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

describe("kept runs, in VS Code", () => {
  requires("x86-64", "perf", "gcc", ...EDITOR_TOOLS);
  let folder;
  const rows = () => workbench.viewRows("Runs");
  const button = (name) =>
    workbench.page.locator(".monaco-dialog-box").getByRole("button", { name, exact: true });

  const chooseFromMenu = (row: string, item: string) =>
    workbench.chooseFromMenu(() => rows().filter({ hasText: row }).click({ button: "right" }), item);

  scenario("a user keeps, annotates, exports and deletes a run", () => {
    step("opens a project", async () => {
      const targets = [{ name: "grid", program: "./grid", args: ["2"] }];
      folder = copyOfExample({ ".vscode/settings.json": JSON.stringify({ "asmheat.targets": targets }) });
      fs.copyFileSync(FIXTURE, path.join(folder, "theirs.asmheat"));
      run("gcc", ["-O2", "-g", "grid.c", "-o", "grid"], { cwd: folder });
      await openWindow(folder, { settings: { "workbench.hover.delay": 500 } });
    });

    step("opens an exported file on a click, and says what the empty view is for", async () => {
      await workbench.openRecording("theirs.asmheat");
      await eventually(async () =>
        assert.equal((await workbench.source.line("total += values[i]")).gutter, "70.0%"),
      );
      await workbench.listing.line("rdx, [rax]");
      await workbench.page.getByText("Each recording is kept here").waitFor();
      await workbench.screenshot("runs-empty");
      await workbench.runCommand("View: Close All Editors");
    });

    step("keeps a recording, which is then named, pinned and given notes", async () => {
      await workbench.openFile("grid.c");
      await workbench.rightClick("seed = mix(seed)", "Profile Function");
      await rows()
        .filter({ hasText: /grid, \d\d:\d\d.*fill.*open/ })
        .waitFor({ timeout: 60_000 });
      await workbench.listing.line("imul");
      await workbench.runAction("Rename Run");
      await workbench.pick("samples");
      await workbench.answer("A name for", "before the fix");
      await workbench.page.getByText(/samples of .* in "before the fix"/).waitFor();
      await chooseFromMenu("before the fix", "Pin Run");
      await rows()
        .filter({ hasText: /before the fix.*pinned/ })
        .waitFor();
      await chooseFromMenu("before the fix", "Edit Run Notes");
      await workbench.tab("notes.txt").waitFor();
      await workbench.page.keyboard.type("Two rounds.");
      await workbench.page.keyboard.press("Control+S");
      await eventually(async () => {
        await workbench.page.mouse.move(800, 10);
        await rows().first().hover();
        await workbench.page.locator(".monaco-hover", { hasText: "Two rounds." }).waitFor({ timeout: 3000 });
      });
      await workbench.screenshot("runs-notes");
    });

    step("shows the source as it was, after an edit and with the program gone", async () => {
      await workbench.runAction("Close Profile");
      await workbench.runCommand("View: Close All Editors");
      const source = path.join(folder, "grid.c");
      fs.writeFileSync(source, fs.readFileSync(source, "utf8").replace("seed = mix(seed)", "seed++"));
      fs.rmSync(path.join(folder, "grid"), { force: true });
      await rows().first().click();
      await eventually(async () => assert.equal(await workbench.listing.name(), "fill.heat"));
      await chooseFromMenu("before the fix", "Show Source as Recorded");
      await workbench.pick("grid.c");
      await eventually(async () =>
        assert.match((await workbench.source.line("seed = mix(seed)")).gutter, /%$/),
      );
      await workbench.screenshot("runs-source");
      await workbench.assertReadOnly();
    });

    step("puts notes that are not saved yet in a report", async () => {
      await chooseFromMenu("before the fix", "Edit Run Notes");
      await workbench.source.click("Two rounds.");
      await workbench.page.keyboard.press("End");
      await workbench.page.keyboard.type(" Just typed.");
      await workbench.runAction("Export Report");
      await workbench.pick("Markdown");
      await workbench.answer("A note for the reader", "");
      await workbench.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
      await workbench.notification(/Wrote .*profile-report\.md/);
      assert.match(fs.readFileSync(path.join(folder, "profile-report.md"), "utf8"), /Just typed/);
      await workbench.clearNotifications();
    });

    step("gets the report for Word and for Excel", async () => {
      for (const [format, ending, part] of [
        ["Word", "docx", "word/document.xml"],
        ["Excel", "xlsx", "xl/workbook.xml"],
      ]) {
        await workbench.runAction("Export Report");
        await workbench.pick(format);
        await workbench.answer("A note for the reader", "");
        await workbench.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
        await workbench.notification(new RegExp(`Wrote .*profile-report\\.${ending}`));
        assert.ok(part in unzipSync(fs.readFileSync(path.join(folder, `profile-report.${ending}`))));
        await workbench.clearNotifications();
      }
    });

    step("exports it with the notes as typed, and deletes it once that is confirmed", async () => {
      await chooseFromMenu("before the fix", "Edit Run Notes");
      await workbench.source.click("Two rounds.");
      await workbench.page.keyboard.press("End");
      await workbench.page.keyboard.type(" Not saved.");
      await chooseFromMenu("before the fix", "Export Run");
      await workbench.page.getByText("holds your source code").waitFor();
      await workbench.screenshot("runs-export");
      await button("Export").click();
      await workbench.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
      await workbench.notification(/Wrote .*before-the-fix\.asmheat/);
      const files = unzipSync(fs.readFileSync(path.join(folder, "before-the-fix.asmheat")));
      assert.equal(Buffer.from(files["notes.txt"]).toString(), "Two rounds. Just typed. Not saved.");
      await chooseFromMenu("before the fix", "Delete Run");
      await button("Delete").click();
      await workbench.page.getByText("Each recording is kept here").waitFor();
    });
  });
});
