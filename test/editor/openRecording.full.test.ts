import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { copyOfExample, PROGRAMS, ROOT } from "../support/files";
import { asmheatJson, eventually, perfRecord, requires, run } from "../support/tools";
import { BUILD, SETTINGS_FILE } from "./project";
import { EDITOR_TOOLS } from "./rig";
import { editor, openWindow, scenario, step, workbench } from "./scenario";

/** Kills the language server, and holds the next one at its start until the returned function is called. */
async function restartServer() {
  const [first] = editor.serverPids();
  process.kill(first, "SIGKILL");
  const next = await eventually(
    () => editor.serverPids().find((pid) => pid !== first) ?? assert.fail("no new server"),
    30_000,
    0,
  );
  process.kill(next, "SIGSTOP");
  return () => process.kill(next, "SIGCONT");
}

describe("opening a recording, in VS Code", () => {
  requires("x86-64", "perf", "gcc", ...EDITOR_TOOLS);

  let folder;

  scenario("a user opens recordings in a workspace that is not trusted", () => {
    step("opens a folder of recordings", async () => {
      const settings = {
        "asmheat.perfPath": "${workspaceFolder}/run.sh",
        "asmheat.targets": [{ name: "t", program: "./run.sh" }],
      };
      folder = copyOfExample({
        [SETTINGS_FILE]: JSON.stringify(settings),
        "run.sh": '#!/bin/sh\ntouch "$0.ran"\n',
        "broken.perf.data": "text",
      });
      run("sh", ["-c", `${BUILD} && gcc -O2 -g -pthread "${PROGRAMS}/workers.c" -o workers`], {
        cwd: folder,
      });
      asmheatJson("record", ["--perf", path.join(ROOT, "test/fixtures/perf-with-fake-pmu"), "--", "./grid"], {
        cwd: folder,
      });
      perfRecord(path.join(folder, "workers.perf.data"), [path.join(folder, "workers")]);
      await openWindow(folder, {
        settings: { "security.workspace.trust.enabled": true, "workbench.colorTheme": "Light Modern" },
      });
    });

    step(
      "shows the hottest function, on a click on perf.data, and with measured heat a column for each event",
      async () => {
        await workbench.openRecording("perf.data");
        await eventually(async () => {
          assert.equal((await workbench.listing.cursorLine()).icon, "5");
          assert.match((await workbench.source.line("seed = mix(seed)")).gutter, /%$/);
          assert.match((await workbench.source.codeLenses())[0], /% of cycles/);
        });
        assert.deepEqual(await workbench.complaints(), []);
        await workbench.screenshot("opened");
        await workbench.clearNotifications();
        await workbench.listing.click(/%/);
        await workbench.page.keyboard.press("Control+Home");
        await workbench.listing.line(/^cycles( \(~ is an estimate\))?$/);
        await workbench.press("s");
        await workbench.listing.line(/^ +cache- {2}branch-$/);
        await workbench.listing.line(/^ cycles {3}misses {3}misses$/);
        await workbench.press("s");
      },
    );

    step("switches the event that colours the heat", async () => {
      await workbench.viewRows("Hot Functions").filter({ hasText: "fill" }).click();
      await eventually(async () => assert.equal(await workbench.listing.name(), "fill.heat"));
      await workbench.runAction("Switch Heat Event");
      await workbench.pick("cache-misses");
      // The faked event is page faults, which only the store raises.
      await eventually(async () => {
        const painted = (await workbench.listing.lines()).filter(({ icon }) => icon);
        assert.deepEqual(
          painted.map(({ text }) => /mov +\[.*; grid\[/.test(text)),
          [true],
        );
        assert.equal((await workbench.source.line("seed = mix(seed)")).gutter, undefined);
        assert.match((await workbench.source.line("grid[row][column] = seed")).gutter, /%$/);
        assert.match((await workbench.source.codeLenses())[0], /% of cache-misses/);
      });
    });

    step("runs nothing", async () => {
      await workbench.rightClick("seed = mix(seed)", "Profile Function");
      await workbench.notification(/not trusted/);
      assert.equal(fs.existsSync(path.join(folder, "run.sh.ran")), false);
    });

    step("says why a file is no recording", async () => {
      await workbench.openRecording("broken.perf.data");
      await workbench.notification(/broken\.perf\.data is not a perf recording/);
    });

    step("leads from the overview to a listing", async () => {
      // Only by time is every function of the program among the hottest.
      await workbench.runAction("Switch Heat Event");
      await workbench.pick("cycles");
      await workbench.statusItem("Heat: cycles").waitFor();
      await workbench.runCommand("asmheat: Show Overview");
      const page = await workbench.webview("Overview of");
      await page.getByRole("link", { name: "sum_by_rows" }).first().click();
      await eventually(async () => assert.equal(await workbench.listing.name(), "sum_by_rows.heat"));
    });

    step(
      "shows a recording that is opened while the server restarts, and not the one before it",
      async () => {
        await workbench.clearNotifications();
        const resume = await restartServer();
        await workbench.openFromExplorer("workers.perf.data");
        await workbench.notification(/Opening workers/);
        resume();
        await eventually(async () =>
          assert.match(await workbench.listing.name(), /^(parse|encode|helper)\.heat$/),
        );
        await workbench.runCommand("asmheat: Focus on Hot Functions View");
        await workbench.page.getByText(/samples of time in workers/).waitFor();
      },
    );

    step("narrows the heat to a thread, and keeps that when the server is killed", async () => {
      await workbench.runAction("Narrow to Process or Thread");
      await workbench.pick("encode");
      const showsOnlyEncode = async () => {
        const rows = await workbench.viewRows("Hot Functions").allInnerTexts();
        assert.match(rows[0], /encode/);
        assert.doesNotMatch(rows.join(), /parse|helper/);
        assert.match((await workbench.viewRows("Notes").allInnerTexts()).join(), /Narrowed to encode/);
      };
      await eventually(showsOnlyEncode);
      await workbench.screenshot("narrowed");

      const resume = await restartServer();
      // Until the view has emptied, what it shows is from the server that died.
      await eventually(async () => assert.equal(await workbench.viewRows("Hot Functions").count(), 0));
      resume();
      await eventually(showsOnlyEncode);
      await workbench.viewRows("Hot Functions").filter({ hasText: "encode" }).click();
      await eventually(async () => assert.equal(await workbench.listing.name(), "encode.heat"));
      await eventually(async () => assert.equal((await workbench.listing.cursorLine()).icon, "5"));
      await workbench.screenshot("restarted");
    });

    step("takes the heat away on Close Profile", async () => {
      await workbench.runAction("Close Profile");
      await workbench.listing.root.waitFor({ state: "detached" });
      await eventually(async () => assert.equal(await workbench.viewRows("Hot Functions").count(), 0));
    });
  });
});
