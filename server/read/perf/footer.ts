// What `asmheat record` adds after the last byte that perf wrote: the run's time, ending and waits, so that they travel
// with the file. perf finds every part of a recording by its offset, and never reads this far.
//
// The footer is JSON, then that text's length as 4 bytes, little-endian, and then a mark that ends in its version.

import * as v from "valibot";
import { OutcomeSchema } from "../../api/outcome";
import type { InputFile } from "../../base/inputFile";
import { WaitsSchema } from "../../model/waits";

const MARK = "ASMHEAT1";
const LENGTH_SIZE = 4;
const MAX_JSON_BYTES = 2 ** 23;

const FooterSchema = v.object({ ...OutcomeSchema.entries, waits: v.optional(WaitsSchema) });
export type Footer = v.InferOutput<typeof FooterSchema>;

/** Only for a file that perf finished: an unfinished one is read to its very end. */
export function footerOf(footer: Footer): Buffer {
  const json = Buffer.from(JSON.stringify(footer));
  const length = Buffer.alloc(LENGTH_SIZE);
  length.writeUInt32LE(json.length);
  return Buffer.concat([json, length, Buffer.from(MARK)]);
}

/** Undefined if the file has none, or one that is damaged: the times are then unknown. */
export function readFooter(file: InputFile): Footer | undefined {
  const end = file.size - LENGTH_SIZE - MARK.length;
  const tail = end > 0 ? file.read(end, file.size - end) : undefined;
  if (tail?.toString("latin1", LENGTH_SIZE) !== MARK) return undefined;
  const length = tail.readUInt32LE();
  if (length > Math.min(end, MAX_JSON_BYTES)) return undefined;
  const text = file.read(end - length, length).toString();
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), FooterSchema), text);
  return parsed.success ? parsed.output : undefined;
}
