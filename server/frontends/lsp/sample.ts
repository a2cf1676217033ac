// The user is invited to edit the sample, so it is a copy. Its dates do not matter: the program has its sources' MD5s.

import fs from "node:fs";
import path from "node:path";
import { writeWhole } from "../../base/wholeFile";

const EXAMPLE = "examples/grid";
const FILES = ["grid.c", "mix.h", "recorded/grid", "recorded/perf.data"];

export function copySample({ extension, folder }: { extension: string; folder: string }): string {
  fs.mkdirSync(folder, { recursive: true });
  for (const file of FILES) {
    const copy = path.join(folder, path.basename(file));
    const original = fs.readFileSync(path.join(extension, EXAMPLE, file));
    // Another window may have the copy open.
    if (!fs.existsSync(copy) || !original.equals(fs.readFileSync(copy))) writeWhole(copy, original);
  }
  return path.join(folder, "perf.data");
}
