// What a rewritten recording says of the file that it was made from. It is JSON, in a feature section under the last
// number of all, which perf passes over.

import * as v from "valibot";
import { lazy } from "../../../base/collections";
import { unlessDamaged } from "../../../base/errors";
import type { InputFile } from "../../../base/inputFile";
import type { Problem } from "../../../base/problem";
import { type PageFaults, PageFaultsSchema } from "../../../model/pageFaults";
import { type RegisterFindings, RegisterFindingsSchema } from "../../../model/registerFindings";
import { featureSections } from "./features";

export const NOTE_FEATURE = 255;
const MAX_NOTE_BYTES = 2 ** 20;

export interface RewriteNote {
  /** The fingerprint of the file as perf wrote it. Perf maps, jitdumps and the vDSO are kept under this. */
  fingerprint: string;
  /** The damage that file had, which no longer shows. */
  problems: Problem[];
  /** What its registers showed. */
  registerFindings?: RegisterFindings;
  pageFaults?: PageFaults;
}

const schema = lazy(() =>
  v.pipe(
    v.string(),
    v.parseJson(),
    v.object({
      fingerprint: v.pipe(v.string(), v.hexadecimal()),
      problems: v.array(v.object({ code: v.string(), message: v.string() })),
      registerFindings: v.optional(RegisterFindingsSchema),
      pageFaults: v.optional(PageFaultsSchema),
    }),
  ),
);

/** Undefined for a file as perf wrote it. */
export function readRewriteNote(file: InputFile): RewriteNote | undefined {
  const section = featureSections(file).get(NOTE_FEATURE);
  if (!section || section.size > MAX_NOTE_BYTES) return undefined;
  const text = unlessDamaged<string | undefined>(
    () => file.read(section.offset, section.size).toString(),
    () => undefined,
  );
  const parsed = v.safeParse(schema(), text);
  return parsed.success ? parsed.output : undefined;
}
