import assert from "node:assert/strict";
import path from "node:path";
import { samplesByAddress } from "../oracle/oracles";
import { ROOT } from "../support/files";
import { eventually, requires } from "../support/tools";
import { BUILD, HOT_LINE, openProject, targetsIn } from "./project";
import { EDITOR_TOOLS } from "./rig";
import { scenario, step, workbench } from "./scenario";
import { INSTRUCTION } from "./workbench";

const LAUNCH = {
  name: "Debug the grid",
  type: "cppdbg",
  request: "launch",
  program: "${workspaceFolder}/grid",
};

describe("Profile Function, in VS Code", () => {
  requires("x86-64", "perf", "gcc", "objdump", ...EDITOR_TOOLS);

  let folder;

  scenario("a user profiles a function for the first time", () => {
    step("opens a project whose program is out of date", async () => {
      folder = await openProject({
        files: { ".vscode/launch.json": `// A comment.\n${JSON.stringify({ configurations: [LAUNCH] })}` },
        build: BUILD.replace("-O2 -g", "-O0"),
        settings: { "asmheat.perfPath": path.join(ROOT, "test/fixtures/perf-without-pmu") },
      });
    });

    step("asks what to run, and remembers the answer in the settings", async () => {
      await workbench.rightClick(HOT_LINE, "Profile Function");
      await eventually(async () =>
        assert.match(
          (await workbench.offered()).join("|"),
          /Debug the grid[^]*launch\.json[^]*grid[^]*Programs/,
        ),
      );
      await workbench.pick("Programs in the workspace");
      await workbench.answer("Arguments for grid", "30");
      await workbench.pick("build grid");
      assert.equal(await workbench.listing.name(), "sum_by_columns.heat");
      await workbench.source.root.and(workbench.page.locator(".focused")).waitFor();
      assert.deepEqual(targetsIn(folder), [
        {
          name: "grid",
          program: "${workspaceFolder}/grid",
          args: ["30"],
          cwd: "${workspaceFolder}",
          env: {},
          buildTask: "build grid",
        },
      ]);
    });

    step("ends with the answer in view", async () => {
      await eventually(async () =>
        assert.match(await workbench.listing.textInView(), /┃ grid\.c:3\d: .*\n.*Why /),
      );
      await workbench.screenshot("answer");
    });

    step("shows the program's output when asked, and says that the timer was sampled", async () => {
      assert.doesNotMatch(await workbench.page.locator(".part.panel").textContent(), /The recording is in/);
      await eventually(async () => assert.match(await workbench.output(), /checksum \d+/));
      await workbench.notification(/no PMU.*a timer was sampled/);
      await workbench.clearNotifications();
    });

    step("shows perf's numbers on the assembly, with a gutter bar on each sampled instruction", async () => {
      assert.equal((await workbench.listing.cursorLine()).icon, "5");
      // From here on the heat is as perf would show it.
      await workbench.runAction("Toggle Skid Correction");
      await workbench.statusItem("Heat: measured").waitFor();
      const counts = samplesByAddress(
        await workbench.recordingPath(),
        path.join(folder, "grid"),
        "sum_by_columns",
      );
      await workbench.listing.assertPainted(Object.fromEntries(counts));
    });

    step("highlights the listing, and shows source lines and labels in it", async () => {
      await eventually(async () => assert.ok((await workbench.listing.line("imul")).tokenStyles >= 3));
      await workbench.listing.line(/; grid\.c:\d+ +sum \+= mix\(cell\);/);
      await workbench.listing.line(/jne +\.L2\b/);
      await workbench.listing.line(/► \.L2:$/);
      await workbench.screenshot("profile");
    });

    step("paints the source's gutter and overview ruler, with inlined cost at the call site", async () => {
      const callSite = await workbench.source.line(HOT_LINE);
      assert.match(callSite.gutter, /^↳\d+\.\d%$/);
      assert.notEqual(callSite.gutterColor, "rgba(0, 0, 0, 0)");
      assert.equal((await workbench.source.line("int main(")).gutter, undefined);
      assert.ok((await workbench.source.warmRulerPixels()) > 0);
    });

    step("gives the sample count behind a percentage on hover", async () => {
      const { gutter } = await workbench.source.line(HOT_LINE);
      const hover = await workbench.hoverText(workbench.source, HOT_LINE);
      const [, samples, percent] = /time\s+([\d,]+)\s+([\d.]+)%/.exec(hover);
      assert.match(hover, /Inlined here: mix/);
      const caption = await workbench.page.getByText(/samples of time in/).innerText();
      // On a busy machine, the caption starts with the time that the program waited.
      const [all] = /[\d,]+(?= samples of)/.exec(caption);
      const [count, total] = [samples, all].map((text) => parseInt(text.replace(",", "")));
      assert.ok(Math.abs((100 * count) / total - Number(percent)) < 0.0051);
      assert.ok(Math.abs(parseFloat(gutter.slice(1)) - Number(percent)) < 0.056);
      await workbench.screenshot("hover");
    });

    step("links the cursor both ways", async () => {
      await workbench.listing.click("imul");
      await eventually(async () => {
        const { text, isLinked } = await workbench.source.cursorLine();
        assert.deepEqual([text.trim(), isLinked], [HOT_LINE, true]);
      });
      await workbench.source.click("for (int row = 0; row < SIZE; row++) {");
      await eventually(async () => {
        const { text, isLinked } = await workbench.listing.cursorLine();
        assert.match(text, /(add|cmp|jne) /);
        assert.ok(isLinked && !(await workbench.listing.line("imul")).isLinked);
      });
    });

    step("goes to the hottest instruction, and on to the next", async () => {
      const shares = (await workbench.listing.lines())
        .map(({ text }) => Number(INSTRUCTION.exec(text)?.[1] ?? 0))
        .sort((a, b) => b - a);
      const expectCursorOn = (share) =>
        eventually(async () => assert.equal(parseFloat((await workbench.listing.cursorLine()).text), share));
      await workbench.listing.click("imul");
      await workbench.runCommand("asmheat: Go to Hottest Instruction");
      await expectCursorOn(shares[0]);
      await workbench.runCommand("asmheat: Go to Next Hot Instruction");
      await expectCursorOn(shares[1]);
      await workbench.page.keyboard.press("h");
      await expectCursorOn(shares[0]);
    });
  });
});
