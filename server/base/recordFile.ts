// The small JSON files that the cache keeps about its contents.

import fs from "node:fs";
import path from "node:path";
import { unlessUnreadable } from "./inputFile";
import { writeWhole } from "./wholeFile";

/** Undefined if it is missing or damaged, which in a cache is only a miss. The caller checks the fields. */
export function readRecord<T extends object>(file: string): T | undefined {
  try {
    const value: unknown = JSON.parse(unlessUnreadable(() => fs.readFileSync(file, "utf8")) ?? "null");
    return (value ?? undefined) as T | undefined;
  } catch {
    return undefined;
  }
}

export function writeRecord(file: string, value: object): void {
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  writeWhole(file, JSON.stringify(value));
}
