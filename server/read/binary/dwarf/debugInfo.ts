// Source lines and inline chains for an address. A unit is decoded when an address in it is first asked for.

import type { AddressRange, ElfAddress } from "../../../base/address";
import { getOrCreate, lazy } from "../../../base/collections";
import { unlessDamaged } from "../../../base/errors";
import { baseName } from "../../../base/text";
import type { FunctionData, Variable } from "../../../model/dataType";
import type { Frame } from "../../../model/frame";
import type { ElfFile } from "../elf";
import { Attribute } from "./constants";
import { type Declaration, declarationOf } from "./declarations";
import { DwarfFile } from "./file";
import { layoutOf, type VariableLayout } from "./layout";
import { readLineHeader } from "./lineHeader";
import { type LinePlace, LineTable } from "./lineTable";
import { type Candidate, isSharedFileFor, type Link, sharedLinkOf, splitLinkOf } from "./links";
import { readLocals, resultOf } from "./locals";
import { definitionsIn } from "./records";
import { type Scope, Scopes } from "./scopes";
import { UnitSearch } from "./search";
import { SplitFile } from "./split";
import { Types } from "./types";
import type { Entry, EntryPlace, Unit } from "./unit";
import { type Compilation, compilationOf } from "./compilation";
import { UnitIndex } from "./unitIndex";
import { isV8Function, SCRIPT_NAME, V8_BIAS } from "./v8";
import { externalsIn, variablesIn } from "./variables";

/** What debug info needs from outside its own file. */
export interface Surroundings {
  /** The files that a link may mean, likeliest first. */
  candidatesFor: (link: Link) => Iterable<Candidate>;
  /** The function at an address, by the symbol table. */
  functionAt?: (address: ElfAddress) => AddressRange | undefined;
  /** Hears why some information is missing. The rest is still given. */
  reportGap: (reason: string) => void;
}

/** A link, and the file that it was found to mean. */
export interface LinkedFile {
  link: Link;
  elf?: ElfFile;
}

/** `refused` is the first file that was there, but could not be used. */
type Search = LinkedFile & { refused?: ElfFile };

/** The lazily decoded parts of one unit. */
interface UnitDetails {
  unit: Unit;
  files: () => string[];
  checksumOf: (file: string) => string | undefined;
  baseNames: () => Set<string>;
  lines: () => LineTable | undefined;
  namesOnlyScripts: () => boolean;
  scopes: () => Scopes;
}

/** A name is rarely more than three references away; the limit stops a cycle. */
const MAX_NAME_HOPS = 16;
/** More would say nothing new, and there can be one for each of thousands of units. */
const MAX_GAPS = 4;

export class DebugInfo {
  private readonly file: DwarfFile;
  private readonly index: UnitIndex;
  private readonly details = new Map<number, UnitDetails | undefined>();
  private readonly splitFiles = new Map<ElfFile, SplitFile>();
  private readonly names = new Map<Unit, Map<number, string | undefined>>();
  /** By file and line. Those of the scopes in `unread` are not in it yet. */
  private readonly declarations = new Map<string, Map<number, Declaration>>();
  private readonly unread = new Map<Scope, string[]>();
  private readonly gaps = new Set<string>();
  /** Neighbouring instructions mostly come from one line, and then share their frames. */
  private last?: {
    details: UnitDetails;
    scope?: Scope;
    place: LinePlace;
    outerSymbol?: string;
    frames: Frame[];
  };
  private readonly variables = lazy(() => this.searchFor(variablesIn));
  private readonly externals = new Map<Unit, Map<string, number> | undefined>();
  private readonly layouts = new Map<ElfAddress, VariableLayout | undefined>();
  private readonly types = lazy(() => {
    const definitions = this.searchFor(definitionsIn);
    return new Types((name) => definitions.find(name, this.file.unitStarts()), this.guard);
  });

  constructor(
    private readonly elf: ElfFile,
    private readonly surroundings: Surroundings,
  ) {
    this.file = DwarfFile.of(
      elf,
      lazy(() => this.openShared()),
    );
    this.index = new UnitIndex(this.file, this.isLive, this.guard);
  }

  /** Innermost first. Each frame but the last was inlined into the next. `outerSymbol` names the last, if it is known. */
  framesAt(address: ElfAddress, outerSymbol?: string): Frame[] {
    if (!isV8Function(outerSymbol)) return this.framesAsWritten(address, outerSymbol);
    const shifted = (address + V8_BIAS) as ElfAddress;
    // perf misreads every row after a name that Node.js 20 has spoiled.
    if (!this.detailsAt(shifted)?.namesOnlyScripts()) return [];
    return this.framesAsWritten(shifted, outerSymbol).map((frame) => ({
      ...frame,
      file: frame.file.replace(/^file:\/\//, ""),
    }));
  }

  private framesAsWritten(address: ElfAddress, outerSymbol?: string): Frame[] {
    const details = this.detailsAt(address);
    if (!details) return [];
    const scope = details.scopes().at(address);
    const place = details.lines()?.at(address);
    if (!place) return [];
    const { last } = this;
    const isSamePlace = last?.place.line === place.line && last.place.file === place.file;
    if (isSamePlace && last.scope === scope && last.details === details && last.outerSymbol === outerSymbol)
      return last.frames;
    const frames = this.chainFrom(place, scope, details.files(), outerSymbol);
    this.last = { details, scope, place, outerSymbol, frames };
    return frames;
  }

  private chainFrom(
    innermost: LinePlace,
    inner: Scope | undefined,
    files: string[],
    outerSymbol?: string,
  ): Frame[] {
    const frames: Frame[] = [];
    let scope = inner;
    for (
      let place: LinePlace | undefined = innermost;
      place;
      place = scope?.call, scope = scope?.call?.caller
    ) {
      const symbol = (!scope?.call && outerSymbol) || (scope ? this.nameOf(scope) : "");
      if (scope?.isListed === false) {
        scope.isListed = true;
        this.unread.set(scope, files);
      }
      frames.push({ file: files[place.file] ?? "", line: place.line, symbol });
    }
    // `push` leaves room for a dozen more, and a listing keeps thousands of these.
    return frames.slice();
  }

  /** What the source calls the function at an address. Its symbol may not tell, as with Fortran's `MAIN__`. */
  declaredNameAt(address: ElfAddress): string | undefined {
    const outermost = this.functionAt(address);
    return outermost && this.guard(() => declaredName(outermost, MAX_NAME_HOPS));
  }

  compilationAt(address: ElfAddress): Compilation | undefined {
    return this.compilationIn(this.detailsAt(address));
  }

  /** One for each unit, in the order in which they were linked. */
  compilations(): Compilation[] {
    const starts = this.guard(() => [...this.file.unitStarts()]) ?? [];
    return starts.flatMap(
      (start) => this.compilationIn(getOrCreate(this.details, start, this.openUnit)) ?? [],
    );
  }

  private compilationIn(details: UnitDetails | undefined): Compilation | undefined {
    return (
      details && this.guard(() => compilationOf(details.unit, this.fullUnit(details.unit), details.files()))
    );
  }

  /** It may err towards yes, so it allows for V8's shift in any code. */
  mayComeFrom(address: ElfAddress, fileBaseName: string): boolean {
    const details = this.detailsAt(address) ?? this.detailsAt((address + V8_BIAS) as ElfAddress);
    return details?.baseNames().has(fileBaseName) === true;
  }

  /** The MD5s that the units decoded so far give for a frame's file. Units that were compiled apart can disagree. */
  checksumsOf(file: string): string[] {
    return [...new Set([...this.details.values()].flatMap((details) => details?.checksumOf(file) ?? []))];
  }

  /** Among the functions that frames have named so far, those that are declared in a frame's file. */
  declarationsIn(file: string): Declaration[] {
    for (const [scope, files] of this.unread) {
      const declared = this.guard(() => declarationOf(scope));
      const inFile = declared && getOrCreate(this.declarations, files[declared.file], () => new Map());
      if (declared) inFile?.set(declared.line, declared);
    }
    this.unread.clear();
    return [...(this.declarations.get(file)?.values() ?? [])];
  }

  /** The variable that starts at an address. It is first looked for in the units of `users`, which is code that uses it. */
  variableAt(address: ElfAddress, users: ElfAddress[]): VariableLayout | undefined {
    const find = (): VariableLayout | undefined => {
      const likeliest = users.flatMap((user) => this.index.unitStartAt(user) ?? []);
      const place =
        this.variables().find(address, likeliest) ?? this.variables().find(address, this.file.unitStarts());
      return place && layoutOf(this.types(), place);
    };
    return getOrCreate(this.layouts, address, () => this.guard(find));
  }

  /** The variables of the function at an address. Undefined where they are not described, or are damaged. */
  dataOf(address: ElfAddress): FunctionData | undefined {
    const [scope, types] = [this.functionAt(address), this.types()];
    const locals = scope && this.guard(() => readLocals(scope, types));
    if (!locals) return undefined;
    return {
      ...locals,
      calleeOf: (next, target) => {
        const callee = locals.callees.get(next) ?? this.functionStartingAt(target);
        return callee && this.guard(() => resultOf(callee, types));
      },
      global: (symbol, start) => this.guard(() => this.globalOf(symbol, start, scope.unit, address)),
      recordNamed: (name) => this.guard(() => types.recordNamed(name)),
    };
  }

  /** The other files that these addresses need. One that is missing now is looked for again on its first use. */
  linkedFiles(addresses: ElfAddress[]): LinkedFile[] {
    const units = new Set(addresses.flatMap((address) => this.detailsAt(address)?.unit ?? []));
    return [this.findShared(), ...[...units].map((unit) => this.findSplit(unit))].flatMap(
      (found) => found ?? [],
    );
  }

  /** The linker points the debug info of code that it dropped at address 0, or at another non-address. */
  private readonly isLive = (range: AddressRange): boolean =>
    this.elf.codeSectionAt(range.start) !== undefined;

  private readonly guard = <T>(read: () => T): T | undefined =>
    unlessDamaged<T | undefined>(read, (cause) => void this.reportGap(`it is damaged (${cause})`));

  private functionAt(address: ElfAddress): Scope | undefined {
    return this.detailsAt(address)?.scopes().outermostAt(address);
  }

  private functionStartingAt(address: number | undefined): Scope | undefined {
    const start = address as ElfAddress | undefined;
    const isStart = start !== undefined && this.surroundings.functionAt?.(start)?.start === start;
    return isStart ? this.functionAt(start) : undefined;
  }

  /** The unit that uses a global mostly declares it, which spares a search through all the others. */
  private globalOf(
    symbol: string,
    address: number | undefined,
    unit: Unit,
    user: ElfAddress,
  ): Variable | undefined {
    const externals = getOrCreate(this.externals, unit, () => this.guard(() => new Map(externalsIn(unit))));
    const offset = externals?.get(symbol);
    if (offset !== undefined) return this.types().variableOf({ unit, offset });
    return address === undefined ? undefined : this.variableAt(address as ElfAddress, [user])?.variable;
  }

  private reportGap(reason: string): void {
    if (this.gaps.size === MAX_GAPS || this.gaps.has(reason)) return;
    this.gaps.add(reason);
    this.surroundings.reportGap(reason);
  }

  private searchFor<K>(entriesOf: (unit: Unit) => Iterable<[K, number]>): UnitSearch<K> {
    const open = (start: number): Unit =>
      this.findSplit(this.file.unitAt(start))?.unit ?? this.file.unitAt(start);
    return new UnitSearch(open, entriesOf, this.guard);
  }

  private detailsAt(address: ElfAddress): UnitDetails | undefined {
    const start = this.index.unitStartAt(address);
    if (start === undefined) return undefined;
    return getOrCreate(this.details, start, this.openUnit);
  }

  private readonly openUnit = (start: number): UnitDetails | undefined =>
    this.guard(() => this.detailsOf(this.file.unitAt(start)));

  private detailsOf(unit: Unit): UnitDetails {
    const header = lazy(() => this.guard(() => readLineHeader(unit)));
    const files = (): string[] => header()?.files ?? [];
    const lines = lazy(() => {
      const found = header();
      return found && new LineTable(found, this.isLive, this.guard);
    });
    return {
      unit,
      files,
      checksumOf: (file) =>
        files().includes(file) ? header()?.checksumOf?.(files().indexOf(file)) : undefined,
      baseNames: lazy(() => {
        // Where the header lists no files, running the program defines them.
        if (!files().some(Boolean)) lines();
        return new Set(files().map(baseName));
      }),
      lines,
      namesOnlyScripts: lazy(
        () =>
          lines() !== undefined &&
          files()
            .slice(1)
            .every((file) => SCRIPT_NAME.test(file)),
      ),
      scopes: lazy(() => new Scopes(this.fullUnit(unit), this.isLive, this.guard)),
    };
  }

  /** A skeleton whose split unit is lost still has lines, and clang can leave inlined calls in it too. */
  private fullUnit(unit: Unit): Unit {
    const split = this.findSplit(unit);
    if (split && !split.unit) this.reportGap(`inlined calls are in ${lostText(split)}`);
    return split?.unit ?? unit;
  }

  private findSplit(skeleton: Unit): (Search & { unit?: Unit }) | undefined {
    const link = this.guard(() => splitLinkOf(skeleton));
    if (!link) return undefined;
    let refused: ElfFile | undefined;
    for (const { elf, isOutdated } of this.surroundings.candidatesFor(link)) {
      const file = getOrCreate(this.splitFiles, elf, () => new SplitFile(elf));
      const unit = this.guard(() => file.unitFor(skeleton));
      if (unit && !isOutdated && this.hasSameFunctions(unit)) return { link, elf, unit };
      if (unit || !file.isPackage) refused ??= elf;
    }
    return { link, refused };
  }

  /** A unit's id stays the same when only the lengths of code change, but then its functions end elsewhere. */
  private hasSameFunctions(unit: Unit): boolean {
    const { functionAt } = this.surroundings;
    return (
      !functionAt ||
      new Scopes(unit, this.isLive, this.guard).functionRanges().every(({ start, end }) => {
        const actual = functionAt(start);
        return actual?.start !== start || actual.end === end;
      })
    );
  }

  private openShared(): DwarfFile | undefined {
    const shared = this.findShared();
    if (shared?.elf) return DwarfFile.of(shared.elf);
    this.reportGap(
      shared ? `dwz moved names to ${lostText(shared)}` : "it refers to a shared file, but names none",
    );
    return undefined;
  }

  private findShared(): Search | undefined {
    const link = sharedLinkOf(this.elf);
    if (!link) return undefined;
    let refused: ElfFile | undefined;
    for (const { elf } of this.surroundings.candidatesFor(link)) {
      if (!elf.damage && isSharedFileFor(link, elf)) return { link, elf };
      refused ??= elf;
    }
    return { link, refused };
  }

  private nameOf(scope: Scope): string {
    return (scope.name ??= this.guard(() => this.nameAt(scope, MAX_NAME_HOPS)) ?? "");
  }

  /** An inlined call points to its function, and a definition to its declaration. Any may hold the name. */
  private nameAt({ unit, offset }: EntryPlace, hopsLeft: number): string | undefined {
    const names = getOrCreate(this.names, unit, () => new Map<number, string | undefined>());
    return getOrCreate(names, offset, () => {
      const entry: Entry = unit.entryAt(offset);
      const linkageName = unit.string(
        entry.get(Attribute.linkageName) ?? entry.get(Attribute.mipsLinkageName),
      );
      if (linkageName) return linkageName;
      const reference = entry.get(Attribute.abstractOrigin) ?? entry.get(Attribute.specification);
      const origin = reference && hopsLeft > 0 ? unit.follow(reference) : undefined;
      return (origin && this.nameAt(origin, hopsLeft - 1)) ?? unit.string(entry.get(Attribute.name));
    });
  }
}

function declaredName({ unit, offset }: EntryPlace, hopsLeft: number): string | undefined {
  const entry = unit.entryAt(offset);
  const reference = entry.get(Attribute.abstractOrigin) ?? entry.get(Attribute.specification);
  const origin = reference && hopsLeft > 0 ? unit.follow(reference) : undefined;
  return unit.string(entry.get(Attribute.name)) ?? (origin && declaredName(origin, hopsLeft - 1));
}

function lostText({ link, refused }: Search): string {
  const path = refused?.path ?? link.path;
  const fault = refused?.damage ? `is damaged (${refused.damage})` : "is from another build now";
  const state = refused ? fault : "cannot be found";
  return (
    `${path}, which ${state}. Record again, or name a folder that holds ` +
    "the right one (--binaries, or the asmheat.binaryPaths setting)"
  );
}
