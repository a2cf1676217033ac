import assert from "node:assert/strict";
import { eventually, requires } from "../support/tools";
import { openProject } from "./project";
import { EDITOR_TOOLS } from "./rig";
import { scenario, step, workbench } from "./scenario";

const HOT_LINE = "total += strlen(text)";
/** Its time goes to a library, from the middle of a listing that fills many screens. */
const SOURCE = `#include <string.h>
static char text[1 << 11];
volatile size_t total;

__attribute__((noinline)) void measure(int rounds) {
    __asm__ volatile(".rept 200; nop; .endr");
    for (int round = 0; round < rounds; round++) {
        ${HOT_LINE} / 2;
        __asm__ volatile("" ::: "memory");
    }
    __asm__ volatile(".rept 200; nop; .endr");
}

int main(void) {
    memset(text, 'x', sizeof text - 1);
    measure(40000000);
}
`;

describe("the answer, in VS Code", () => {
  requires("x86-64", "perf", "gcc", ...EDITOR_TOOLS);

  scenario("a user profiles a long function, and reads the answer", () => {
    step("sees it at the instruction, with no scrolling", async () => {
      await openProject({ target: {}, files: { "grid.c": SOURCE } });
      await workbench.rightClick(HOT_LINE, "Profile Function");
      await workbench.listing.root.waitFor({ timeout: 60_000 });
      await eventually(async () => {
        const text = await workbench.listing.textInView();
        assert.match(
          text,
          /call .*strlen.*\n(.*▲.*\n)*.*┃ grid\.c:8: .*\n.*Why .*strlen[^]*Fix .*length[^]*once/,
        );
        assert.doesNotMatch(text, /measure in grid/);
      });
      await workbench.screenshot("answer-long-listing");
    });

    step("finds it first in the hover of its line", async () => {
      await workbench.clearNotifications();
      const hover = await workbench.hoverText(workbench.source, HOT_LINE);
      assert.match(hover, /^(Why: |\[\d+% of the run\] )Its time goes to[^]*Fix: [^]*samples/);
      assert.equal(hover.match(/Its time goes to/g).length, 1, hover);
      await workbench.screenshot("answer-hover");
    });

    step("finds it once in Problems, and first in the overview", async () => {
      await workbench.runCommand("View: Focus Problems");
      const entries = workbench.page.locator(".markers-panel .monaco-list-row", {
        hasText: "Its time goes to",
      });
      await eventually(async () => assert.equal(await entries.count(), 1));
      await workbench.runCommand("asmheat: Show Overview");
      const page = await workbench.webview("What limits it");
      assert.equal(await page.locator("h2").first().innerText(), "What limits it");
      await workbench.screenshot("answer-overview");
    });
  });
});
