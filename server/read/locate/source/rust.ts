// What a brace opens in Rust.

import { isIdentifier, type Language, outermost } from "./braces";

export const rust: Language = {
  opaque: new RegExp(
    [
      String.raw`//.*`,
      // Block comments nest; one level covers a commented-out function with comments in it.
      String.raw`/\*(?:/\*(?:(?!\*/)[^])*\*/|(?!\*/|/\*)[^])*\*/`,
      String.raw`[bc]?r(?<hashes>#*)"[^]*?"\k<hashes>`,
      String.raw`"(?:\\[^]|[^"\\])*"`,
      // A lifetime has no closing quote.
      String.raw`'(?:\\.[^'\n]*|[^'\\\n])'`,
    ].join("|"),
  ),

  classify(header) {
    const at = header.findIndex(
      ({ text, depth }, index) => text === "fn" && depth === 0 && isIdentifier(header.at(index + 1)),
    );
    if (at >= 0) return { kind: "function", name: header[at + 1].text, line: header[at + 1].line };
    const tokens = outermost(header);
    if (!tokens.some(({ text }) => text === "impl")) return { kind: "container" };
    const clauses = tokens.findIndex(({ text }) => text === "where");
    return {
      kind: "container",
      name: (clauses < 0 ? tokens : tokens.slice(0, clauses)).findLast(isIdentifier)?.text,
    };
  },
};
