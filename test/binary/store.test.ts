import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { trimFolder } from "../../server/base/trim";
import { partialPathIn } from "../../server/base/wholeFile";
import { ROOT, scratch } from "../support/files";

const DAY_MS = 86_400_000;
/** Keeps Node.js itself, which is large enough to be caught halfway. */
const WRITER = `
  const { BinaryStore } = require("./server/read/locate/binaries/store");
  const { ElfFile } = require("./server/read/binary/elf");
  const store = new BinaryStore(process.argv[1]);
  store.keepAs(ElfFile.tryOpen(process.execPath), store.folder + "/kept");`;

const startWriter = (folder: string) =>
  spawn(process.execPath, ["--require", "tsx/cjs", "-e", WRITER, folder], { cwd: ROOT, stdio: "inherit" });
const isWhole = (file: string) => fs.readFileSync(file).equals(fs.readFileSync(process.execPath));

describe("the cache", () => {
  it("takes the same file from two writers at once", async () => {
    const folder = scratch();
    const exits = await Promise.all(
      [startWriter(folder), startWriter(folder)].map((writer) => once(writer, "exit")),
    );
    assert.deepEqual([exits.map(([status]) => status), fs.readdirSync(folder)], [[0, 0], ["kept"]]);
    assert.equal(isWhole(path.join(folder, "kept")), true);
  });

  it("never shows half a file after a kill, and clears the remains away later", async () => {
    const folder = scratch();
    const writer = startWriter(folder);
    const watcher = fs.watch(folder, () => writer.kill("SIGKILL"));
    await once(writer, "exit");
    watcher.close();
    const kept = path.join(folder, "kept");
    assert.equal(!fs.existsSync(kept) || isWhole(kept), true);
    await once(startWriter(folder), "exit");
    await trimFolder(folder, Infinity, Date.now() + DAY_MS);
    assert.deepEqual([fs.readdirSync(folder), isWhole(kept)], [["kept"], true]);
  });

  it("trims folders within folders, and spares a file that is being written", async () => {
    const folder = scratch({ "a/old.c": "1234", "b/new.c": "1234" });
    fs.mkdirSync(path.join(folder, "c"));
    fs.writeFileSync(partialPathIn(path.join(folder, "c")), "1234");
    fs.utimesSync(path.join(folder, "a/old.c"), 1, 1);
    await trimFolder(folder, 5, Date.now() + 1000);
    assert.deepEqual(fs.readdirSync(folder), ["b", "c"]);
  });
});
