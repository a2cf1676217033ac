import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { guest, useGuest } from "../remote/guestProject";
import { GUEST_NEEDS } from "../remote/guest";
import { eventually, requires } from "../support/tools";
import { copyOfProject, edit, SLOW } from "../tuning/projects";
import { BUILD, HOT_LINE, openProject, profileHotLine, targetsIn } from "./project";
import { EDITOR_TOOLS } from "./rig";
import { scenario, step, workbench } from "./scenario";
import { fixAndRunAgain, openAtSlowLine, profileWith, readAnswer, readVerdict } from "./tuning";

const lens = (text) => workbench.listing.root.locator(".codelens-decoration a", { hasText: text }).first();

describe("projects with no configuration, in VS Code", () => {
  requires("x86-64", "perf", "cmake", "go", ...EDITOR_TOOLS);

  scenario("a user tunes a CMake library by its Google Benchmark", () => {
    step("picks the benchmark, and reads the answer", async () => {
      await openAtSlowLine("cmake", copyOfProject("cmake"));
      await profileWith("speed/BM_Tally");
      await readAnswer("cmake");
    });
    step("gets the verdict", async () => {
      await fixAndRunAgain();
      await readVerdict("cmake");
      await workbench.mend(/x faster/, "Details");
      await workbench.webview("BM_Tally/10000");
      await workbench.screenshot("tuning details");
    });
  });

  scenario("a user tunes a Go package from the lens of its benchmark", () => {
    step("clicks the lens", async () => {
      await openAtSlowLine("go", copyOfProject("go"));
      await workbench.openFile("sums_test.go");
      const lenses = workbench.source.root.locator(".codelens-decoration a", { hasText: "Profile" });
      await eventually(async () => assert.equal(await lenses.count(), 3));
      await workbench.screenshot("tuning lenses");
      await lenses.last().click();
      await readAnswer("go");
    });
    step("can cancel the pairs, and is then told no verdict", async () => {
      await workbench.openFile("sums.go");
      await fixAndRunAgain();
      await workbench.mend(/Timing it against the last build/, "Cancel");
      await workbench.page.waitForTimeout(3000);
      assert.deepEqual(
        (await workbench.complaints()).filter((text) => /faster|Timing|Stopped/.test(text)),
        [],
      );
    });
    step("is told that nothing has changed since", async () => {
      await workbench.press("Control+K", "a");
      await workbench.notification(/compiled code is the same/);
    });
  });
});

describe("a target of the user's own, in VS Code", () => {
  requires("x86-64", "perf", "gcc", ...EDITOR_TOOLS);

  scenario(
    "a user tries a fix with one click, and is asked before the program is repeated for a verdict",
    () => {
      let folder;
      step("tries the flag of the answer", async () => {
        const files = { "build.sh": BUILD.replace("-O2", "-O0") };
        folder = await openProject({ target: { args: ["2"], buildCommand: "sh build.sh" }, files });
        await profileHotLine();
        await workbench.clearNotifications();
        await lens("Try this fix: time a copy with -O2").waitFor();
        await workbench.screenshot("tuning fix lens");
        await lens("Try this fix").click();
        await readVerdict("fix", /^Measured with -O2: [\d.]+x faster/);
        await workbench.clearNotifications();
      });
      step("is asked, and agrees for good", async () => {
        edit(path.join(folder, "build.sh"), "-O0", "-O2");
        await workbench.source.click(HOT_LINE);
        await workbench.press("Control+K", "a");
        await readVerdict("question", /one run of each build.* at least 14 runs/i);
        await workbench.mend(/at least 14 runs/, "Always for This Target");
        await readVerdict("agreed");
        assert.equal(targetsIn(folder)[0].repeat, true);
      });
    },
  );
});

describe("a Go project on an emulated arm64 host, in VS Code", () => {
  requires("go", ...GUEST_NEEDS, ...EDITOR_TOOLS);
  useGuest([]);

  scenario("a user picks a benchmark for the host, edits, presses one key and reads the verdict", () => {
    let folder;
    step("picks the host and the benchmark", async () => {
      folder = copyOfProject("go");
      // The emulator divides nearly as fast as it masks, so this line does more than the fixed one will.
      edit(path.join(folder, "sums/sums.go"), SLOW, `${SLOW}${" % buckets".repeat(7)}`);
      await openAtSlowLine("go", folder, { "asmheat.sshConfig": guest.client.config });
      await workbench.rightClick(SLOW, "Profile Function");
      for (const choice of [
        "On a host over SSH",
        "graviton",
        "A test, benchmark or program",
        "sums/BenchmarkTally",
      ])
        await workbench.pick(choice);
      await workbench.listing.root.waitFor();
      await workbench.listing.line(/udiv/);
      await workbench.screenshot("tuning emulated answer");
      await workbench.clearNotifications();
      assert.ok(fs.existsSync(path.join(folder, ".vscode/settings.json")));
    });
    step("gets the verdict", async () => {
      await fixAndRunAgain();
      await readVerdict("emulated", /^[\d.]+x faster \(/);
    });
  });
});
