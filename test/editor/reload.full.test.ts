import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { eventually, requires, run } from "../support/tools";
import {
  BUILD,
  expectGutter,
  HOT_LINE,
  measuredGutter,
  openProject,
  profileHotLine,
  showMeasuredHeat,
} from "./project";
import { EDITOR_TOOLS } from "./rig";
import { editor, scenario, step, workbench } from "./scenario";

const COMMIT = "git -c user.name=test -c user.email=test@example.com commit -q";
/** The branch "other" has two more lines at the top, and a change to the hot line. */
const BRANCHES = [
  `git init -q -b main && git add . && ${COMMIT} -m first`,
  `git checkout -qb other && sed -i -e '1i // One.\\n// Two.' -e 's/mix(cell)/mix(cell + 1)/' grid.c`,
  `${COMMIT} -am second && git checkout -q main`,
].join(" && ");

describe("a profile that outlives changes, in VS Code", () => {
  requires("x86-64", "perf", "gcc", "git", ...EDITOR_TOOLS);

  let folder, gutter;

  scenario("a user changes branch, and reloads the window", () => {
    step("profiles a project that has two branches", async () => {
      folder = await openProject({ target: { args: ["6"] }, build: `${BRANCHES} && ${BUILD}` });
      await profileHotLine();
      await showMeasuredHeat();
      gutter = (await measuredGutter(HOT_LINE)).replace(/^↳?/, "✎");
    });

    step("follows a git checkout", async () => {
      run("git", ["checkout", "-q", "other"], { cwd: folder });
      await expectGutter("mix(cell + 1)", gutter);
    });

    step(
      "brings back the profile after a reload, with its listing, its kind of heat and its stale line",
      async () => {
        await workbench.runCommand("View: Show Explorer");
        await workbench.reload();
        await workbench.statusItem("Heat: measured").waitFor({ timeout: 60_000 });
        await eventually(async () =>
          assert.ok((await workbench.listing.lines()).some(({ icon }) => icon === "5")),
        );
        await expectGutter("mix(cell + 1)", gutter);
        assert.ok(await workbench.page.locator(".explorer-folders-view").isVisible());
      },
    );

    step("comes back with no profile, and no complaint, if that has gone", async () => {
      fs.rmSync(path.join(editor.home, "asmheat"), { recursive: true, force: true });
      await workbench.reload();
      await workbench.runCommand("asmheat: Focus on Hot Functions View");
      await workbench.page.locator(".welcome-view").getByText("Run Again").first().waitFor();
      assert.equal(await workbench.listing.root.count(), 0);
      assert.deepEqual(await workbench.page.locator(".notification-list-item").allInnerTexts(), []);
    });
  });
});
