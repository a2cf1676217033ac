// The start of `asmheat`: runs the bundle of its commands. Compiling that would take as long as reading a
// small recording, so the build leaves V8's code cache beside it. Another version of Node.js just ignores that.

import fs from "node:fs";
import path from "node:path";
import v8 from "node:v8";
import vm from "node:vm";
import { unlessUnreadable } from "../support/inputFile";

/** An installer unpacks the two in any order. */
const SAME_BUILD_MS = 2000;

const isViewing = ["top", "annotate"].includes(process.argv[2]);
const bundle = path.join(__dirname, isViewing ? "viewing.js" : "commands.js");
const script = new vm.Script(fs.readFileSync(bundle, "utf8"), {
  filename: bundle,
  cachedData: cacheOf(bundle),
});
// Once a flag is set, Node.js too must do without its code cache. These two load much of it.
void [process.stdout, process.stderr];
// Much of what a listing allocates lives on, so the first nursery of 1 MiB is too small. `tuning.ts` may stop it at 4.
v8.setFlagsFromString("--semi-space-growth-factor=4");
(script.runInThisContext() as (...context: unknown[]) => void)(require, __filename, __dirname);

/** V8 checks only the length of the source, so a bundle that was edited later must not meet its old cache. */
function cacheOf(source: string): Buffer | undefined {
  const cache = `${source}.cache`;
  return unlessUnreadable(() =>
    fs.statSync(cache).mtimeMs >= fs.statSync(source).mtimeMs - SAME_BUILD_MS
      ? fs.readFileSync(cache)
      : undefined,
  );
}
