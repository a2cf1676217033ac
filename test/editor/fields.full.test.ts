import assert from "node:assert/strict";
import { scratch } from "../support/files";
import { eventually, requires, run } from "../support/tools";
import { SETTINGS_FILE } from "./project";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

const SOURCE = `#include <stdlib.h>
struct Body {
  char alive;
  double mass;
  char name[104];
  float speed[2];
};
enum { COUNT = 1 << 19 };
__attribute__((noinline)) double weigh(struct Body *bodies) {
  double most = 0;
  for (int i = 0; i < COUNT; i++)
    if (bodies[i].mass > most) most = bodies[i].mass;
  return most;
}
int main(void) {
  struct Body *bodies = calloc(COUNT, sizeof *bodies);
  for (int i = 0; i < COUNT; i++) bodies[i].mass = i % 7;
  double sum = 0;
  for (int round = 0; round < 300; round++) bodies[round].mass = sum += weigh(bodies);
  return sum < 0;
}
`;

describe("struct fields, in VS Code", () => {
  requires("x86-64", "perf", "gcc", ...EDITOR_TOOLS);

  scenario("a user finds the field that a loop waits for", () => {
    step("sees it named in the listing and in the fix", async () => {
      const settings = JSON.stringify({ "asmheat.targets": [{ name: "bodies", program: "./bodies" }] });
      const cwd = scratch({ "bodies.c": SOURCE, [SETTINGS_FILE]: settings });
      run("gcc", ["-O2", "-g", "bodies.c", "-o", "bodies"], { cwd });
      await openWindow(cwd, {});
      await workbench.openFromExplorer("bodies.c");
      await workbench.rightClick("double most", "Profile Function");
      await workbench.listing.root.waitFor({ timeout: 60_000 });
      await eventually(async () =>
        assert.match(await workbench.listing.textInView(), /; bodies\[.\]\.mass[^]*`mass`/),
      );
      await workbench.clearNotifications();
    });

    step("hovers its declaration", async () => {
      const hover = await workbench.hoverText(workbench.source, "double mass", "offset");
      assert.match(
        hover,
        /Body\.mass: loads and stores of it take an estimated \d+\.\d%.*8 bytes, at offset 8/,
      );
      await workbench.screenshot("fields-hover");
    });

    step("has its struct drawn over cache lines, with a split", async () => {
      await workbench.runAction("Show Fields");
      const page = await workbench.webview("Types by cost");
      assert.match(await page.locator("body").innerText(), /Split it: keep mass[^]*Cache line 1/);
      await workbench.screenshot("fields-page");
    });
  });
});
