// A program's own types and variables, as its debug info describes them.

import type { AddressRange } from "../base/address";

export interface Declaration {
  /** The path as the compiler saw it. */
  file: string;
  line: number;
}

/** A Rust enum is a union of its variants. "opaque" is `void`, or what is not described. */
export type TypeKind = "scalar" | "pointer" | "record" | "union" | "array" | "function" | "opaque";

/** Each property is read when it is first asked for. */
export interface DataType {
  readonly kind: TypeKind;
  /** As the source spells it, without qualifiers. */
  readonly name: string;
  /** Its name behind any typedefs. Empty if it has none. */
  readonly tag: string;
  /** NaN where it is not known, and Infinity for an array with no bound. */
  readonly size: number;
  /** What it points to, holds many of, or returns. */
  readonly target: DataType;
  /** In the order of their declarations. */
  readonly members: Member[];
  /** The first type that a generic type was given. */
  readonly argument: DataType | undefined;
  /** A reference of C++ or Rust, which leads to one object and not to an array. */
  readonly isReference: boolean;
  readonly isEnum: boolean;
  readonly declared: Declaration | undefined;
  /** It looks through typedefs, and takes the copies that units have of one type as equal. */
  equals(other: DataType): boolean;
}

export interface Member {
  /** Empty for a base class, or a member with no name. */
  name: string;
  /** NaN for a virtual base class, whose place is known only at run time. */
  offset: number;
  /** For a bit-field, the bytes that hold any of its bits. */
  size: number;
  type: DataType;
  /** Set for a bit-field. `first` counts from the start of its record. */
  bits?: { first: number; count: number };
  declared: Declaration | undefined;
}

export interface Variable {
  name: string;
  type: DataType;
  /** The file that declares it, as the compiler saw it. */
  file?: string;
  line?: number;
}

/**
 * A variable's value is a register plus `offset`, or lies in memory at that address. Registers have DWARF's numbers.
 * "cfa" is the caller's stack pointer, and "frame" is the function's own choice of a base.
 */
export interface Location {
  kind: "value" | "memory";
  base: number | "cfa" | "frame";
  offset: number;
  /** Set where only these bytes of the variable are there. */
  piece?: { start: number; size: number };
}

/** Where a local variable is while some instructions run. */
export interface Binding extends AddressRange {
  variable: Variable;
  location: Location;
  /** How many inlined calls deep it is declared. */
  depth: number;
  /** gcc follows a value after its variable's scope has ended. */
  isInScope: boolean;
}

/** What debug info says about the data of one function. */
export interface FunctionData {
  /** Where the function is entered, which is elsewhere for a part that was split off. */
  entry: number;
  /** The register that "frame" stands for. */
  frameBase: Location["base"] | undefined;
  bindings: Binding[];
  /** The function that a call reaches, with its result's type. `next` is the address after the call. */
  calleeOf(next: number, target: number | undefined): Variable | undefined;
  /** The global that starts at an address, or has this symbol. */
  global(symbol: string, address?: number): Variable | undefined;
  recordNamed(name: string): DataType | undefined;
}

/** The same, with what the symbol table and the relocations add. */
export interface ProgramData extends FunctionData {
  /** The compiler made it from the function that debug info describes, and may have dropped its result. */
  hasOtherSignature?: boolean;
  /** Whether a system header or a standard library declares it. */
  isInLibrary(variable: Variable): boolean;
  /** Whether the code at an address comes from a line before its declaration. `depth` is as in `Binding`. */
  comesBefore(address: number, variable: Variable, depth: number): boolean;
  symbolAt(address: number): { name: string; address: number } | undefined;
  isReadOnly(address: number): boolean;
  /** The global whose address the loader puts in a slot of the offset table. */
  globalInSlot(slot: number): Variable | undefined;
}
