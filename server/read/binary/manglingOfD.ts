// The scopes and name in a symbol of D, by the grammar in that language's specification ("Name Mangling").
// Types and template arguments are only stepped over.

import { DamageError, unlessDamaged } from "../../base/errors";

const SPECIAL_NAME = /^__([cd])tor$/;
/** Code with no name of its own, which goes by that of the function around it. */
const UNNAMED = /^__(lambda|foreachbody|dgliteral|funcliteral)/;
/** Real symbols are far shorter, and each character can cost a level of recursion. */
const MAX_LENGTH = 2048;
/** An optional `this`, a calling convention and attributes. */
const FUNCTION_START = /(?:M(?:[xyO]|Ng)*)?[FUWR](?:N[a-fi-m])*/y;

export function pathInD(symbol: string): string[] | undefined {
  const path = unlessDamaged<string[] | undefined>(
    () => new Reader(symbol.slice(0, MAX_LENGTH), "_D".length).qualifiedName(),
    () => undefined,
  );
  return path
    ?.filter((name) => !UNNAMED.test(name))
    .map((name) => name.replace(SPECIAL_NAME, (_, kind) => (kind === "d" ? "~this" : "this")));
}

class Reader {
  constructor(
    private readonly text: string,
    private at: number,
  ) {}

  qualifiedName(): string[] {
    const path: string[] = [];
    for (let template: string | undefined; this.isAtName();) {
      const isTemplate = this.take(/\d*__[TU]/y) !== undefined;
      const name = this.identifier();
      // A function template holds a function of its own name.
      if (name !== template) path.push(name);
      template = isTemplate ? name : undefined;
      if (isTemplate) while (!this.take(/Z/y)) this.templateArgument();
      if (this.take(FUNCTION_START)) this.parameters();
    }
    return path;
  }

  /** A back reference leads to a name or to a type, and only a name starts with a digit. */
  private isAtName(): boolean {
    const ahead = new Reader(this.text, this.at);
    return (ahead.backReference() ?? ahead).take(/\d|__[TU]/y) !== undefined;
  }

  private identifier(): string {
    const source = this.backReference() ?? this;
    const length = Number(source.expect(/\d+/y));
    return this.text.slice(source.at, (source.at += length));
  }

  /** The distance is in base 26, with a small letter as its last digit. */
  private backReference(): Reader | undefined {
    const start = this.at;
    const digits = this.take(/Q[A-Z]*[a-z]/y)?.slice(1);
    if (!digits) return undefined;
    const distance = [...digits].reduce((sum, digit) => sum * 26 + parseInt(digit, 36) - 10, 0);
    return new Reader(this.text, start - distance);
  }

  private templateArgument(): void {
    const kind = this.expect(/H?[TVSX]/y).at(-1);
    if (kind === "X") this.identifier();
    else if (kind !== "S") this.type();
    else {
      const hasType = this.take(/_D/y);
      this.qualifiedName();
      if (hasType) this.type();
    }
    if (kind === "V") this.value();
  }

  private value(): void {
    const [, kind, count] = /(.)(\d*)/.exec(this.expect(/n|[iNAS]\d+|[awd]\d+_|e\w+?PN?\d+/y)) ?? [];
    if ("awd".includes(kind)) this.at += 2 * Number(count);
    if ("AS".includes(kind)) for (let left = Number(count); left > 0; left--) this.value();
  }

  private parameters(): void {
    while (!this.take(/[XYZ]/y)) {
      this.take(/(?:[IJKLM]|Nk)*/y);
      this.type();
    }
  }

  private type(): void {
    this.take(/(?:[xyOAPD]|N[gh]|G\d+)*/y); // Qualifiers, arrays, pointers and delegates.
    if (this.backReference()) return;
    if (this.take(/[CSET]/y)) this.qualifiedName();
    else if (this.take(/H/y)) for (let side = 0; side < 2; side++) this.type();
    else if (!this.take(FUNCTION_START)) this.expect(/Nn|z?[a-w]/y);
    else {
      this.parameters();
      this.type();
    }
  }

  private take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text)?.[0];
    this.at += match?.length ?? 0;
    return match;
  }

  private expect(pattern: RegExp): string {
    const match = this.take(pattern);
    if (match === undefined) throw new DamageError("it is no symbol of D");
    return match;
  }
}
