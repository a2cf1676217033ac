// Names the bytes of a cache line: the variable from the symbol table, and the field from DWARF's types.

import type { Accessor, Field, Level } from "../../api/memory";
import type { SourceLine } from "../../api/source";
import { advance, type ElfAddress } from "../../base/address";
import type { Declaration } from "../../model/dataType";
import type { ProfiledModule } from "../../profile/module";
import { ownFrames } from "../../profile/sourceCost";
import { Binary } from "../../read/binary/binary";
import { demangle } from "../../read/binary/demangle";
import type { Part, VariableLayout } from "../../read/binary/dwarf/layout";
import { isCodeSection, isLoadedSection } from "../../read/binary/elf";
import type { ElfSymbol } from "../../read/binary/symbolTable";
import type { Mapping } from "../../read/perf/addressSpaces";
import type { OpenProfile } from "../open/openProfile";

/** A line's place in a binary. */
interface Home {
  module: ProfiledModule;
  binary: Binary;
  address: ElfAddress;
}

/** Atomics, locks and cells of Rust and Go, whose debug info does not say where a member is declared. */
const LIBRARY_TYPE =
  /^(Atomic\w*|(Sync)?UnsafeCell|Cell|MaybeUninit|ManuallyDrop)(<|$)|^(sync|internal\/\S+)[./]/;
const TUPLE_MEMBER = /^__(\d+)$/;

/** `mappings` are those of the code around the line. A binary's data moves with its code, and `.bss` is in no file. */
export function homeOf(
  address: number,
  lineSize: number,
  mappings: Mapping[],
  modules: Map<number, ProfiledModule>,
): Home | undefined {
  for (const { start, end, shift, module: index } of mappings) {
    const module = modules.get(index);
    const binary = module?.recorded.kind === "file" ? module.binary : undefined;
    if (!module || !(binary instanceof Binary)) continue;
    const { sections } = binary.code;
    // A mapping starts at a page's edge, which may be in another segment. Its code tells the distance for sure.
    const code = sections.find(
      (section) =>
        isCodeSection(section) &&
        section.offset < end + shift &&
        start + shift < section.offset + section.size,
    );
    if (!code) continue;
    const own = (address + shift - code.offset + code.start) as ElfAddress;
    if (sections.some((part) => isLoadedSection(part) && part.start < own + lineSize && own < part.end))
      return { module, binary, address: own };
  }
  return undefined;
}

/** The fields that hold the given bytes of a line, in order. */
export function fieldsAt(open: OpenProfile, home: Home, bytes: number[], accessors: Accessor[]): Field[] {
  const { binary, module } = home;
  const users = accessors.flatMap((accessor) =>
    accessor.module.path === module.recorded.path ? (accessor.address ?? []) : [],
  );
  const fields: Field[] = [];
  for (const byte of bytes) {
    if (byte < (fields.at(-1)?.end ?? 0)) continue;
    const symbol = binary.variableAt(advance(home.address, byte));
    if (symbol)
      fields.push(fieldOf(open, home, symbol, binary.debugInfo?.variableAt(symbol.address, users), byte));
  }
  return fields;
}

function fieldOf(
  { profile, handles }: OpenProfile,
  { module, address }: Home,
  symbol: ElfSymbol,
  layout: VariableLayout | undefined,
  byte: number,
): Field {
  const base = symbol.address - address;
  const lineOf = ({ file, line }: Declaration, word: string): SourceLine => {
    const found = profile.sources.find({ file, line, symbol: word }, module.recorded);
    return { file, line, source: found && handles.found(found) };
  };
  const levelOf = (name: string, kind: Level["kind"], part: Omit<Part, "key">, word: string): Level => ({
    name,
    kind,
    start: base + part.start,
    end: base + Math.min(part.start + part.size, Math.max(symbol.size, 1)),
    declared: part.declared && lineOf(part.declared, word),
  });
  const whole = { start: 0, size: Infinity, declared: layout?.declared };
  const path = [levelOf(variableName(symbol, layout), "variable", whole, layout?.variable?.name ?? "")];
  for (const part of layout?.partsAt(byte - base) ?? []) {
    const { key } = part;
    const outer = path[path.length - 1];
    if (typeof key === "number") path.push(levelOf(`${outer.name}[${key}]`, "element", part, ""));
    // What a library wraps is looked through, as the elements of a `std::array` are. Its other insides are not shown.
    else if (isInternal(part) && part.size < outer.end - outer.start) break;
    else if (key && !isInternal(part))
      path.push(levelOf(`${outer.name}.${key.replace(TUPLE_MEMBER, "$1")}`, "member", part, key));
  }
  return { ...path[path.length - 1], path, isTyped: layout !== undefined };
}

/** A mangled name has the scopes. A plain one may have a compiler's suffix, as in `count.0`. */
function variableName({ name }: ElfSymbol, layout: VariableLayout | undefined): string {
  const readable = demangle(name);
  return readable === name ? (layout?.variable?.name ?? name.split("@")[0]) : readable;
}

function isInternal({ key, owner = "", declared }: Part): boolean {
  return LIBRARY_TYPE.test(owner) || (String(key).startsWith("_") && isInToolchain(declared));
}

function isInToolchain(declared: Declaration | undefined): boolean {
  return declared !== undefined && ownFrames([{ ...declared, symbol: "" }]).length === 0;
}
