// Writes a report to a file, and never over something precious.

import fs from "node:fs";
import path from "node:path";
import { causeOf, isSystemError, UserError } from "../base/errors";
import { hasMagic, unlessUnreadable } from "../base/inputFile";
import { SHAREABLE, writeWhole } from "../base/wholeFile";

const ZIP_START = "PK\x03\x04";
/** A file that starts like these was named by mistake, unless it is an earlier report for Word or Excel. */
const PRECIOUS = [
  { start: "PERFILE2", kind: "a recording" },
  { start: "\x7fELF", kind: "a binary" },
  { start: ZIP_START, kind: "an exported run or another archive" },
];

/** Refuses to write over `inputs`, which are files or runs' folders, by any name or link, or over any recording. */
export function requireHarmless(output: string, inputs: (string | undefined)[]): void {
  const identityOf = (file: string): string | undefined => {
    const stats = unlessUnreadable(() => fs.statSync(file, { bigint: true }));
    return stats && `${stats.dev}:${stats.ino}`;
  };
  const refuse = (what: string): never => {
    throw new UserError(`${output} is ${what}, so it was left as it is. Choose another name for the report.`);
  };
  const read = new Set(inputs.flatMap((input) => (input && identityOf(input)) ?? []));
  const isRead = (file: string): boolean => read.has(identityOf(file) ?? "none");
  if (unlessUnreadable(() => fs.statSync(output).isDirectory())) refuse("a folder");
  if (isRead(output)) refuse("what the report is made from");
  if (fs.existsSync(output) && isRead(path.dirname(output))) refuse("part of a kept run");
  if (hasMagic(output, ZIP_START) && /\.(docx|xlsx)$/i.test(output)) return;
  for (const { start, kind } of PRECIOUS) if (hasMagic(output, start)) refuse(kind);
}

export function writeReport(output: string, report: string | Uint8Array): void {
  try {
    fs.mkdirSync(path.dirname(output), { recursive: true });
    // A pipe or a device, such as /dev/stdout, is written to and never replaced.
    if (fs.statSync(output, { throwIfNoEntry: false })?.isFile() === false) fs.writeFileSync(output, report);
    else writeWhole(output, report, SHAREABLE);
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new UserError(`Cannot write ${output}: ${causeOf(error)}. Choose another place for the report.`);
  }
}
