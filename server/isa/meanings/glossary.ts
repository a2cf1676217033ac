// The notation that the meanings of instructions are written in.

import { lazy } from "../../base/collections";

/** For each `<name>`: the spellings that it stands for in a mnemonic, and what each reads as in a sentence. */
export type Terms = Record<string, Record<string, string>>;

/**
 * `table` has a line for each meaning: mnemonics, ` = `, and a sentence. In a mnemonic, `{a,b}` is either choice and
 * `<name>` is a term, which the sentence can repeat. The first line that fits wins.
 */
export function glossary(table: string, terms: Terms): (mnemonic: string) => string | undefined {
  const entries = lazy(() =>
    table
      .split("\n")
      .filter(Boolean)
      .flatMap((line) => {
        const [mnemonics, sentence] = line.split(/ = (.*)/);
        return mnemonics.split(" ").map((mnemonic) => ({ pattern: patternOf(mnemonic, terms), sentence }));
      }),
  );
  return (mnemonic) => {
    const entry = entries().find(({ pattern }) => pattern.test(mnemonic));
    const found = entry?.pattern.exec(mnemonic)?.groups ?? {};
    return entry?.sentence.replace(/<(\w+)>/g, (_, name: string) => terms[name][found[name] ?? ""]);
  };
}

function patternOf(mnemonic: string, terms: Terms): RegExp {
  const source = mnemonic
    .replaceAll(".", "\\.")
    .replace(/\{(.*?)\}/g, (_, choices: string) => `(?:${choices.replaceAll(",", "|")})`)
    .replace(/<(\w+)>/g, (_, name: string) => `(?<${name}>${Object.keys(terms[name]).join("|")})`);
  return new RegExp(`^${source}$`);
}
