// Real programs for tests that only read them. Each is built once and committed, so those tests need no compiler.
//
// An archive is named for its sources and its script. After a change to either, the next run of the test builds a new
// one, to be committed in place of the old.

import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { unzipSync, zipSync } from "fflate";
import { ROOT, scratch } from "./files";
import { run } from "./tools";

type Files = Record<string, string | Buffer>;

const ARCHIVES = path.join(ROOT, "test/fixtures/prebuilt");
/** In an archive, this stands for the folder of the build. It is long, so that any real folder fits in its place. */
const PLACEHOLDER = "/prebuilt".padEnd(200, "-");

/** A new folder with `sources`, and with what `script` makes of them as if it had run there. `others` are just added. */
export function prebuilt(sources: Files, script: string, others: Files = {}) {
  const archive = archiveOf(sources, script);
  if (!fs.existsSync(archive)) {
    if (process.env.CI)
      throw new Error(`Run this test outside CI, and commit ${path.relative(ROOT, archive)}.`);
    fs.mkdirSync(ARCHIVES, { recursive: true });
    fs.writeFileSync(archive, zipSync(build(sources, script), { level: 9 }));
  }
  const folder = scratch({ ...sources, ...others });
  // Debug info finds a string by its offset, so a shorter one is padded.
  const home = folder + "\0".repeat(PLACEHOLDER.length - Buffer.byteLength(folder));
  for (const [name, bytes] of Object.entries(unzipSync(fs.readFileSync(archive)))) {
    const moved = replaced(Buffer.from(bytes), `${PLACEHOLDER}\0`, `${home}\0`);
    fs.writeFileSync(path.join(folder, name), moved, { mode: 0o755 });
  }
  return folder;
}

export function textIn(folder: string, name: string) {
  return fs.readFileSync(path.join(folder, name), "utf8");
}

function archiveOf(sources: Files, script: string) {
  const parts = [script, ...Object.entries(sources).flat()];
  const digest = createHash("sha256").update(parts.join("\0")).digest("hex");
  return path.join(ARCHIVES, `${path.basename(Object.keys(sources)[0])}-${digest.slice(0, 12)}.zip`);
}

/** The files that the script adds. */
function build(sources: Files, script: string) {
  const cwd = `${scratch()}/`.padEnd(PLACEHOLDER.length, "b");
  fs.renameSync(scratch(sources), cwd);
  run("sh", ["-ec", script], { cwd });
  const made = fs
    .readdirSync(cwd, { withFileTypes: true })
    .filter((entry) => entry.isFile() && !(entry.name in sources));
  return Object.fromEntries(
    made.map(({ name }) => [name, replaced(fs.readFileSync(path.join(cwd, name)), cwd, PLACEHOLDER)]),
  );
}

/** The two texts have the same length in bytes. */
function replaced(bytes: Buffer, from: string, to: string) {
  for (let at = bytes.indexOf(from); at >= 0; at = bytes.indexOf(from, at + 1)) bytes.write(to, at);
  return bytes;
}
