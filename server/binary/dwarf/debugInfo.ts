// Source lines and inline chains for an address. Opening reads only each unit's first entry; the rest of a
// unit is decoded when an address in it is first asked for.

import { type AddressRange, type ElfAddress } from "../../support/address";
import { getOrCreate, lastIndexAtMost, lazy } from "../../support/collections";
import { unlessDamaged } from "../../support/errors";
import { IntervalIndex } from "../../support/intervals";
import { baseName } from "../../support/text";
import type { ElfFile } from "../elf";
import { Attribute, Form } from "./constants";
import { isReferenceInUnit, type Value } from "./forms";
import { readLineHeader } from "./lineHeader";
import { LineTable } from "./lineTable";
import { rangesOf } from "./ranges";
import { readScopes, type Scope, type ScopeIndex } from "./scopes";
import { dwarfSections } from "./sections";
import { type Entry, Unit } from "./unit";

export interface Frame {
  /** The path as the compiler saw it. */
  file: string;
  /** From 1. Line 0 is code that the compiler could not tie to one line. */
  line: number;
  /** The function's name, mangled where the language mangles. */
  symbol: string;
}

/** The lazily decoded parts of one unit. */
interface UnitDetails {
  files: () => string[];
  baseNames: () => Set<string>;
  lines: () => LineTable | undefined;
  scopes: () => ScopeIndex | undefined;
}

/** A name is rarely more than three references away; the limit stops a cycle. */
const MAX_NAME_HOPS = 16;

export class DebugInfo {
  private readonly units: Unit[] = [];
  private readonly unitStarts: number[] = [];
  private readonly unitsByAddress: IntervalIndex<AddressRange & { unit: Unit }>;
  private readonly details = new Map<Unit, UnitDetails>();
  private readonly names = new Map<number, string>();

  /** `reportGap` hears why some information is missing. The rest is still given. */
  constructor(
    private readonly elf: ElfFile,
    private readonly reportGap: (reason: string) => void,
  ) {
    const sections = dwarfSections(elf);
    this.guard(() => {
      for (let start = 0; start < sections("info").length; start = this.units[this.units.length - 1].end) {
        this.units.push(new Unit(sections, start));
        this.unitStarts.push(start);
      }
    });
    const covered = this.units.flatMap((unit) => this.codeOf(unit).map((range) => ({ ...range, unit })));
    // Each unit that used an inline function may claim the one copy that was kept: the first unit's.
    this.unitsByAddress = new IntervalIndex(covered.reverse());
    if (elf.section(".gnu_debugaltlink") ?? elf.section(".debug_sup")) {
      reportGap("dwz moved names to a shared file, which asmheat does not read");
    }
  }

  /** Innermost first. Each frame but the last was inlined into the next. */
  framesAt(address: ElfAddress): Frame[] {
    const unit = this.unitsByAddress.at(address)?.unit;
    if (!unit) return [];
    const { files, lines, scopes } = this.detailsOf(unit);
    const frames: Frame[] = [];
    let scope: Scope | undefined = scopes()?.at(address)?.scope;
    for (let place = lines()?.at(address); place; place = scope?.call, scope = scope?.call?.caller) {
      frames.push({
        file: files()[place.file] ?? "",
        line: place.line,
        symbol: scope ? this.nameOf(scope) : "",
      });
    }
    return frames;
  }

  mayComeFrom(address: ElfAddress, fileBaseName: string): boolean {
    const unit = this.unitsByAddress.at(address)?.unit;
    return unit !== undefined && this.detailsOf(unit).baseNames().has(fileBaseName);
  }

  /** The linker points the debug info of code that it dropped at address 0, or at another non-address. */
  private readonly isLive = (range: AddressRange): boolean =>
    this.elf.codeSectionAt(range.start) !== undefined;

  private codeOf(unit: Unit): AddressRange[] {
    if (unit.describesTypesOnly) return [];
    return this.guard(() => rangesOf(unit, unit.root()).filter(this.isLive)) ?? [];
  }

  private detailsOf(unit: Unit): UnitDetails {
    return getOrCreate(this.details, unit, () => {
      const header = lazy(() => this.guard(() => readLineHeader(unit)));
      const files = (): string[] => header()?.files ?? [];
      return {
        files,
        baseNames: lazy(() => new Set(files().map(baseName))),
        lines: lazy(() => {
          const found = header();
          return found && this.guard(() => new LineTable(found, this.isLive));
        }),
        scopes: lazy(() => this.guard(() => this.scopesOf(unit))),
      };
    });
  }

  private scopesOf(unit: Unit): ScopeIndex {
    if (unit.root().has(Attribute.dwoName) || unit.root().has(Attribute.gnuDwoName)) {
      this.reportGap(
        "inlined calls are in .dwo files, which asmheat does not read. Build without -gsplit-dwarf",
      );
    }
    return readScopes(unit, this.isLive);
  }

  private nameOf({ entryOffset }: Scope): string {
    return getOrCreate(this.names, entryOffset, () => this.guard(() => this.findName(entryOffset)) ?? "");
  }

  /** An inlined call points to its function, and a definition to its declaration. Any may hold the name. */
  private findName(entryOffset: number): string | undefined {
    let plainName: string | undefined;
    let offset: number | undefined = entryOffset;
    for (let hops = 0; offset !== undefined && hops < MAX_NAME_HOPS; hops++) {
      const unit: Unit = this.units[Math.max(0, lastIndexAtMost(this.unitStarts, offset))];
      const entry: Entry = unit.entryAt(offset);
      const linkageName = unit.string(
        entry.get(Attribute.linkageName) ?? entry.get(Attribute.mipsLinkageName),
      );
      if (linkageName) return linkageName;
      plainName ??= unit.string(entry.get(Attribute.name));
      offset = referenceTarget(
        unit,
        entry.get(Attribute.abstractOrigin) ?? entry.get(Attribute.specification),
      );
    }
    return plainName;
  }

  private guard<T>(read: () => T): T | undefined {
    return unlessDamaged<T | undefined>(read, (cause) => {
      this.reportGap(`it is damaged (${cause})`);
      return undefined;
    });
  }
}

function referenceTarget(unit: Unit, reference: Value | undefined): number | undefined {
  if (reference && isReferenceInUnit(reference.form)) return unit.start + reference.number;
  return reference?.form === Form.RefAddr ? reference.number : undefined;
}
