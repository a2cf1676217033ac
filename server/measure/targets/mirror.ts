// A copy of a project's sources, for a build that may write among them. CMake projects often put a header or a program there.
// The copy lies at the project's own path below a folder of ours, so that taking that folder off a path gives the user's file.

import fs from "node:fs";
import path from "node:path";
import { unlessUnreadable } from "../../base/inputFile";
import { writeWhole } from "../../base/wholeFile";
import { ElfFile } from "../../read/binary/elf";
import { isInside, ownBuildsFolder, textOf } from "../project";
import { buildFolderFor } from "./unit";

/** Past either, a file is taken for data, and is only linked to. */
const MAX_FILE_BYTES = 8 * 2 ** 20;
const MAX_COPIED_BYTES = 2 ** 30;
/** A project may name its neighbours, as in `../third_party`. */
const LINKED_LEVELS = 2;
/** These are linked to whole. */
const NOT_COPIED = /^(\.git|node_modules)$/;
/** A folder with one of these is a build's, and in an in-source build so are they. */
const BUILD_MARKS = ["CMakeCache.txt", "CACHEDIR.TAG"];
const OF_A_BUILD = /^(CMakeCache\.txt|CMakeFiles)$/;

/** Brings the copy up to date, and gives the folder that it lies below. What the last build wrote into it stays. */
export async function mirror(project: string): Promise<string> {
  const home = await buildFolderFor(project, "sources");
  const [root, list] = [path.join(home, "root"), path.join(home, "copied.json")];
  const known = new Map(JSON.parse(textOf(list) ?? "[]") as [string, string][]);
  const now = new Map<string, string>();
  let bytes = 0;
  for (const [file, stats] of entriesOf(project)) {
    const isCopied =
      stats.isFile() && stats.size <= MAX_FILE_BYTES && (bytes += stats.size) <= MAX_COPIED_BYTES;
    const version = stats.isDirectory() ? "" : `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    now.set(file, version);
    if (known.get(file) !== version) place(file, stats, isCopied, root, project);
  }
  for (const file of known.keys())
    if (!now.has(file)) fs.rmSync(path.join(root, file), { force: true, recursive: true });
  linkNeighbours(project, root);
  writeWhole(list, JSON.stringify([...now]));
  return root;
}

/** Text that names files of any such copy, with the user's own in their place. */
export function unmirrored(text: string): string {
  const [first, ...rest] = text.split(ownBuildsFolder());
  return (
    first +
    rest
      .map((after) =>
        /^\/[\w-]+\/root\//.test(after) ? after.replace(/^\/[\w-]+\/root/, "") : ownBuildsFolder() + after,
      )
      .join("")
  );
}

function* entriesOf(folder: string): Generator<[string, fs.Stats]> {
  for (const name of unlessUnreadable(() => fs.readdirSync(folder)) ?? []) {
    const file = path.join(folder, name);
    const stats = unlessUnreadable(() => fs.lstatSync(file));
    if (!stats || OF_A_BUILD.test(name) || isInside(file, ownBuildsFolder())) continue;
    if (!stats.isDirectory() || NOT_COPIED.test(name)) yield [file, stats];
    else if (!BUILD_MARKS.some((mark) => fs.existsSync(path.join(file, mark)))) yield* entriesOf(file);
  }
}

/** A copy gets today's date, so that it is built again even if the user's file went back to an older one. */
function place(file: string, stats: fs.Stats, isCopied: boolean, root: string, project: string): void {
  const copy = path.join(root, file);
  fs.rmSync(copy, { force: true, recursive: true });
  fs.mkdirSync(path.dirname(copy), { recursive: true });
  if (isCopied) unlessUnreadable(() => fs.copyFileSync(file, copy, fs.constants.COPYFILE_FICLONE));
  else if (stats.isSymbolicLink()) {
    const target = path.resolve(path.dirname(file), fs.readlinkSync(file));
    fs.symlinkSync(isInside(project, target) ? path.join(root, target) : target, copy);
  } else if (!isBinary(file)) fs.symlinkSync(file, copy);
}

/** A build could write through a link to the user's own program. */
function isBinary(file: string): boolean {
  const elf = ElfFile.tryOpen(file);
  elf?.close();
  return elf?.isProgram === true;
}

function linkNeighbours(project: string, root: string): void {
  for (
    let [level, folder] = [0, path.dirname(project)];
    level < LINKED_LEVELS;
    level++, folder = path.dirname(folder)
  ) {
    const placed = new Set(fs.readdirSync(path.join(root, folder)));
    for (const name of (unlessUnreadable(() => fs.readdirSync(folder)) ?? []).filter(
      (each) => !placed.has(each),
    ))
      fs.symlinkSync(path.join(folder, name), path.join(root, folder, name));
  }
}
