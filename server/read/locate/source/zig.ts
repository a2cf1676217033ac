// What a brace opens in Zig.

import { isIdentifier, type Language } from "./braces";

const TYPE_KEYWORDS = ["struct", "enum", "union", "error", "opaque"];

export const zig: Language = {
  opaque: /\/\/.*|\\\\.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/,

  // The fields of a type end in commas.
  startsDeclaration: (_, header) => header.at(-1)?.text === "," && header.at(-1)?.depth === 0,

  classify(header) {
    const at = header.findIndex(
      ({ text, depth }, index) => text === "fn" && depth === 0 && isIdentifier(header.at(index + 1)),
    );
    const last = header.at(-1)?.text ?? "";
    if (at < 0) return { kind: "container" };
    if (TYPE_KEYWORDS.includes(last)) return { kind: "aside" };
    // A function that returns a type holds that type's methods.
    if (last === "type") return { kind: "container" };
    return { kind: "function", name: header[at + 1].text, line: header[at + 1].line };
  },
};
