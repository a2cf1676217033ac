// A menu item, key or link whose command or condition does not exist fails in silence, so the manifest is held against src/.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import manifest from "../package.json";
import { ROOT } from "./support/files";

const { commands, menus, keybindings, viewsWelcome, walkthroughs, views } = manifest.contributes;
const entries = [...Object.values(menus).flat(), ...keybindings, ...viewsWelcome, ...views.asmheat];
const namesIn = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, name]) => name);

describe("menus, keys and links", () => {
  const declared = commands.map(({ command }) => command);
  const client = fs
    .readdirSync(path.join(ROOT, "src"), { recursive: true })
    .filter((file) => file.endsWith(".ts"))
    .map((file) => fs.readFileSync(path.join(ROOT, "src", file), "utf8"))
    .join("\n");

  it("name only commands that are declared", () => {
    const linked = namesIn(JSON.stringify([viewsWelcome, walkthroughs]), /[cC]ommand:(asmheat\.\w+)/g);
    const used = [...entries.flatMap(({ command }) => command ?? []), ...linked];
    assert.deepEqual(
      used.filter((id) => !declared.includes(id)),
      [],
    );
  });

  it("depend only on conditions that the extension sets", () => {
    const set = namesIn(client, /"setContext",\s*"([\w.]+)"/g);
    const used = entries.flatMap(({ when = "" }) => namesIn(when, /(?<!== )(asmheat\.\w+)/g));
    assert.ok(used.length > 0);
    assert.deepEqual(
      used.filter((key) => !set.includes(key)),
      [],
    );
  });

  it("leave about a dozen in the palette, and have a place for each of the others", () => {
    const { commandPalette, ...others } = menus;
    const whenOf = (id) => commandPalette.find(({ command }) => command === id)?.when ?? "";
    const inPalette = declared.filter((id) => !/^false$|resourceScheme == asmheat/.test(whenOf(id)));
    assert.ok(inPalette.length <= 15, inPalette.join());
    const actions = fs.readFileSync(path.join(ROOT, "src/actions.ts"), "utf8");
    const placed = [
      ...Object.values(others).flatMap((items) => items.map(({ command }) => command)),
      ...namesIn(actions, /(\w+): /g).map((name) => `asmheat.${name}`),
    ];
    assert.deepEqual(
      declared.filter((id) => whenOf(id) === "false" && !placed.includes(id)),
      [],
    );
  });

  it("do not ask for the scheme file, which a remote window's files lack", () => {
    assert.deepEqual(
      entries.filter(({ when = "" }) => /resourceScheme == file/.test(when)),
      [],
    );
  });
});
