// Which compiled functions a typed name stands for.

import { groupBy } from "../base/collections";
import { Binary } from "../read/binary/binary";
import { demangle } from "../read/binary/demangle";
import type { CodeImage } from "../read/binary/image";
import { caselessPath } from "../read/binary/manglings";
import {
  bareNameOf,
  endsInPath,
  isGoNameFor,
  isOwnNameFor,
  isShortNameFor,
  nameParts,
  ownerOf,
  sourceFunctionOf,
  withoutCloneSuffix,
} from "../read/binary/names";
import type { Routine } from "../read/binary/symbols";
import type { ProfiledFunction, ProfiledModule } from "./module";

export interface Match {
  subject: ProfiledFunction;
  /** The name that fits, which may be an alias of the one that is shown. */
  name: string;
  /** The query is this very symbol, or its readable form. */
  isExact: boolean;
  /** It is a closure, a lambda or the like within the function that was asked for. */
  isNested: boolean;
}

type Fit = Omit<Match, "subject">;

const MANGLED = /^_[ZR]/;
/** Words that a mangled name may abbreviate or encode. */
const NOT_SPELLED_OUT = /^(operator|std$|allocator$|basic_|[io]*stream$|string$)|\W/;
/** Asking the debug info about every function takes seconds beyond this many. */
const MAX_DECLARATIONS = 20_000;

export class NameQuery {
  private readonly short: string[];
  /** Demangling every symbol of a large binary is slow, so those without this word are passed over. */
  private readonly word: string;

  constructor(readonly text: string) {
    this.short = nameParts(demangle(text));
    this.word = this.short.findLast((part) => !NOT_SPELLED_OUT.test(part)) ?? "";
  }

  /** Among all the functions of `modules`, sampled or not. */
  matchesIn(modules: ProfiledModule[], isRecorded: boolean): Match[] {
    const search = (fit: (routine: Routine, binary: CodeImage) => Fit | undefined): Match[] =>
      modules.flatMap((module) => {
        const { binary } = module;
        return (binary?.routines ?? []).flatMap((routine) => {
          const found = binary && fit(routine, binary);
          return found ? [{ ...found, subject: module.functionOf(routine) }] : [];
        });
      });
    const bySymbol = search((routine, binary) => this.fitBySymbol(routine, binary));
    if (bySymbol.length > 0) return bySymbol;
    const caseless = modules.flatMap((module) => this.matchesWithoutCase(module));
    if (caseless.length > 0) return caseless;
    return modules.flatMap((module) => this.matchesBeyondSymbols(module, isRecorded));
  }

  matchesAmong(functions: ProfiledFunction[]): Match[] {
    return functions.flatMap((subject) => {
      const { routine, module } = subject;
      const found = routine && module.binary && this.fitBySymbol(routine, module.binary);
      return found ? [{ ...found, subject }] : [];
    });
  }

  /** Sorts matches into the functions of the source that the query may mean. More than one is an ambiguity. */
  meanings(matches: Match[], hasRun: (match: Match) => boolean): Match[][] {
    const exact = matches.filter(({ isExact }) => isExact);
    const isMangled = MANGLED.test(this.text);
    const isOneSymbol = isMangled || withoutCloneSuffix(this.text) !== this.text;
    if (exact.length > 0 && isOneSymbol) return [exact];
    const owners = new Set([demangle(this.text), ...exact.map(({ name }) => name)].map(ownerOf));
    const family = matches.filter(({ name }) => owners.has(ownerOf(name)));
    if (isMangled) return family.length > 0 ? [family] : [];
    // An idle wrapper, such as Rust's `main`, gives way to the code that ran.
    const givesWay = /^\w+$/.test(this.text) && !family.some(hasRun) && matches.some(hasRun);
    if (exact.length > 0 && !givesWay) return [family];
    const meanings = [...groupBy(this.spelledAlike(matches), ({ name }) => sourceFunctionOf(name)).values()];
    const ran = meanings.filter((meaning) => meaning.some(hasRun));
    return ran.length > 0 ? ran : meanings;
  }

  /** Template arguments, parameters or a trait in the query pick among copies and overloads. */
  private spelledAlike(matches: Match[]): Match[] {
    if (!/[(<[]/.test(this.text)) return matches;
    const verbatim = matches.filter(({ name }) => unspaced(name).includes(unspaced(this.text)));
    if (verbatim.length > 0) return verbatim;
    const wanted = wordsOf(this.text);
    const reordered = matches.filter(({ name }) => wanted.every((word) => wordsOf(name).includes(word)));
    return reordered.length > 0 ? reordered : matches;
  }

  private fitBySymbol({ symbols }: Routine, binary: CodeImage): Fit | undefined {
    let best: Fit | undefined;
    for (const { name: symbol } of symbols) {
      if (symbol === this.text) return { name: demangle(symbol), isExact: true, isNested: false };
      if (MANGLED.test(symbol) && !symbol.includes(this.word)) continue;
      const name = demangle(symbol);
      if (name === this.text || bareNameOf(name) === this.text)
        return { name, isExact: true, isNested: false };
      if (best || symbol.endsWith("@plt") !== this.text.endsWith("@plt")) continue;
      if (!(symbol.includes(this.word) || name !== symbol || /^_D|%2e/.test(symbol))) continue;
      if (isShortNameFor(this.short, name))
        best = { name, isExact: false, isNested: !isOwnNameFor(this.short, name) };
      else if (withoutCloneSuffix(name) !== name && binary.isGo && isGoNameFor(this.short, name))
        best = { name, isExact: false, isNested: false };
    }
    return best;
  }

  private matchesWithoutCase(module: ProfiledModule): Match[] {
    const short = nameParts(this.text.toLowerCase());
    const { binary } = module;
    const last = short.at(-1) ?? "";
    const named = (binary?.routines ?? []).filter(({ symbols }) => symbols[0].name.includes(last));
    return named.flatMap((routine) => {
      const { name } = routine.symbols[0];
      const fitsAs = (language: "fortran" | "ada"): boolean =>
        endsInPath(caselessPath(withoutCloneSuffix(name), language) ?? [], short);
      const fits = fitsAs("fortran") || (fitsAs("ada") && binary !== undefined && isAda(binary, routine));
      return fits ? [{ subject: module.functionOf(routine), name, isExact: false, isNested: false }] : [];
    });
  }

  /** A label within a function, or a name that only the debug info has. */
  private matchesBeyondSymbols(module: ProfiledModule, isRecorded: boolean): Match[] {
    const { binary } = module;
    if (!(binary instanceof Binary)) return [];
    const routines = isRecorded
      ? module.functions().flatMap(({ routine }) => routine ?? [])
      : binary.routines;
    const isDeclaredSo = (routine: Routine): boolean => {
      const symbol = routine.symbols.at(0)?.name ?? "";
      // A name that could be demangled has said all that the debug info would.
      if (demangle(symbol) !== symbol) return false;
      const declared = binary.debugInfo?.declaredNameAt(routine.start);
      return declared === this.text || (symbol === "MAIN__" && declared === this.text.toLowerCase());
    };
    const declared = routines.length <= MAX_DECLARATIONS ? routines.filter(isDeclaredSo) : [];
    return [...binary.routinesWithLabel(this.text), ...declared].map((routine) => {
      const subject = module.functionOf(routine);
      return { subject, name: subject.label, isExact: false, isNested: false };
    });
  }
}

/** The binder gives every Ada program an `adainit`. A library has only its source files to tell by. */
function isAda(binary: CodeImage, { start }: Routine): boolean {
  return (
    binary.routinesWithSymbol("adainit").length > 0 ||
    /\.ad[bs]$/.test(binary.framesAt(start).at(-1)?.file ?? "")
  );
}

function unspaced(text: string): string {
  return text.replace(/\s/g, "");
}

function wordsOf(text: string): string[] {
  return text.match(/\w+|[*&]/g) ?? [];
}
