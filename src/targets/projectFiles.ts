// What the guesses at a build command share. A file that cannot be read only means that there is no guess.

import fs from "node:fs";
import { join, quote } from "shlex";

export function contentsOf(file: string): Buffer | undefined {
  try {
    return fs.statSync(file).isFile() ? fs.readFileSync(file) : undefined;
  } catch {
    return undefined;
  }
}

export function namesIn(folder: string): string[] {
  try {
    return fs.readdirSync(folder);
  } catch {
    return [];
  }
}

export function shellLine(words: string[], environment: [name: string, value: string][] = []): string {
  return [...environment.map(([name, value]) => `${name}=${quote(value)}`), join(words)].join(" ");
}
