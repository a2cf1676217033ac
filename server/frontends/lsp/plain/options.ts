// What another editor can set, as initialization options or as `settings.asmheat`.

import os from "node:os";
import path from "node:path";
import * as v from "valibot";
import type { OpenParams } from "../../../api/requests/protocol";
import { UserError } from "../../../base/errors";

const DEFAULT_RECORDING = "perf.data";
const TEXT = v.string("must be a string");
const TEXTS = v.array(TEXT, "must be a list of strings");

const OptionsSchema = v.object({
  recording: v.optional(TEXT),
  event: v.optional(TEXT),
  binaryPaths: v.optional(TEXTS, []),
  sourcePaths: v.optional(TEXTS, []),
  sourceMap: v.optional(v.record(TEXT, TEXT, "must be a table of strings"), {}),
});

/** The options that say what to open. */
export const OPEN_OPTIONS = Object.keys(OptionsSchema.entries);

/** Paths count from `root`. `file` takes the place of the option `recording`. */
export function openParamsOf(options: object, root: string, file?: string): OpenParams {
  const result = v.safeParse(OptionsSchema, options);
  if (!result.success) {
    const [issue] = result.issues;
    throw new UserError(
      `The option ${v.getDotPath(issue)} ${issue.message}. Correct it in the editor's set-up.`,
    );
  }
  const { recording, event, binaryPaths, sourcePaths, sourceMap } = result.output;
  const resolve = (text: string): string =>
    path.resolve(
      root,
      text.replace(/^~(?=[/\\]|$)/, () => os.homedir()),
    );
  return {
    path: resolve(file || recording || DEFAULT_RECORDING),
    event,
    binaryPaths: binaryPaths.map(resolve),
    sourcePaths: sourcePaths.map(resolve),
    sourceMap: Object.fromEntries(Object.entries(sourceMap).map(([from, to]) => [from, resolve(to)])),
  };
}
