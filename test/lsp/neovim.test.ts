import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { lineOf, ROOT, scratch } from "../support/files";
import { LOAD_LINE, plantSkid } from "../support/plantedSkid";
import { CLI, eventually, findTool, requires, run } from "../support/tools";

describe("a real Neovim, set up as the manual says, on a synthetic recording", () => {
  requires("nvim");
  let planted, seen, loadLine;

  before(() => {
    planted = plantSkid();
    planted.record("next.data", { scale: 7 });
    loadLine = lineOf(path.join(planted.folder, "grid.c"), LOAD_LINE) - 1;
    const [, setUp] = /```lua\n([^]*?)```/.exec(
      fs.readFileSync(path.join(ROOT, "docs/integrations.md"), "utf8"),
    );
    const home = scratch({
      "config/nvim/init.lua": setUp,
      "bin/asmheat": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`,
    });
    // Neovim escapes these characters in a URI otherwise than we do.
    const folder = path.join(scratch(), "é c++");
    fs.cpSync(planted.folder, folder, { recursive: true, preserveTimestamps: true });
    for (const source of ["grid.c", "mix.h"]) fs.rmSync(path.join(planted.folder, source));
    const env = {
      ...process.env,
      PATH: `${home}/bin:${process.env.PATH}`,
      XDG_CONFIG_HOME: `${home}/config`,
      XDG_STATE_HOME: home,
      XDG_DATA_HOME: home,
    };
    const script = path.join(ROOT, "test/fixtures/neovim-session.lua");
    run(findTool("nvim"), ["--headless", "-S", script], { cwd: folder, env, timeout: 150_000 });
    seen = JSON.parse(fs.readFileSync(path.join(folder, "seen.json"), "utf8"));
    assert.equal(seen.failure, undefined, JSON.stringify(seen, null, 1));
  });

  it("opens perf.data by itself, and shows each line's share as an inlay hint", () => {
    const hottest = seen.hints.find(({ label }) => label.startsWith("■■■■■ "));
    assert.equal(hottest.line, loadLine);
    assert.match(hottest.label, /^■+ ~9\d\.\d%$/);
    assert.match(seen.staleHint, /^✎ was \d\.\d%$/);
    assert.match(seen.sourceHover, /\| cycles \| 20 \| 0\.\d\d% \|/);
  });

  it("shows the answer on the source, where it follows an edit, and in the listing", () => {
    const lineOfLoad = (findings) => findings.find(({ code }) => code === "memory").line;
    assert.deepEqual([seen.findings, seen.movedFindings].map(lineOfLoad), [loadLine, loadLine + 2]);
    assert.match(seen.belowCursor, /waits for its loads/);
  });

  it("reaches the listing from a code lens, at its hottest instruction, and removes it on leaving", async () => {
    assert.match(seen.lens, /^99\.\d% of cycles/);
    assert.equal(path.basename(seen.listing.file), "sum_by_columns.heat");
    assert.ok(seen.listing.cursor.includes(` ${planted.load.address.slice(2)}  `), seen.listing.cursor);
    assert.equal(seen.listing.permissions, "r--r--r--");
    await eventually(() => assert.equal(fs.existsSync(seen.listing.file), false), 5000);
  });

  it("folds, explains, highlights and follows a jump there", () => {
    assert.ok(seen.foldLevel >= 2);
    assert.match(seen.instructionHover, /Load a register[^]*Latency: 4 cycles/);
    const [, loaded] = /ldr (w\d+)/.exec(planted.load.text);
    assert.ok(
      seen.highlighted.length >= 2 && seen.highlighted.every((text) => text === loaded),
      seen.highlighted,
    );
    assert.ok(seen.jumpedBack >= planted.body.length - 1);
  });

  it("names a recording that is not there, and takes up a new one unasked", () => {
    assert.match(seen.messages.join("\n"), /nowhere\.data/);
    assert.match(seen.nextHover, /\| cycles \| 7 \|/);
  });
});
