// Holds a source file against the MD5 that DWARF 5 can give of the text that was compiled.

import { createHash } from "node:crypto";

const UTF8_BOM = "\xef\xbb\xbf";

/** A checkout on another system can change line endings and the byte order mark, and neither moves a line. */
export function hasChecksum(bytes: Buffer, md5: string): boolean {
  for (const form of savedForms(bytes.toString("latin1"))) {
    const digest = createHash("md5").update(form, "latin1").digest();
    // The GNU assembler stores it as a little-endian number.
    if (digest.toString("hex") === md5 || digest.reverse().toString("hex") === md5) return true;
  }
  return false;
}

function* savedForms(text: string): Generator<string> {
  yield text;
  const bare = text.startsWith(UTF8_BOM) ? text.slice(UTF8_BOM.length) : text;
  for (const ending of ["\n", "\r\n"]) {
    const form = bare.replace(/\r?\n/g, ending);
    yield form;
    yield UTF8_BOM + form;
  }
}
