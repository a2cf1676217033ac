// The tuning loop as a user goes through it in a project with no configuration.

import assert from "node:assert/strict";
import path from "node:path";
import { eventually } from "../support/tools";
import { FAST, PROJECTS, SLOW } from "../tuning/projects";
import { openWindow, workbench } from "./scenario";

export async function openAtSlowLine(system: string, folder: string, settings = {}) {
  await openWindow(folder, { settings });
  workbench.page.setDefaultTimeout(180_000);
  await workbench.openFile(PROJECTS[system].source);
}

/** The picker must offer `target` first. */
export async function profileWith(target: string) {
  await workbench.rightClick(SLOW, "Profile Function");
  await eventually(async () => assert.ok((await workbench.offered())[0].startsWith(target)), 60_000);
  await workbench.screenshot(`tuning pick ${target}`);
  await workbench.pick(target);
}

export async function readAnswer(system: string) {
  const pattern = new RegExp(`${path.basename(PROJECTS[system].source)}:\\d+: (the divider|a chain)`);
  await eventually(async () => assert.match(await workbench.listing.textInView(), pattern), 120_000);
  await workbench.clearNotifications();
}

/** Makes the fix, with no save, and presses the key of Run Again. */
export async function fixAndRunAgain() {
  await workbench.source.click(SLOW);
  await workbench.press("End");
  const { text } = await workbench.source.cursorLine();
  for (let left = text.length - text.indexOf(SLOW); left > 0; left--) await workbench.press("Backspace");
  await workbench.page.keyboard.insertText(FAST + (text.endsWith(";") ? ";" : ""));
  await workbench.press("Escape", "Control+K", "a");
}

export async function readVerdict(
  name: string,
  pattern = /^[\d.]+x faster \([\d.]+-[\d.]+\)\. Now .* line \d+ of/,
) {
  await workbench.notification(pattern);
  await workbench.screenshot(`tuning verdict ${name}`);
}
