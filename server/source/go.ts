// What a brace opens in Go.

import { isIdentifier, type Language } from "./braces";

const DECLARATION_KEYWORDS = ["func", "type", "var", "const", "import"];

export const go: Language = {
  opaque: /\/\/.*|\/\*[^]*?(?:\*\/|$(?![^]))|`[^`]*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/,

  startsDeclaration: ({ text, depth, line }, header) =>
    depth === 0 && DECLARATION_KEYWORDS.includes(text) && header.at(-1)?.line !== line,

  classify(header) {
    if (["struct", "interface"].includes(header.at(-1)?.text ?? "")) return { kind: "aside" };
    const name = header.slice(1).find((token) => token.depth === 0 && isIdentifier(token));
    const isLiteral = header.some(({ text }, index) => text === "func" && header[index - 1]?.text === "=");
    if (!name || (header[0].text !== "func" && !isLiteral)) return { kind: "block" };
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
