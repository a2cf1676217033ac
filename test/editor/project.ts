// The example as a user's project, and the steps that many scenarios take in it.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { copyOfExample } from "../support/files";
import { eventually, run } from "../support/tools";
import { openWindow, workbench } from "./scenario";

export const BUILD = "gcc -O2 -g -fno-tree-vectorize grid.c -o grid";
export const HOT_LINE = "sum += mix(cell);";
export const SETTINGS_FILE = ".vscode/settings.json";

const BUILD_TASK = {
  label: "build grid",
  type: "shell",
  command: BUILD,
  group: "build",
  problemMatcher: [],
  presentation: { reveal: "never" },
};
const TASKS = [
  BUILD_TASK,
  { ...BUILD_TASK, label: "broken", command: "exit 3" },
  { label: "all", dependsOn: ["build grid", "broken"], dependsOrder: "sequence" },
];

/** Builds the example, and opens a window on its source. With no `target`, the extension has to ask for one. */
export async function openProject({ target = undefined, files = {}, build = BUILD, settings = {} } = {}) {
  const targets = [{ name: "grid", program: "./grid", ...target }];
  const folder = copyOfExample(
    {
      ".vscode/tasks.json": JSON.stringify({ version: "2.0.0", tasks: TASKS }),
      ...(target && { [SETTINGS_FILE]: JSON.stringify({ "asmheat.targets": targets }) }),
      ...files,
    },
    "my grid é",
  );
  run("sh", ["-c", build], { cwd: folder });
  await openWindow(folder, { settings });
  await workbench.openFromExplorer("grid.c");
  return folder;
}

export function targetsIn(folder: string) {
  return JSON.parse(fs.readFileSync(path.join(folder, SETTINGS_FILE), "utf8"))["asmheat.targets"];
}

/** Profiles the hot function, and waits for the end of the run. */
export async function profileHotLine() {
  await workbench.rightClick(HOT_LINE, "Profile Function");
  await workbench.listing.root.waitFor({ timeout: 60_000 });
  await workbench.statusItem("Heat: ").waitFor();
}

/** The default is the skid estimate, which may leave the hot line with no figure of its own. */
export async function showMeasuredHeat() {
  await workbench.statusItem("skid-corrected").click();
  await workbench.pick("Toggle Skid Correction");
  await workbench.statusItem("Heat: measured").waitFor();
}

/** The figure beside a line, once it is a measured one that no edit has outdated. */
export function measuredGutter(text: string) {
  return eventually(async () => {
    const { gutter } = await workbench.source.line(text);
    assert.match(gutter, /^↳?[\d.]+%$/);
    return gutter;
  });
}

export function expectGutter(text: string, expected: string | undefined) {
  return eventually(async () => assert.equal((await workbench.source.line(text)).gutter, expected));
}
