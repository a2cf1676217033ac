import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { eventually, isRunning, requires } from "../support/tools";
import { HOT_LINE, openProject, profileHotLine, showMeasuredHeat } from "./project";
import { EDITOR_TOOLS } from "./rig";
import { scenario, step, workbench } from "./scenario";
import { INSTRUCTION } from "./workbench";

const STUBBORN = {
  "stubborn.sh": "#!/bin/sh\ntrap '' INT TERM\necho $$ > pid\necho started\nexec ./grid 100000\n",
};

describe("Profile Function, further cases in VS Code", () => {
  requires("x86-64", "perf", "gcc", "objdump", ...EDITOR_TOOLS);

  let folder;

  scenario("a user moves about in a profile", () => {
    step("opens a project", async () => {
      folder = await openProject({ target: { args: ["30"], buildTask: "build grid" } });
    });

    step("says so when the click is outside any function", async () => {
      await workbench.rightClick("#include <stdlib.h>", "Profile Function");
      await workbench.notification(/There is no function here/);
      await workbench.clearNotifications();
    });

    step("profiles a function", async () => {
      await profileHotLine();
      await showMeasuredHeat();
      await workbench.clearNotifications();
    });

    step("does not let the listing be edited", async () => {
      await workbench.listing.click("imul");
      await workbench.assertReadOnly();
    });

    step("lets a click in the margin set a breakpoint on a hot line", async () => {
      await workbench.source.clickMargin(HOT_LINE);
      await eventually(async () => assert.ok((await workbench.source.line(HOT_LINE)).hasBreakpoint));
      await workbench.source.clickMargin(HOT_LINE);
    });

    step("follows a branch with Go to Definition", async () => {
      await workbench.listing.click("imul");
      await workbench.press("Control+End");
      await workbench.listing.line(/jne +\.L1\b/);
      await workbench.listing.click(/jne +\.L1\b/);
      await workbench.page.keyboard.press("F12");
      await eventually(async () => {
        const lines = await workbench.listing.lines();
        const label = lines.findIndex(({ text }) => text.endsWith(" .L1:"));
        assert.ok(label >= 0 && lines.slice(label).find(({ text }) => INSTRUCTION.test(text)).hasCursor);
      });
    });

    step("lists hot functions, and gives each one's share in a code lens", async () => {
      const row = workbench.viewRows("Hot Functions").filter({ hasText: "sum_by_rows" });
      const [share] = /[\d.]+%/.exec(await row.innerText());
      assert.ok((await workbench.source.codeLenses()).some((lens) => lens.startsWith(`${share} of time`)));
      const other = workbench.viewRows("Hot Functions").filter({ hasText: "sum_by_columns" });
      const [otherShare] = /[\d.]+%/.exec(await other.innerText());
      await row.click();
      await eventually(async () => assert.equal(await workbench.listing.name(), "sum_by_rows.heat"));
      // A click is lost if it comes while the editor is replacing its code lenses.
      await eventually(async () => {
        await workbench.source.root
          .locator(".codelens-decoration a", { hasText: `${otherShare} of` })
          .click({ timeout: 3000 });
        await eventually(
          async () => assert.equal(await workbench.listing.name(), "sum_by_columns.heat"),
          3000,
        );
      });
    });

    step("keeps heat on its lines when the source is edited", async () => {
      const { gutter } = await workbench.source.line(HOT_LINE);
      await workbench.source.click("unsigned sum_by_columns(void)");
      await workbench.page.keyboard.press("End");
      await workbench.page.keyboard.press("Enter");
      await workbench.page.waitForTimeout(1000);
      assert.equal((await workbench.source.line(HOT_LINE)).gutter, gutter);
      await workbench.runCommand("File: Revert File");
    });

    step("takes one click the next time, and shows where an inlined function went", async () => {
      await workbench.source.click(HOT_LINE);
      await workbench.openFromExplorer("mix.h");
      await eventually(async () =>
        assert.match((await workbench.source.line("value ^= value >> 12")).gutter, /^\d+\.\d%$/),
      );
      await workbench.rightClick("value *= 0x2c1b3c6dU", "Profile Function");
      const message = await workbench.notification(/mix was inlined/);
      assert.match(await message.innerText(), /fill \([\d.]+% of time\)/);
      assert.match(await message.innerText(), /sum_by_columns \([\d.]+% of time\)/);
      await eventually(async () => assert.match((await workbench.source.codeLenses())[0], /inlined into/));
      await workbench.screenshot("inlined");
    });

    step("says when a function got no samples, and shows what did", async () => {
      fs.appendFileSync(
        path.join(folder, "mix.h"),
        "\nint never_called(int value) {\n    return value * 3 + 12345678;\n}\n",
      );
      await workbench.clearNotifications();
      await workbench.rightClick("return value * 3", "Profile Function");
      await workbench.notification(/never_called got no samples.*The hottest code is (fill|sum_by_columns)/);
      await eventually(async () => assert.ok((await workbench.listing.cursorLine()).icon));
    });
  });

  scenario("a user stops a run", () => {
    step("opens a project whose program never ends", async () => {
      folder = await openProject({ target: { program: "./stubborn.sh" }, files: STUBBORN });
    });

    step("stops a program that ignores signals, and keeps what was recorded", async () => {
      await workbench.openFromExplorer("mix.h");
      await workbench.rightClick("value *= 0x2c1b3c6dU", "Profile Function");
      const progress = await workbench.notification(/Recording the timer \(cpu-clock\): [1-9]\d* s/);
      await eventually(async () => assert.match(await workbench.output(), /started/));
      await workbench.screenshot("recording");
      await progress.getByText("Stop").click();
      await workbench.notification(/mix was inlined/);
      assert.equal(isRunning(Number(fs.readFileSync(path.join(folder, "pid"), "utf8"))), false);
    });
  });

  scenario("a user profiles after a build that fails", () => {
    step("opens a project whose build fails", async () => {
      folder = await openProject({
        target: { program: "./stubborn.sh", buildTask: "broken" },
        files: STUBBORN,
      });
    });

    step("records nothing after a failed build", async () => {
      await workbench.rightClick(HOT_LINE, "Profile Function");
      await workbench.notification(/The build task "broken" failed \(exit status 3\)/);
      assert.equal(fs.existsSync(path.join(folder, "pid")), false);
    });
  });

  scenario("a user profiles after a build whose earlier task fails", () => {
    step("opens a project whose build fails", async () => {
      folder = await openProject({ target: { program: "./stubborn.sh", buildTask: "all" }, files: STUBBORN });
    });

    step("records nothing after a task that the build depends on has failed", async () => {
      await workbench.rightClick(HOT_LINE, "Profile Function");
      await workbench.notification(/The build task "all" failed \(exit status 3\)/);
      assert.equal(fs.existsSync(path.join(folder, "pid")), false);
    });
  });

  scenario("a user profiles a program that fails", () => {
    step("opens its project", async () => {
      folder = await openProject({
        target: { program: "/bin/sh", args: ["-c", "echo no such grid >&2; exit 3"] },
      });
    });

    step("opens the output of a program that fails", async () => {
      await workbench.rightClick(HOT_LINE, "Profile Function");
      await workbench.page
        .locator(".panel .view-lines", { hasText: /no.such.grid\s*(The.recording.*)?$/ })
        .waitFor();
      await workbench.clearNotifications();
    });
  });

  scenario("a user profiles a program that is not built", () => {
    step("opens its project", async () => {
      folder = await openProject({ target: { program: "${workspaceFolder}/gone", args: ["2"] } });
    });

    step("names a missing program, and leads to it in the target or builds it", async () => {
      await workbench.rightClick(HOT_LINE, "Profile Function");
      await workbench.notification(/gone does not exist\. Build it/);
      await workbench.screenshot("error-actions");
      await workbench.mend(/gone does not exist/, "Edit Target");
      await eventually(async () => assert.equal(await workbench.source.name(), "settings.json"));
      await workbench.runCommand("View: Close Editor");
      await workbench.runCommand("asmheat: Run Again");
      await workbench.mend(/gone does not exist/, "Build and Run");
      await workbench.pick("A shell command");
      await workbench.answer("A command that builds it", "cp grid gone");
      await eventually(async () =>
        assert.match(await workbench.listing.root.getAttribute("data-uri"), /gone/),
      );
    });
  });

  scenario("a user profiles a program with no debug info", () => {
    step("opens its project", async () => {
      folder = await openProject({
        target: { program: "./plain", args: ["30"] },
        build: "gcc -O2 grid.c -o plain",
      });
    });

    step("shows assembly heat with no debug info, and names -g", async () => {
      await workbench.rightClick("sum += grid[row][column];", "Profile Function");
      await workbench.notification(/plain has no debug info.* -g/);
      await eventually(async () =>
        assert.match(await workbench.listing.root.getAttribute("data-uri"), /sum_by_rows\.heat.*plain/),
      );
      await eventually(async () => assert.equal((await workbench.listing.cursorLine()).icon, "5"));
      assert.ok((await workbench.source.lines()).every(({ gutter }) => !gutter));
    });
  });
});
