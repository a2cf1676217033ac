// Copies of the three projects that do the same work: a sum that waits for a division which a mask could do.

import fs from "node:fs";
import path from "node:path";
import { ROOT, scratch } from "../support/files";

export const PROJECTS = {
  cmake: { source: "src/tally.c", name: "tally" },
  cargo: { source: "src/sums.rs", name: "tally" },
  go: { source: "sums/sums.go", name: "Tally" },
};
export const [SLOW, FAST] = ["% buckets", "& (buckets - 1)"];

export function copyOfProject(system: string, name = `my ${system} é`) {
  const folder = scratch({}, name);
  fs.cpSync(path.join(ROOT, "test/fixtures/projects", system), folder, { recursive: true });
  return folder;
}

export function edit(file: string, from: string, to: string) {
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(from, to));
}

/** Every file below a folder, with its text. */
export function filesIn(folder: string) {
  const names = fs.readdirSync(folder, { recursive: true }).sort();
  return names
    .map((name) => path.join(folder, name))
    .map((file) => [file, fs.statSync(file).isFile() && fs.readFileSync(file, "latin1")]);
}
