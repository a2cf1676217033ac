// Types, read from their entries a property at a time. What is damaged reads as not described.

import { getOrCreate } from "../../../base/collections";
import { DamageError } from "../../../base/errors";
import { truncate } from "../../../base/text";
import type { DataType, Declaration, Member, TypeKind, Variable } from "../../../model/dataType";
import { Attribute, Tag } from "./constants";
import { isBlock, isReferenceInUnit } from "./forms";
import { readLineHeader } from "./lineHeader";
import { extentOf, memberNodesOf } from "./members";
import { childrenOf, followed, having, MAX_HOPS, nameOf, type Node, nodeAt } from "./nodes";
import { declarationsIn } from "./records";
import type { EntryPlace, Unit } from "./unit";

const ALIASES: number[] = [Tag.typedef, Tag.constType, Tag.volatileType, Tag.restrictType, Tag.atomicType];
const KINDS: Partial<Record<number, TypeKind>> = {
  [Tag.baseType]: "scalar",
  [Tag.enumerationType]: "scalar",
  [Tag.pointerType]: "pointer",
  [Tag.referenceType]: "pointer",
  [Tag.rvalueReferenceType]: "pointer",
  [Tag.structureType]: "record",
  [Tag.classType]: "record",
  [Tag.unionType]: "union",
  [Tag.arrayType]: "array",
  [Tag.subroutineType]: "function",
};
/** The typedefs inside C++'s containers say less than what they stand for. */
const VAGUE_TYPEDEF = /^(__|_[A-Z][a-z_]*$|(const_)?(pointer|reference|iterator)$|(\w+_)?type$)/;

const DEFAULT_ARGUMENT = /, std::(__1::)?(char_traits|allocator|default_delete)<[^<>]*> ?/g;
const MAX_NAME_LENGTH = 400;

const VOID: DataType = {
  kind: "opaque",
  name: "void",
  tag: "void",
  size: NaN,
  get target() {
    return VOID;
  },
  members: [],
  argument: undefined,
  isReference: false,
  isEnum: false,
  declared: undefined,
  equals: (other) => other === VOID,
};

type ByOffset<T> = Map<Unit, Map<number, T>>;

export class Types {
  private readonly types: ByOffset<DataType> = new Map();
  private readonly variables: ByOffset<Variable | undefined> = new Map();
  private readonly declaredNames: ByOffset<string> = new Map();
  private readonly files = new Map<Unit, string[]>();
  private nesting = 0;

  /** `guard` runs a parser, and notes its failure. */
  constructor(
    private readonly findDefinition: (name: string) => EntryPlace | undefined,
    private readonly guard: <T>(read: () => T) => T | undefined,
  ) {}

  /** Undefined if it has no name. A function's type is that of its result. */
  variableOf(place: EntryPlace): Variable | undefined {
    return cached(this.variables, place, () => {
      const node = nodeAt(place);
      const name = nameOf(having(node, Attribute.name));
      if (!name) return undefined;
      const declared = this.declarationOf(
        having(node, Attribute.declarationFile),
        having(node, Attribute.declarationLine),
      );
      return { name: shortened(name), type: this.typeOf(having(node, Attribute.type)), ...declared };
    });
  }

  /** The type that an entry refers to. */
  typeOf({ unit, entry }: Node): DataType {
    const reference = entry.get(Attribute.type);
    const place = reference && unit.follow(reference);
    return place ? this.typeAt(place) : VOID;
  }

  recordNamed(name: string): DataType | undefined {
    const place = this.findDefinition(name);
    return place && this.typeAt(place);
  }

  /** The entry that describes a record in full, where this one only names it. */
  definitionOf(node: Node): Node {
    if (!node.entry.has(Attribute.declaration)) return node;
    const names = getOrCreate(this.declaredNames, node.unit, (unit) => new Map(declarationsIn(unit)));
    const name = names.get(node.offset);
    const place = name === undefined ? undefined : this.findDefinition(name);
    return place ? nodeAt(place) : node;
  }

  declarationOf({ unit, entry }: Node, withLine: Node): Declaration | undefined {
    const index = entry.get(Attribute.declarationFile)?.number;
    const line = withLine.entry.get(Attribute.declarationLine)?.number;
    if (index === undefined || !line) return undefined;
    const files = getOrCreate(this.files, unit, () => readLineHeader(unit.skeleton ?? unit)?.files ?? []);
    const file = files.at(index);
    return file ? { file, line } : undefined;
  }

  /** Reads a property, which may need those of other types. Undefined if it is damaged, or needs itself. */
  read<T>(property: () => T): T | undefined {
    return this.guard(() => {
      if (this.nesting > MAX_HOPS) throw new DamageError("a type is defined by itself");
      this.nesting++;
      try {
        return property();
      } finally {
        this.nesting--;
      }
    });
  }

  private typeAt(place: EntryPlace): DataType {
    return cached(this.types, place, () => {
      let alias: string | undefined;
      let node: Node | undefined = nodeAt(place);
      for (let hops = 0; node && ALIASES.includes(node.tag); hops++) {
        if (hops > MAX_HOPS) throw new DamageError("a type is defined by itself");
        const name = node.tag === Tag.typedef ? nameOf(node) : undefined;
        if (name && !VAGUE_TYPEDEF.test(name)) alias ??= name;
        node = followed(node, Attribute.type);
      }
      return node ? new DwarfType(this, node, nameOf(node) ?? "", alias) : VOID;
    });
  }
}

class DwarfType implements DataType {
  readonly kind: TypeKind;
  readonly isReference: boolean;
  private readonly known: { -readonly [K in keyof DataType]?: DataType[K] } & { definition?: Node } = {};

  /** An array of several dimensions has one entry. This type is what is left of it from `dimension` on. */
  constructor(
    private readonly types: Types,
    private readonly node: Node,
    readonly tag: string,
    private readonly alias?: string,
    private readonly dimension = 0,
  ) {
    this.kind = KINDS[node.tag] ?? "opaque";
    this.isReference = this.kind === "pointer" && (node.tag !== Tag.pointerType || tag.startsWith("&"));
  }

  get name(): string {
    return (this.known.name ??= shortened(
      this.alias ?? (this.tag || (this.types.read(() => this.spell()) ?? "?")),
    ));
  }

  get size(): number {
    return (this.known.size ??= this.types.read(() => this.readSize()) ?? NaN);
  }

  get target(): DataType {
    return (this.known.target ??= this.types.read(() => this.readTarget()) ?? VOID);
  }

  get members(): Member[] {
    return (this.known.members ??= (this.hasMembers && this.types.read(() => this.readMembers())) || []);
  }

  get argument(): DataType | undefined {
    return (this.known.argument ??= this.types.read(() => {
      const parameter = childrenOf(this.definition, [Tag.templateTypeParameter]).at(0);
      return parameter && this.types.typeOf(parameter);
    }));
  }

  get isEnum(): boolean {
    return (this.known.isEnum ??=
      this.kind === "record" &&
      this.types.read(() => childrenOf(this.node, [Tag.variantPart]).length > 0) === true);
  }

  get declared(): Declaration | undefined {
    return this.types.read(() => this.types.declarationOf(this.definition, this.definition));
  }

  equals(other: DataType): boolean {
    if (other === this) return true;
    if (!(other instanceof DwarfType) || other.kind !== this.kind) return false;
    const [mine, theirs] = [this.node, other.node];
    if (mine.unit === theirs.unit && mine.offset === theirs.offset) return this.dimension === other.dimension;
    if (this.kind === "pointer" || this.kind === "array")
      return this.size === other.size && this.types.read(() => this.target.equals(other.target)) === true;
    if (this.tag ? this.tag !== other.tag : !this.alias || this.alias !== other.alias) return false;
    // Names leave out their namespaces, so what else is at hand has to agree too.
    return [Attribute.byteSize, Attribute.declarationLine].every((attribute) => {
      const [first, second] = [mine.entry.get(attribute), theirs.entry.get(attribute)];
      return !first || !second || first.number === second.number;
    });
  }

  private get hasMembers(): boolean {
    return this.kind === "record" || this.kind === "union";
  }

  private get definition(): Node {
    return (this.known.definition ??= this.hasMembers ? this.types.definitionOf(this.node) : this.node);
  }

  private spell(): string {
    if (this.kind === "function") return `${this.target.name} ()`;
    if (this.kind === "array") {
      const count = this.counts().at(this.dimension) ?? Infinity;
      return this.target.name.replace(/(\[\d*\])*$/, `[${count < Infinity ? count : ""}]$&`);
    }
    if (this.kind !== "pointer")
      return this.kind === "scalar" ? "enum" : this.kind === "union" ? "union" : "struct";
    const { kind, name, target } = this.target;
    if (kind === "function" && name.endsWith(")")) return `${target.name} (*)()`;
    return name + (name.endsWith("*") ? "" : " ") + (this.isReference ? "&" : "*");
  }

  private readSize(): number {
    const size = this.dimension === 0 ? this.definition.entry.get(Attribute.byteSize)?.number : undefined;
    if (size !== undefined) return size;
    if (this.kind === "pointer") return this.node.unit.addressSize;
    if (this.kind === "array") return (this.counts().at(this.dimension) ?? Infinity) * this.target.size;
    return this.kind === "scalar" ? this.target.size : NaN;
  }

  private readTarget(): DataType {
    const hasMore = this.kind === "array" && this.dimension + 1 < this.counts().length;
    return hasMore
      ? new DwarfType(this.types, this.node, "", undefined, this.dimension + 1)
      : this.types.typeOf(this.node);
  }

  private readMembers(): Member[] {
    return memberNodesOf(this.definition).map((node) => {
      const type = this.types.typeOf(node);
      const declared = this.types.declarationOf(node, node);
      const name = node.tag === Tag.inheritance ? "" : (nameOf(node) ?? "");
      return { name, ...extentOf(node, type), type, declared };
    });
  }

  private counts(): number[] {
    return childrenOf(this.node, [Tag.subrangeType]).map(({ entry }) => {
      const [count, last] = [entry.get(Attribute.count), entry.get(Attribute.upperBound)];
      const bound = count ?? last;
      if (!bound || isBlock(bound.form) || isReferenceInUnit(bound.form)) return Infinity;
      return count ? count.number : bound.number + 1;
    });
  }
}

/** Without Go's import paths, and the arguments of C++ templates that sources leave to their defaults. */
function shortened(name: string): string {
  if (name.length > MAX_NAME_LENGTH) return truncate(name, MAX_NAME_LENGTH);
  if (name.includes("/")) return name.replace(/[\w.-]+\//g, "");
  return name.includes("<")
    ? name.replace(DEFAULT_ARGUMENT, "").replace(/(__cxx11::)?basic_string<char>/g, "string")
    : name;
}

function cached<T>(cache: ByOffset<T>, { unit, offset }: EntryPlace, create: () => T): T {
  return getOrCreate(
    getOrCreate(cache, unit, () => new Map<number, T>()),
    offset,
    create,
  );
}
