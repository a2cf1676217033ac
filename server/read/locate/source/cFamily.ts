// What a brace opens in C and C++.

import { isIdentifier, type Language, type Opening, outermost, type Token } from "./braces";

const TYPE_KEYWORDS = ["class", "struct", "union"];
const CONTAINER_KEYWORDS = [...TYPE_KEYWORDS, "namespace"];
const ACCESS_KEYWORDS = ["public", "protected", "private", "slots", "signals"];
/** Words that can stand before a parenthesis without naming a function. */
const NOT_A_NAME_PARTS = [
  /__attribute__|__declspec|alignas|_Alignas|decltype|noexcept|throw|requires|explicit/,
  /sizeof|catch|if|for|while|switch|_*(typeof|asm)_*|_Pragma/,
  /void|char|short|int|long|float|double/,
];
const NOT_A_NAME = new RegExp(`^(${NOT_A_NAME_PARTS.map(({ source }) => source).join("|")})$`);
const MACRO_NAME = /^[A-Z_][A-Z\d_]*$/;

export const cFamily: Language = {
  opaque: new RegExp(
    [
      String.raw`//(?:\\\n|.)*`,
      String.raw`/\*[^]*?(?:\*/|$(?![^]))`,
      String.raw`^[ \t]*#(?:/\*[^]*?\*/|\\\n|.)*`,
      String.raw`(?:u8|[uUL])?R"(?<delimiter>[^\s()]{0,16})\([^]*?\)\k<delimiter>"`,
      String.raw`"(?:\\[^]|[^"\\\n])*"`,
      String.raw`'(?:\\.|[^'\\\n])*'`,
    ].join("|"),
  ),

  startsDeclaration: (_, header) =>
    header.at(-1)?.text === ":" && ACCESS_KEYWORDS.includes(header.at(-2)?.text ?? ""),

  // An old-style definition declares its parameters between `)` and `{`.
  outlastsSemicolon(header) {
    const close = header.findIndex(({ text }) => text === ")");
    const parameters = header.slice(0, Math.max(close, 0)).filter(({ depth }) => depth > 0);
    const isBareList = parameters.every((token, index) =>
      index % 2 === 0 ? isIdentifier(token) : token.text === ",",
    );
    const declared = header.slice(close + 2).filter(isIdentifier);
    return isBareList && declared.some((token) => parameters.some(({ text }) => text === token.text));
  },

  classify(header) {
    const tokens = outermost(joinOperators(header));
    const texts = tokens.map(({ text }) => text);
    if (texts.includes("=")) return variableOpening(tokens, texts.indexOf("="));

    // A constructor's initialisers and a trailing return type come after the name.
    const firstParenthesis = texts.indexOf(")");
    const end = texts.findIndex(
      (text, index) => index > firstParenthesis && firstParenthesis >= 0 && /^(:|->|requires)$/.test(text),
    );
    const at = nameIndex(end < 0 ? tokens : tokens.slice(0, end));
    const keyword = texts.findLastIndex((text) => CONTAINER_KEYWORDS.includes(text));
    const isMacroInType = at >= 0 && keyword >= 0 && MACRO_NAME.test(texts[at]) && texts.at(-1) !== ")";
    if (at < 0 && keyword < 0) return functionPointerReturner(header) ?? { kind: "container" };
    if (at < 0 || (keyword > at && (end < 0 || keyword < end)) || isMacroInType)
      return containerOpening(tokens.slice(keyword));

    const last = header.at(-1);
    if (texts[end] === ":" && (last?.text === ">" || isIdentifier(last))) return { kind: "aside" };
    return { kind: "function", name: qualifiedName(tokens, at), line: tokens[at].line };
  },
};

/** Makes one token of `operator<<` and its kin, whose marks would read as brackets. */
function joinOperators(header: Token[]): Token[] {
  const at = header.findIndex(({ text }) => text === "operator");
  const end = header.findIndex(({ text }, index) => index > at + 1 && text === "(");
  if (at < 0 || end < 0) return header;
  const words = header
    .slice(at, end)
    .map((token, index) => (index > 0 && isIdentifier(token) ? ` ${token.text}` : token.text));
  return [...header.slice(0, at), { ...header[at], text: words.join("") }, ...header.slice(end)];
}

/** The last word before a parenthesis, since macros may come first. One in capitals is a last resort. */
function nameIndex(tokens: Token[]): number {
  const candidates = tokens.flatMap((token, index) =>
    isIdentifier(token) && tokens.at(index + 1)?.text === "(" && !NOT_A_NAME.test(token.text) ? [index] : [],
  );
  return candidates.findLast((index) => !MACRO_NAME.test(tokens[index].text)) ?? candidates.at(-1) ?? -1;
}

function qualifiedName(tokens: Token[], at: number): string {
  let start = tokens[at - 1]?.text === "~" ? at - 1 : at;
  while (tokens[start - 1]?.text === "::" && isIdentifier(tokens[start - 2])) start -= 2;
  return tokens
    .slice(start, at + 1)
    .map(({ text }) => text)
    .join("");
}

/** A variable's initialiser is no function, unless it is a lambda. */
function variableOpening(tokens: Token[], equals: number): Opening {
  const isLambda = equals > 0 && tokens.at(equals + 1)?.text === "[";
  return isLambda
    ? { kind: "function", name: tokens[equals - 1].text, line: tokens[equals].line }
    : { kind: "block" };
}

/** `void (*name(int))(int)` keeps its name inside parentheses. */
function functionPointerReturner(header: Token[]): Opening | undefined {
  const name = header.at(-1)?.text === ")" ? header[nameIndex(header)] : undefined;
  return name && { kind: "function", name: name.text, line: name.line };
}

function containerOpening([keyword, ...rest]: Token[]): Opening {
  const bases = rest.findIndex(({ text }) => text === ":");
  const name = (bases < 0 ? rest : rest.slice(0, bases)).findLast(
    (token) => isIdentifier(token) && token.text !== "final",
  );
  return { kind: "container", name: TYPE_KEYWORDS.includes(keyword.text) ? name?.text : undefined };
}
