import assert from "node:assert/strict";
import { eventually, requires } from "../support/tools";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

const SYSTEMS = [
  ["X11; Linux x86_64", "ctrl"],
  ["Windows NT 10.0; Win64; x64", "ctrl"],
  ["Macintosh; Intel Mac OS X 10_15_7", "cmd"],
];

describe("keys, in VS Code", () => {
  requires(...EDITOR_TOOLS);

  for (const [system, modifier] of SYSTEMS) {
    scenario(`our keys clash with no default on ${system}`, () => {
      step("looks them up", async () => {
        const userAgent = `Mozilla/5.0 (${system}) AppleWebKit/537.36 Chrome/130.0.0.0 Safari/537.36`;
        await openWindow(undefined, { userAgent });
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
    });
  }
});
