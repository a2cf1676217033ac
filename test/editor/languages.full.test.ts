import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { PROGRAMS, scratch } from "../support/files";
import { eventually, requires, run } from "../support/tools";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

const CASES = [
  ["shapes.cpp", "g++ -O2 -g shapes.cpp -o", "sum = sum + value", /^; geometry::total</],
  ["collatz.rs", "rustc -g -O collatz.rs -o", "value = if value", /^; .*collatz::Walker.*::walk in/],
  [
    "collatz.go",
    "go build -o collatz.go.bin collatz.go #",
    "value = next(value)",
    /^; main\.\(\*Walker\)\.walk in/,
  ],
  ["spin.S", "gcc -g spin.S -o", "dec ecx", /^; main in/],
];

describe("Profile Function in other languages, in VS Code", () => {
  requires("x86-64", "perf", "g++", "rustc", "go", ...EDITOR_TOOLS);

  for (const [name, build, hotLine, title] of CASES) {
    scenario(`a user profiles ${name} from a launch.json entry`, () => {
      step("opens its project", async () => {
        const program = `\${workspaceFolder}/${name}.bin`;
        const configurations = [
          { name: `Run ${name}`, type: "lldb", request: "launch", program, args: ["20"] },
        ];
        const folder = scratch({
          [name]: fs.readFileSync(path.join(PROGRAMS, name)),
          ".vscode/launch.json": JSON.stringify({ configurations }),
        });
        run("sh", ["-c", `${build} ${name}.bin`], { cwd: folder });
        await openWindow(folder);
      });

      step("profiles its hot function", async () => {
        await workbench.openFromExplorer(name);
        await workbench.runCommand("asmheat: Select Target");
        await workbench.pick(`Run ${name}`);
        await workbench.page.getByText(`asmheat target: Run ${name}`).waitFor();
        await workbench.rightClick(hotLine, "Profile Function");
        // A mispredicted branch is the answer in Go, and need not be the hottest instruction.
        await eventually(async () => assert.match((await workbench.listing.cursorLine()).icon, /[345]/));
        await eventually(async () =>
          assert.ok((await workbench.source.lines()).some(({ gutter }) => gutter)),
        );
        await eventually(async () =>
          assert.match((await workbench.source.codeLenses()).join(), /% of (time|cycles)/),
        );
        await workbench.screenshot(name);
        await workbench.clearNotifications();
        // The keyboard stays in the source after a run.
        await workbench.listing.click(/%/);
        await workbench.press("Control+Home");
        await eventually(() => workbench.listing.line(title));
      });
    });
  }
});
