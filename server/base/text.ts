// How numbers and outside text are written, the same in every front end and every locale.

/** Control characters, line separators, bidirectional overrides, and the bytes of a name that are not UTF-8. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069\uef80-\uefff]/gu;

/** Makes text from a binary, recording or source file safe to print on one line. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, standInFor);
}

function standInFor(character: string): string {
  return character === "\t" ? " " : "\ufffd";
}

/** A share from 0 to 1 as a percentage. A share above zero never reads as zero. */
export function formatShare(share: number, decimals = 1): string {
  const smallest = 10 ** -decimals;
  const percent = share * 100;
  return percent > 0 && percent < smallest / 2
    ? `<${smallest.toFixed(decimals)}%`
    : `${percent.toFixed(decimals)}%`;
}

export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** "1 sample", "2,048 samples". */
export function countOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function truncate(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1)}…`;
}

/** Joins the first few items, and counts the rest. */
export function listSome(items: readonly string[], most = 5): string {
  const rest = items.length > most ? ` and ${items.length - most} more` : "";
  return items.slice(0, most).join(", ") + rest;
}

export function splitLines(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}

/** The last part of a path from any system. */
export function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}

export function formatSize(bytes: number): string {
  return bytes >= 2 ** 30 ? `${(bytes / 2 ** 30).toFixed(1)} GiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

/** Breaks text into lines at its spaces. A word longer than `width` is left whole. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ").filter(Boolean)) {
    const last = lines.length - 1;
    if (last >= 0 && lines[last].length + 1 + word.length <= width) lines[last] += ` ${word}`;
    else lines.push(word);
  }
  return lines;
}

/** A share that someone stated, with all its digits and no more: "2.5%". */
export function formatPercent(share: number): string {
  return `${Number((share * 100).toPrecision(12))}%`;
}
