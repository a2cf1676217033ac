import { createHash } from "node:crypto";
import { lazy } from "../../base/collections";
import type { InputFile } from "../../base/inputFile";

const FINGERPRINT_BYTES = 2 ** 16;

/** Tells a recording from any other, wherever it is moved. Its two ends hold event ids and timestamps. */
export function fingerprintOf(file: InputFile): () => string {
  const length = Math.min(file.size, FINGERPRINT_BYTES);
  const [head, tail] = [file.read(0, length), file.read(file.size - length, length)];
  return lazy(() => createHash("sha256").update(String(file.size)).update(head).update(tail).digest("hex"));
}
