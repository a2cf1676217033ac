// What a brace opens in Go.

import { isIdentifier, type Language } from "./braces";

const DECLARATION_KEYWORDS = ["func", "type", "var", "const", "import"];

export const go: Language = {
  opaque: /\/\/.*|\/\*[^]*?(?:\*\/|$(?![^]))|`[^`]*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/,

  startsDeclaration: ({ text, depth, line }, header) =>
    (depth === 0 && DECLARATION_KEYWORDS.includes(text) && header.at(-1)?.line !== line) ||
    (header.length === 2 && header[0].text === "var" && header[1].text === "("),

  classify(header) {
    if (["struct", "interface"].includes(header.at(-1)?.text ?? "")) return { kind: "aside" };
    // A literal takes the name of the variable or field that it is given to.
    const literal = header.findLastIndex(
      ({ text }, index) => index > 1 && text === "func" && /^[=:]$/.test(header[index - 1].text),
    );
    if (literal >= 0)
      return {
        kind: "function",
        name: header[literal - 2].text,
        line: header[literal].line,
        firstLine: header[literal].line,
      };
    const name = header.slice(1).find((token) => token.depth === 0 && isIdentifier(token));
    if (!name || header[0].text !== "func") return { kind: "container" };
    const receiver = header
      .slice(0, header.indexOf(name))
      .findLast((token) => token.depth === 1 && isIdentifier(token));
    return {
      kind: "function",
      name: receiver ? `${receiver.text}.${name.text}` : name.text,
      line: name.line,
    };
  },
};
