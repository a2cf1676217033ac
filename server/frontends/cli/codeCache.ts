// Compiling a bundle takes as long as reading a small recording, so its first use leaves V8's code cache beside it.
//
// V8 accepts a cache from another build of the same Node.js, and then crashes. So no cache is ever shipped, and each
// is named for the very executable and bundle that made it. Whoever can write it can also write the bundle.

import fs from "node:fs";
import path from "node:path";
import v8 from "node:v8";
import vm from "node:vm";
import { unlessUnreadable } from "../../base/inputFile";
import { SHAREABLE, writeWhole } from "../../base/wholeFile";

export function compileCached(filename: string): vm.Script {
  const source = fs.readFileSync(filename, "utf8");
  const cache = `${filename}.${identityOf(process.execPath)}.${identityOf(filename)}.cache`;
  const cachedData = unlessUnreadable(() => fs.readFileSync(cache));
  if (cachedData || !isWritable(path.dirname(cache))) return new vm.Script(source, { filename, cachedData });
  // V8 caches only what it has compiled, and takes a cache only under the flags that it was made with.
  v8.setFlagsFromString("--no-lazy");
  const script = new vm.Script(source, { filename });
  v8.setFlagsFromString("--lazy");
  unlessUnreadable(() => writeWhole(cache, script.createCachedData(), SHAREABLE));
  return script;
}

/** No copy or edit of a file can keep the time of its last change of status. */
function identityOf(file: string): string {
  const { ino, size, ctimeNs } = fs.statSync(file, { bigint: true });
  return [ino, size, ctimeNs].map((part) => part.toString(36)).join("-");
}

function isWritable(folder: string): boolean {
  return unlessUnreadable(() => fs.accessSync(folder, fs.constants.W_OK) ?? true) ?? false;
}
