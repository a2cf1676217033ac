// Writes the way from a root to its parts as the program's language would.

import type { Language } from "../../api/language";
import type { DataType, Member } from "../../model/dataType";
import { isSilent } from "./libraries";
import type { Part, Step } from "./parts";
import type { Atom, TypedRoot } from "./values";

/** An expression, and how it leads to the object that the steps start at. */
export interface Start {
  text: string;
  form: TypedRoot["form"];
}

/** Stands for an index or a pointer that has no name. */
export const ELLIPSIS = "…";
const MAX_LISTED = 4;
const TUPLE_MEMBER = /^__(\d+)$/;
const VIRTUAL_SLOT = /^__vtbl_ptr_type$/;
const VIRTUAL_TABLE = /^_vptr[.$].*/;

export class Spelling {
  /** `nameOf` gives the name of an index, if it has one. */
  constructor(
    private readonly language: Language,
    private readonly nameOf: (atom: Atom) => string | undefined,
  ) {}

  /** Several parts share what they can: `p->speed.{x, y}`. */
  ofParts(start: Start, parts: Part[]): string {
    const paths = parts.map(({ steps }) => this.tokensOf(start, steps));
    const [first] = paths;
    // `*p` would not read as the first of several elements.
    if (paths.length === 1 && first.length === 0 && parts[0].count > 1 && start.form === "pointer")
      return `${start.text}[0]`;
    if (paths.length === 1) return this.ofSteps(start, parts[0].steps);
    let shared = 0;
    while (paths.every((path) => shared + 1 < path.length && path[shared] === first[shared])) shared++;
    const joint = /^(\.|->)/.exec(first[shared] ?? "")?.[0] ?? "";
    const rests = paths.map((path) =>
      path
        .slice(shared)
        .join("")
        .replace(/^(\.|->)/, ""),
    );
    return `${start.text}${first.slice(0, shared).join("")}${joint}{${listed([...new Set(rests)])}}`;
  }

  ofSteps(start: Start, steps: Step[]): string {
    const tokens = this.tokensOf(start, steps);
    const isBare =
      tokens.length === 0 &&
      (start.form === "pointer" || (start.form === "reference" && this.language === "rust"));
    if (isBare) return `*${start.text}`;
    return (
      (tokens.length > 0 && start.text.startsWith("*") ? `(${start.text})` : start.text) + tokens.join("")
    );
  }

  /** A pointer that only a register holds. */
  ofCast(type: DataType, register: string): string {
    const pointer = this.pointerTo(type);
    if (this.language === "go") return `(${pointer})(${register})`;
    return this.language === "rust" ? `(${register} as ${pointer})` : `((${pointer})${register})`;
  }

  pointerTo({ name }: DataType): string {
    if (this.language === "go") return `*${name}`;
    return this.language === "rust" ? `*const ${name}` : `${name}${name.endsWith("*") ? "" : " "}*`;
  }

  typeOf(parts: Part[]): string {
    const names = parts.map(({ type, count, steps }) => {
      const last = steps.at(-1);
      const name =
        last?.kind === "member" ? memberType(last.member) : type.name.replace(VIRTUAL_SLOT, "void *");
      if (count === 1) return name;
      if (this.language === "go") return `[${count}]${name}`;
      return this.language === "rust" ? `[${name}; ${count}]` : `${name}[${count}]`;
    });
    return listed([...new Set(names)]);
  }

  private tokensOf({ form }: Start, steps: Step[]): string[] {
    const tokens = steps.filter((step) => !isSilent(step)).map((step) => this.tokenOf(step));
    if (form === "object" || form === "container" || tokens[0] !== "[0]") return tokens;
    const [, next, ...rest] = tokens;
    if (next === undefined) return [];
    if (form === "reference" || this.language !== "c") return [next, ...rest];
    return next.startsWith(".") ? [`->${next.slice(1)}`, ...rest] : tokens;
  }

  private tokenOf(step: Step): string {
    if (step.kind === "either") return `.{${step.names.join("|")}}`;
    if (step.kind === "member") return `.${memberName(step.member.name)}`;
    const { index } = step;
    return `[${typeof index === "number" ? index : ((index && this.nameOf(index)) ?? ELLIPSIS)}]`;
  }
}

/** Without what compilers add to it. */
export function memberName(name: string): string {
  return name.replace(TUPLE_MEMBER, "$1").replace(VIRTUAL_TABLE, "_vptr");
}

/** Compilers give tables of virtual functions a made-up type. */
export function memberType({ name, type }: Member): string {
  return VIRTUAL_TABLE.test(name) ? "void **" : type.name;
}

function listed(items: string[]): string {
  return (items.length > MAX_LISTED ? [items[0], ELLIPSIS, items[items.length - 1]] : items).join(", ");
}
