// The user is invited to edit the sample, so it is a copy. Its dates do not matter: the program has its sources' MD5s.

import fs from "node:fs";
import path from "node:path";
import type { SampleParams } from "../../api/requests/sample";
import { writeWhole } from "../../base/wholeFile";

const EXAMPLE = "examples/grid";
const SOURCES = ["grid.c", "mix.h"];

export function copySample({ sample, extension, folder }: SampleParams): string {
  fs.mkdirSync(folder, { recursive: true });
  const own = fs.readdirSync(path.join(extension, EXAMPLE, sample)).map((name) => path.join(sample, name));
  for (const file of [...SOURCES, ...own]) {
    const copy = path.join(folder, path.basename(file));
    const original = fs.readFileSync(path.join(extension, EXAMPLE, file));
    // Another window may have the copy open.
    if (!fs.existsSync(copy) || !original.equals(fs.readFileSync(copy))) writeWhole(copy, original);
  }
  return path.join(folder, "perf.data");
}
