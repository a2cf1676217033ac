// What a user sees right after Profile Function, for programs with five different limits.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { built } from "../bench/explain";
import { ROOT } from "../support/files";
import { eventually, requires } from "../support/tools";
import { SETTINGS_FILE } from "./project";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

const PROGRAMS = [
  ["shift-roster.go", "total += r.hours", /integer division/, "dark", 1366],
  ["bond-ladder.rs", "value = value * discount", /result of the last/, "light", 1366],
  ["seismic-codes.c", "if (d < 128)", /guesses wrong/, "light", 1600],
  ["mixing-desk.c", "uint8_t v = ch", /one element at a time/, "dark", 1600],
  ["order-gateway.cpp", "Report r;", /allocating/, "dark", 1366],
] as const;

describe("the first screen after Profile Function, in VS Code", () => {
  requires("x86-64", "perf", "gcc", "g++", "go", "rustc", ...EDITOR_TOOLS);

  for (const [name, line, why, theme, width] of PROGRAMS)
    scenario(`says which line of ${name} is slow, why, and what to change`, () => {
      step("profiles its hot function", async () => {
        const text = fs.readFileSync(path.join(ROOT, "test/fixtures/bottlenecks", name), "utf8");
        const folder = path.dirname(built(name, text.split("\n"), false));
        fs.mkdirSync(path.join(folder, ".vscode"));
        const targets = [{ name: "program", program: "./program" }];
        fs.writeFileSync(path.join(folder, SETTINGS_FILE), JSON.stringify({ "asmheat.targets": targets }));
        await openWindow(folder, {});
        await workbench.page.setViewportSize({ width, height: 768 });
        await workbench.useTheme(theme);
        await workbench.openFromExplorer(`main${path.extname(name)}`);
        await workbench.rightClick(line, "Profile Function");
        await workbench.listing.root.waitFor({ timeout: 60_000 });
        await workbench.statusItem("Heat: ").waitFor();
        await workbench.clearNotifications();
        await eventually(async () => {
          const inView = (await workbench.listing.textInView()).replace(/\s*; ┃\s*/g, " ");
          assert.match(inView, RegExp(`main\\.\\w+:\\d+: [^]* Why +[^]*${why.source}[^]* Fix `));
        });
        await workbench.screenshot(`first-screen-${path.parse(name).name}`);
      });
    });
});
