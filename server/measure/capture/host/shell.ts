// Writing text for a POSIX shell.

import { RAW_BYTES, rawByteOf } from "../../../base/rawNames";

/** A byte that is not UTF-8 cannot travel in a script's text, so `printf` makes it. */
export function quote(word: string): string {
  const printed = (escape: string): string => `'"$(printf '\\${rawByteOf(escape).toString(8)}')"'`;
  return `'${word.replaceAll("'", `'\\''`).replace(RAW_BYTES, printed)}'`;
}

export function commandLine(words: string[]): string {
  return words.map(quote).join(" ");
}

/** A command that prints these bytes. */
export function printBytes(bytes: Buffer): string {
  return `printf '${[...bytes].map((byte) => `\\${byte.toString(8)}`).join("")}'`;
}

/** Like `quote`, but a leading `~` means the home folder, as it would in a terminal. */
export function quotePath(path: string): string {
  return /^~(\/|$)/.test(path) ? `"$HOME"${quote(path.slice(1))}` : quote(path);
}

/**
 * A command that runs `script` in `sh`, and that reads the same in every login shell. csh and fish quote
 * differently from sh, so all but plain characters travel as octal escapes, which `printf` turns back.
 */
export function inAnyShell(script: string): string {
  const escaped = [...Buffer.from(script)].map((byte) => {
    const character = String.fromCharCode(byte);
    return /[\w /.,=:;|&<>()[\]{}*-]/.test(character) ? character : `\\${byte.toString(8).padStart(3, "0")}`;
  });
  return `sh -c 'eval "$(printf " ${escaped.join("")}")"'`;
}
