// What a brace opens in Java and C#.

import { isIdentifier, type Language, type Opening, outermost, type Token } from "./braces";

const TYPE_KEYWORDS = ["class", "struct", "interface", "enum", "record"];
/** C# allows statements at the top of a file. */
const STATEMENTS = /^(if|else|for|foreach|while|do|switch|try|catch|finally|using|lock|fixed|new|return)$/;
const MODIFIERS = /^(public|private|protected|internal|static|async|unsafe|override|virtual)$/;

export const javaAndCSharp: Language = {
  opaque: new RegExp(
    [
      String.raw`//.*`,
      String.raw`/\*[^]*?(?:\*/|$(?![^]))`,
      String.raw`^[ \t]*#.*`,
      String.raw`(?<quotes>"{3,})[^]*?\k<quotes>`,
      String.raw`@\$?"(?:""|[^"])*"`,
      String.raw`"(?:\\.|[^"\\\n])*"`,
      String.raw`'(?:\\.|[^'\\\n])*'`,
    ].join("|"),
  ),

  classify(header) {
    const tokens = declarationOf(header);
    const texts = tokens.map(({ text }) => text);
    if (texts.includes("namespace")) return { kind: "container" };
    const keyword = texts.findIndex(
      (text, index) => TYPE_KEYWORDS.includes(text) && isIdentifier(tokens[index + 1]),
    );
    const isConstraint = texts.slice(0, Math.max(keyword, 0)).includes("(");
    if (keyword >= 0 && !isConstraint)
      return { kind: "container", name: texts.slice(keyword).find((text) => !TYPE_KEYWORDS.includes(text)) };
    // The braces of an initialiser or a switch expression are part of a declaration that a semicolon ends.
    if (texts.includes("=")) return { kind: "aside" };
    return memberOf(tokens);
  },

  /** A C# member can be one expression, after "=>". */
  endedBySemicolon(header) {
    const tokens = declarationOf(header);
    const equals = header.findIndex(({ text, depth }) => text === "=" && depth === 0);
    if (header[equals + 1]?.text !== ">") return undefined;
    return memberOf(tokens.slice(0, tokens.indexOf(header[equals])));
  },
};

/** Without generic arguments, attributes and annotations. */
function declarationOf(header: Token[]): Token[] {
  const tokens = outermost(header).filter(({ text }) => text !== "[" && text !== "]");
  const kept: Token[] = [];
  for (let at = 0; at < tokens.length; at++) {
    if (tokens[at].text !== "@" || tokens[at + 1]?.text === "interface") {
      kept.push(tokens[at]);
      continue;
    }
    for (at++; tokens[at + 1]?.text === ".";) at += 2;
    if (tokens[at + 1]?.text === "(") at += 2;
  }
  return kept;
}

/** A method's name stands before its parameters. With none, it is a property. A tuple type has parentheses too. */
function memberOf(tokens: Token[]): Opening {
  const method = tokens.find(
    (token, index) => isIdentifier(token) && !MODIFIERS.test(token.text) && tokens[index + 1]?.text === "(",
  );
  const name = method ?? (tokens.length > 1 ? tokens.at(-1) : undefined);
  if (!name || !isIdentifier(name) || STATEMENTS.test(name.text) || STATEMENTS.test(tokens[0].text))
    return { kind: "block" };
  return { kind: "function", name: name.text, line: name.line };
}
