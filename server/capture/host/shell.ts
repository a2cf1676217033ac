// Writing text for a POSIX shell.

export function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

export function commandLine(words: string[]): string {
  return words.map(quote).join(" ");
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
