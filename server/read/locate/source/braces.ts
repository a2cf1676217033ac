// Walks the braces of a source file, and asks the language what each one opens.

import type { SourceFunction } from "../../../api/source";

export interface Token {
  text: string;
  line: number;
  /** How many parentheses and square brackets are open around it. */
  depth: number;
}

export type Opening =
  | { kind: "function"; name: string; line: number; firstLine?: number }
  /** A namespace, class or the like: it may hold functions. The name is that of a type. */
  | { kind: "container"; name?: string }
  /** Part of a declaration that goes on after it, such as `interface{}` or `member{1}`. */
  | { kind: "aside" }
  | { kind: "block" };

export interface Language {
  /** Comments, strings and preprocessor lines: text in which braces mean nothing. */
  opaque: RegExp;
  /** `header` holds the tokens since the last declaration ended. */
  classify(header: Token[]): Opening;
  /** Whether a declaration starts at `token`, although no `;` or `}` came before it. */
  startsDeclaration?(token: Token, header: Token[]): boolean;
  /** Whether the declaration goes on past the `;` that follows `header`. */
  outlastsSemicolon?(header: Token[]): boolean;
  /** What the declaration is, if it can be a function with no braces. */
  endedBySemicolon?(header: Token[]): Opening | undefined;
}

/** An open brace. Scopes are never changed, so that `#else` can go back to the state at its `#if`. */
interface Scope {
  opening: Opening;
  header: Token[];
  parent?: Scope;
}

interface State {
  scope?: Scope;
  header: Token[];
}

const TOKEN = /[\p{L}_$][\p{L}\p{N}_$]*|\d(?:'?[\w.])*|::|->|[<>]=|\S/u;
const CONDITIONAL = /^[ \t]*#\s*(if|el|endif)(\s+0\b)?/;
/** No declaration is this long; the limit keeps a file with no braces from costing quadratic time. */
const MAX_HEADER_TOKENS = 4096;

export function bracedFunctions(text: string, language: Language): SourceFunction[] {
  const walker = new BraceWalker(language);
  const pattern = new RegExp(`(\\n)|(${language.opaque.source})|${TOKEN.source}`, "gmu");
  let line = 1;
  for (const [match, newline, opaque] of text.matchAll(pattern)) {
    if (opaque) walker.followConditional(opaque);
    else if (!newline) walker.read(match, line);
    if (newline || opaque) line += match.split("\n").length - 1;
  }
  return walker.functions;
}

export function isIdentifier(token: Token | undefined): boolean {
  return token !== undefined && /^[\p{L}_$]/u.test(token.text);
}

/** The tokens outside all brackets, angle brackets included. The outermost parentheses themselves stay. */
export function outermost(header: Token[]): Token[] {
  let angles = 0;
  return header.filter((token) => {
    if (token.depth > 0) return false;
    if (token.text === "<") angles++;
    const isOutside = angles === 0;
    if (token.text === ">" && angles > 0) angles--;
    return isOutside;
  });
}

class BraceWalker {
  readonly functions: SourceFunction[] = [];
  private scope?: Scope;
  private header: Token[] = [];
  private readonly conditionals: { before: State; after?: State; isDead: boolean }[] = [];

  constructor(private readonly language: Language) {}

  read(text: string, line: number): void {
    if (text === "{") this.open();
    else if (text === "}") this.close(line);
    else if (this.isAmongDeclarations) this.extendHeader(text, line);
  }

  /** Each branch of an `#if` starts from the same state. What follows goes on from the first that is not `#if 0`. */
  followConditional(directive: string): void {
    const [, kind, isZero] = CONDITIONAL.exec(directive) ?? [];
    if (!kind) return;
    const now = { scope: this.scope, header: [...this.header] };
    if (kind === "if") return void this.conditionals.push({ before: now, isDead: Boolean(isZero) });
    const open = kind === "endif" ? this.conditionals.pop() : this.conditionals.at(-1);
    if (!open) return;
    if (!open.isDead) open.after ??= now;
    open.isDead = false;
    const next = (kind === "endif" && open.after) || open.before;
    [this.scope, this.header] = [next.scope, [...next.header]];
  }

  private get isAmongDeclarations(): boolean {
    return !this.scope || this.scope.opening.kind === "container";
  }

  private get depth(): number {
    const last = this.header.at(-1);
    return last ? last.depth + Number(last.text === "(" || last.text === "[") : 0;
  }

  private extendHeader(text: string, line: number): void {
    const token = { text, line, depth: Math.max(0, this.depth - Number(text === ")" || text === "]")) };
    if (this.header.length === MAX_HEADER_TOKENS || this.language.startsDeclaration?.(token, this.header)) {
      [this.header, token.depth] = [[], 0];
    }
    if (text !== ";" || token.depth > 0 || this.language.outlastsSemicolon?.(this.header))
      return void this.header.push(token);
    this.note(this.language.endedBySemicolon?.(this.header), this.header, line);
    this.header = [];
  }

  private open(): void {
    let opening: Opening = { kind: "block" };
    if (this.isAmongDeclarations)
      opening = this.depth > 0 ? { kind: "aside" } : this.language.classify(this.header);
    this.scope = { opening, header: this.header, parent: this.scope };
    this.header = [];
  }

  private close(line: number): void {
    if (!this.scope) return;
    const { opening, header, parent } = this.scope;
    this.scope = parent;
    this.header = opening.kind === "aside" ? header : [];
    if (opening.kind === "aside" && this.isAmongDeclarations) this.extendHeader("{}", line);
    this.note(opening, header, line);
  }

  /** Call it when a declaration has ended, in the scope around it. */
  private note(opening: Opening | undefined, header: Token[], lastLine: number): void {
    if (opening?.kind !== "function") return;
    const owner = this.scope?.opening.kind === "container" ? this.scope.opening.name : undefined;
    this.functions.push({
      name: owner ? `${owner}::${opening.name}` : opening.name,
      firstLine: opening.firstLine ?? header[0].line,
      nameLine: opening.line,
      lastLine,
    });
  }
}
