// What a brace opens in D, which declares its functions much as C++ does.

import type { Language } from "./braces";
import { cFamily } from "./cFamily";

const CONTAINER_KEYWORDS = ["class", "struct", "union", "interface", "template"];
/** These take parentheses and a block, but are no functions. */
const ATTRIBUTE = /^(version|debug|extern|align|deprecated|pragma|package|foreach)$/;

export const d: Language = {
  opaque:
    /\/\/.*|\/\*[^]*?(?:\*\/|$(?![^]))|\/\+[^]*?(?:\+\/|$(?![^]))|`[^`]*`|r"[^"]*"|"(?:\\[^]|[^"\\])*"|'(?:\\.|[^'\\\n])*'/,

  classify(header) {
    const keyword = header.findIndex(({ text, depth }) => depth === 0 && CONTAINER_KEYWORDS.includes(text));
    if (keyword >= 0) return { kind: "container", name: header.at(keyword + 1)?.text };
    const opening = cFamily.classify(header);
    return opening.kind === "function" && ATTRIBUTE.test(opening.name) ? { kind: "container" } : opening;
  },
};
