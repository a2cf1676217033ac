import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { requires } from "../support/tools";
import { HOT_LINE, openProject, targetsIn } from "./project";
import { EDITOR_TOOLS } from "./rig";
import { scenario, step, workbench } from "./scenario";

const READER = '#!/bin/sh\nrounds=$(cat)\necho "read [$rounds]"\necho "$rounds" > read\nexec ./grid 3\n';

describe("a program's standard input, in VS Code", () => {
  requires("x86-64", "perf", "gcc", ...EDITOR_TOOLS);

  let folder;

  scenario("a user mends an empty input, with a terminal and with a file", () => {
    step("opens a project whose program reads its input", async () => {
      folder = await openProject({
        target: { program: "./reader.sh" },
        files: { "reader.sh": READER, "input.txt": "from a file" },
      });
    });

    step("says that a program's input was empty, and takes it from a terminal", async () => {
      await workbench.rightClick(HOT_LINE, "Profile Function");
      await workbench.notification(/standard input/);
      await workbench.screenshot("stdin-empty");
      await workbench.mend(/standard input/, "Run in a Terminal");
      const terminal = workbench.page.locator(".terminal-wrapper.active .xterm-rows");
      await terminal.getByText("Ctrl+D ends it").waitFor();
      await workbench.page.keyboard.type("typedd");
      for (const key of ["Backspace", "Enter", "é", "Control+D"])
        await workbench.page.keyboard[key === "é" ? "insertText" : "press"](key);
      await terminal.getByText("The run has ended").waitFor();
      assert.match(await terminal.innerText(), /read.\[typed\s+é\]/);
      assert.equal(fs.readFileSync(path.join(folder, "read"), "utf8"), "typed\né\n");
      await workbench.screenshot("stdin-terminal");
    });

    step("offers a file as the input of runs that cannot be typed to", async () => {
      await workbench.runCommand("asmheat: Count Events");
      await workbench.pick("Name events");
      await workbench.answer("raw codes", "page-faults");
      await workbench.mend(/input from a terminal/, "Run with a File");
      await workbench.pick("input.txt");
      await workbench.webview("warm-up run");
      assert.equal(fs.readFileSync(path.join(folder, "read"), "utf8"), "from a file\n");
      const [{ stdin, interactive }] = targetsIn(folder);
      assert.deepEqual([stdin, interactive], ["${workspaceFolder}/input.txt", undefined]);
      await workbench.source.line("seed = mix(seed)");
      await workbench.screenshot("stdin-file");
    });
  });
});
