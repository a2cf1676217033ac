// Whether the text that we have of a source file is the text that a binary was compiled from.

import type { Freshness } from "../../../api/source";
import { realPath } from "../../../base/inputFile";
import { Binary } from "../../binary/binary";
import type { Declaration } from "../../binary/dwarf/declarations";
import type { CodeImage } from "../../binary/image";
import { hasChecksum } from "./checksum";
import type { SourceFile } from "./finder";

const STARTS_NO_FUNCTION = [
  /^[{}]*$/,
  /^(\/\/|\/\*(?!.*\*\/.)|\*( |\/?$))/,
  /^#\s*(include|if|else|endif)/,
  /^(return|if|else|for|while)\b/,
  /^[^(!]*=.*;$/,
];

/** `recordedPath` is the file's path as the compiler saw it. */
export function freshnessOf(file: SourceFile, binary: CodeImage, recordedPath: string): Freshness {
  // Reading the text also brings its date up to date.
  const bytes = file.bytes();
  const checksums = binary.checksumsOf?.(recordedPath) ?? [];
  if (checksums.length > 0) return checksums.every((md5) => hasChecksum(bytes, md5)) ? "compiled" : "differs";
  if (isLater(file.modifiedMs, binary) || wasPutInPlaceLater(file, binary, recordedPath)) return "newer";
  // An older date proves little: it may be another checkout, or the program may have been copied since the edit.
  const declarations = binary instanceof Binary ? binary.debugInfo?.declarationsIn(recordedPath) : undefined;
  return declarations?.some((each) => hasMoved(each, file)) ? "differs" : "compiled";
}

function isLater(ms: number, { builtMs }: CodeImage): boolean {
  return Math.floor(ms) > Math.ceil(builtMs);
}

/**
 * `mv`, `cp -p` and `rsync -a` give a file an old date, but a new ctime. So does a copy of the whole build folder,
 * but the program is then a copy too, and was born after its own date.
 */
function wasPutInPlaceLater(file: SourceFile, binary: CodeImage, recordedPath: string): boolean {
  if (!(binary instanceof Binary) || file.placedMs === undefined || !isLater(file.placedMs, binary))
    return false;
  const { birthtimeMs, mtimeMs } = binary.code.file.stats;
  return birthtimeMs > 0 && birthtimeMs <= mtimeMs && realPath(recordedPath) === file.path;
}

/** A macro, or a long qualified name, can put a function on a line without its name. So only some lines are proof. */
function hasMoved({ name, line }: Declaration, file: SourceFile): boolean {
  const word = /^\w+(?=$|<)/.exec(name)?.[0];
  const text = (file.lines().at(line - 1) ?? "").trim();
  if (word === undefined || text.toLowerCase().includes(word.toLowerCase())) return false;
  return (
    STARTS_NO_FUNCTION.some((form) => form.test(text)) && new RegExp(`\\b${word}\\s*[(<]`).test(file.text())
  );
}
