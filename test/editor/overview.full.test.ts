import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { copyOfExample } from "../support/files";
import { asmheatJson, eventually, perfRecord, requires, run } from "../support/tools";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";
import { START_TIMEOUT_MS } from "./workbench";

describe("the overview, in a real editor", () => {
  requires(...EDITOR_TOOLS, "perf", "gcc");
  let folder, recording, top;
  const percentOf = (samples) => (100 * samples[top.events[0].name]) / top.events[0].samples;
  const overview = () => workbench.webview("The hot loop");

  scenario("a user explores the overview, and exports it", () => {
    step("opens the overview of a recording", async () => {
      folder = copyOfExample();
      run("gcc", ["-g", "-O1", "-fno-omit-frame-pointer", "grid.c", "-o", "grid"], { cwd: folder });
      recording = perfRecord(
        path.join(folder, "perf.data"),
        [path.join(folder, "grid")],
        ["--call-graph", "dwarf,512", "-F", "2000"],
      );
      top = asmheatJson("top", [recording]);
      await openWindow(folder);
      await workbench.openRecording("perf.data");
      await workbench.listing.root.waitFor({ timeout: START_TIMEOUT_MS });
      await workbench.runCommand("asmheat: Show Overview");
    });

    step("leads from a function and from an answer to their code, and stays in view", async () => {
      const page = await overview();
      const { name, samples } = top.functions[1];
      const row = page.locator("section", { hasText: "Module" }).locator("tbody tr").nth(1);
      assert.ok(Math.abs(parseFloat(await row.innerText()) - percentOf(samples)) < 0.06);
      await row.getByRole("link", { name }).click();
      await eventually(async () => assert.equal(await workbench.listing.name(), `${name}.heat`));

      const [host, line] = await page.locator("h3").first().getByRole("link").all();
      await host.press("Enter");
      await eventually(async () => {
        assert.equal(await workbench.listing.name(), `${await host.innerText()}.heat`);
        assert.ok((await workbench.listing.cursorLine()).icon);
      });
      await workbench.clearNotifications();
      await page.locator("h1").scrollIntoViewIfNeeded();
      await workbench.screenshot("overview dark");
      await line.click();
      const [file, number] = (await line.innerText()).split(":");
      const text = fs.readFileSync(path.join(folder, file), "utf8").split("\n")[number - 1];
      await eventually(async () =>
        assert.ok((await workbench.source.cursorLine()).text.includes(text.trim())),
      );
    });

    step("zooms and searches the flame graph, by mouse and by keyboard", async () => {
      const page = await overview();
      const box = (name) => page.locator(`.flame g[name="${name}"] rect`).first();
      const widthOf = async (name) => Math.round((await box(name).boundingBox()).width);
      const { name, total } = top.functions[1];
      await page.getByRole("searchbox").fill(name.toUpperCase());
      const matches = await page.getByText(/Matches: [\d.]+%/).innerText();
      assert.ok(Math.abs(Number(/Matches: ([\d.]+)/.exec(matches)[1]) - percentOf(total.samples)) < 0.06);

      await box(name).click();
      await eventually(async () => assert.equal(await widthOf(name), await widthOf("all")));
      await workbench.page.keyboard.press("Escape");
      await eventually(async () => assert.ok((await widthOf(name)) < (await widthOf("all")) / 2));
      await eventually(async () => {
        await workbench.page.keyboard.press("ArrowDown");
        assert.match(
          await page.locator(".flame .status").innerText(),
          new RegExp(`: ${top.functions[0].name}$`),
        );
      });
      await workbench.page.keyboard.press("Enter");
      await eventually(async () =>
        assert.equal(await workbench.listing.name(), `${top.functions[0].name}.heat`),
      );
      await workbench.screenshot("overview flame dark");
      for (const theme of ["contrast", "light"]) {
        await workbench.useTheme(theme);
        await page.locator(theme === "light" ? ".vscode-light" : ".vscode-high-contrast").waitFor();
        await workbench.screenshot(`overview flame ${theme}`);
      }
      await page.getByRole("link", { name: "What was recorded" }).click();
      await workbench.screenshot("overview light");
    });

    step("exports a report with a note", async () => {
      await (await overview()).getByRole("link", { name: "Export Report" }).click();
      await workbench.pick("HTML");
      await workbench.answer("A note for the reader", "Swap the <loops>");
      await eventually(async () =>
        assert.match(await workbench.page.locator(".quick-input-box input").inputValue(), /\.html$/),
      );
      await workbench.page.keyboard.press("Enter");
      await workbench.notification(/^Wrote /);
      assert.match(
        fs.readFileSync(path.join(folder, "profile-report.html"), "utf8"),
        /Swap the &lt;loops&gt;[^]*Listing of/,
      );
    });

    step("has loaded only its own files, and follows the profile when it closes", async () => {
      const loaded = await (
        await overview()
      )
        .locator("body")
        .evaluate((body) =>
          body.ownerDocument.defaultView.performance.getEntriesByType("resource").map(({ name }) => name),
        );
      assert.deepEqual(loaded.map((url) => path.basename(url)).sort(), ["page.css", "page.js"]);
      await workbench.runAction("Close Profile");
      await workbench.webview("No profile is open");
    });
  });
});
