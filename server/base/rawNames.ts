// On Linux a name is any bytes, but Node.js reads names as UTF-8 and loses the bytes that are not. Here each such
// byte becomes a private-use character, as in MirBSD's OPTU-8: 0xe9 is U+EFE9. The text stays well formed, so JSON and
// URIs can carry it. From the first such name on, `fs` turns these characters back into bytes.

import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import { lazy } from "./collections";

const ESCAPE_BASE = 0xef00;
export const RAW_BYTES = /[\uef80-\uefff]/gu;
/** The decoder has met a bad byte, or a character that is itself one of the escapes. */
const NEEDS_ESCAPES = /[\ufffd\uef80-\uefff]/;
const SEQUENCE_LENGTHS = [1, 2, 3, 4];

/** The functions of `fs` that take a path, and those that take two. */
const ONE_PATH =
  "access appendFile chmod exists lstat mkdir mkdtemp open readFile readdir readlink rm rmdir stat statfs truncate unlink utimes watch writeFile";
const TWO_PATHS = "copyFile link rename symlink";

export function decodeName(bytes: Buffer, start = 0, end = bytes.length): string {
  const text = bytes.toString("utf8", start, end);
  if (!NEEDS_ESCAPES.test(text)) return text;
  teachFileSystem();
  let name = "";
  for (let at = start; at < end;) {
    const rest = bytes.subarray(at, end);
    const length = SEQUENCE_LENGTHS.find((each) => isUtf8(rest.subarray(0, each)));
    const character = rest.toString("utf8", 0, length ?? 0);
    const isPlain = length !== undefined && !hasRawBytes(character);
    name += isPlain ? character : String.fromCharCode(ESCAPE_BASE + rest[0]);
    at += isPlain ? length : 1;
  }
  return name;
}

export function encodeName(name: string): Buffer {
  if (!hasRawBytes(name)) return Buffer.from(name);
  return Buffer.concat(
    Array.from(name, (each) => (hasRawBytes(each) ? Buffer.of(rawByteOf(each)) : Buffer.from(each))),
  );
}

export function hasRawBytes(name: string): boolean {
  return name.search(RAW_BYTES) >= 0;
}

export function rawByteOf(escape: string): number {
  return escape.charCodeAt(0) - ESCAPE_BASE;
}

/** Node.js has already decoded our arguments, environment and folder, so those that lost bytes are read again. */
export function restoreRawNames(): void {
  if (!fs.existsSync("/proc/self/cwd")) return;
  const isLossy = (text = ""): boolean => NEEDS_ESCAPES.test(text);
  const wordsOf = (name: string): string[] =>
    decodeName(fs.readFileSync(`/proc/self/${name}`))
      .split("\0")
      .slice(0, -1);
  const args = process.argv.slice(2);
  if (args.some(isLossy)) process.argv.splice(2, args.length, ...wordsOf("cmdline").slice(-args.length));
  if (Object.values(process.env).some(isLossy)) {
    for (const variable of wordsOf("environ").filter(hasRawBytes)) {
      const [name, ...value] = variable.split("=");
      process.env[name] = value.join("=");
    }
  }
  const cwd = decodeName(fs.readlinkSync("/proc/self/cwd", "buffer"));
  if (hasRawBytes(cwd)) process.cwd = (): string => cwd;
}

/** Any path can reach any call, so this is done once for all of them. It costs nothing where all names are UTF-8. */
const teachFileSystem = lazy((): void => {
  for (const [names, pathCount] of [
    [ONE_PATH, 1],
    [TWO_PATHS, 2],
  ] as const) {
    for (const name of names.split(" ")) {
      encodePaths(fs, name, pathCount);
      encodePaths(fs, `${name}Sync`, pathCount);
      encodePaths(fs.promises, name, pathCount);
    }
  }
});

function encodePaths(module: object, name: string, pathCount: number): void {
  const original = Reflect.get(module, name) as ((...args: unknown[]) => unknown) | undefined;
  if (!original) return;
  const encode = (arg: unknown, index: number): unknown =>
    index < pathCount && typeof arg === "string" && hasRawBytes(arg) ? encodeName(arg) : arg;
  Reflect.set(module, name, (...args: unknown[]) => original(...args.map(encode)));
}
