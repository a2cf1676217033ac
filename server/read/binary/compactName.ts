// Function names that fit in a table. A template of the standard library can fill several lines.

import { truncate } from "../../base/text";

const MAX_LENGTH = 56;
/** The bracket in `operator<<` or `->` opens and closes nothing. */
const TOKEN = /operator\s*(?:<=>|<<=?|>>=?|[<>]=?|->\*?|\(\))|->|[<>()]/g;
/** What comes before the package in `example.com/shop/cart.Total`. */
const GO_IMPORT_PATH = /^[\w.~-][\w.~/-]*\/(?=[\w%-]+\.)/;
const CLOSERS: Record<string, string | undefined> = { "<": ">", "(": ")" };

interface Group {
  /** The positions of its brackets. */
  open: number;
  close: number;
  depth: number;
}

/** A long name loses what is in its brackets, the deepest first: `sort<Iterator<…>, long>(…)`. */
export function compactName(whole: string): string {
  const name = whole.replace(GO_IMPORT_PATH, "");
  if (name.length <= MAX_LENGTH) return name;
  const groups = groupsOf(name);
  const candidates = [3, 2, 1].map((depth) => groups.filter((group) => group.depth === depth));
  const outermost = candidates.pop() ?? [];
  const isParameters = ({ open }: Group): boolean => name[open] === "(";
  // Template arguments tell instances apart, so parameters go first.
  const argumentsOnly = groups.filter(
    (group) => group.depth === (isParameters(group) && group.depth === 1 ? 1 : 2),
  );
  const texts = [...candidates, argumentsOnly, outermost].map((chosen) => elide(name, chosen));
  return texts.find(({ length }) => length <= MAX_LENGTH) ?? truncate(elide(name, outermost), 3 * MAX_LENGTH);
}

/** In the order that they open. */
function groupsOf(name: string): Group[] {
  const groups: Group[] = [];
  const open: number[] = [];
  for (const { 0: token, index } of name.matchAll(TOKEN)) {
    if (CLOSERS[token]) open.push(index);
    else if (open.length > 0 && CLOSERS[name[open[open.length - 1]]] === token)
      groups.push({ depth: open.length, open: open.pop() as number, close: index });
  }
  return groups.filter((group) => !isPartOfScope(name, group)).sort((a, b) => a.open - b.open);
}

/** Rust's `<Type as Trait>::`, Go's `(*Type).` and `(anonymous namespace)::` say whose function it is. */
function isPartOfScope(name: string, { open, close, depth }: Group): boolean {
  return depth === 1 && (open === 0 || name[close + 1] === "." || name.startsWith("(anonymous ", open));
}

function elide(name: string, groups: Group[]): string {
  let [text, from] = ["", 0];
  for (const { open, close } of groups) {
    if (open < from || close === open + 1) continue;
    text += `${name.slice(from, open + 1)}…`;
    from = close;
  }
  return (text + name.slice(from)).replaceAll("> >", ">>");
}
