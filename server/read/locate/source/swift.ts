// What a brace opens in Swift.

import { isIdentifier, type Language } from "./braces";

const TYPE_KEYWORDS = ["class", "struct", "enum", "actor", "extension", "protocol"];
const NAMED_KEYWORDS = ["func", "var"];
const UNNAMED_KEYWORDS = ["init", "deinit", "subscript"];
const KEYWORDS = [...TYPE_KEYWORDS, ...NAMED_KEYWORDS, ...UNNAMED_KEYWORDS, "let"];

export const swift: Language = {
  opaque: /\/\/.*|\/\*[^]*?(?:\*\/|$(?![^]))|"""[^]*?"""|"(?:\\.|[^"\\\n])*"/,

  // Declarations end with no mark.
  startsDeclaration: ({ text, depth }) => depth === 0 && KEYWORDS.includes(text),

  classify([keyword, name]) {
    if (!isIdentifier(keyword)) return { kind: "block" };
    if (TYPE_KEYWORDS.includes(keyword.text)) return { kind: "container" };
    const named = UNNAMED_KEYWORDS.includes(keyword.text)
      ? keyword
      : NAMED_KEYWORDS.includes(keyword.text) && name;
    return named ? { kind: "function", name: named.text, line: named.line } : { kind: "block" };
  },
};
