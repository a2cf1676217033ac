// A perf map and a jitdump as two sources of the same answer: which module holds an address at a time.

import type { ElfAddress } from "../../../../base/address";
import { getOrCreate, groupBy, lazy } from "../../../../base/collections";
import type { Problem } from "../../../../base/problem";
import { baseName } from "../../../../base/text";
import type { CodeImage } from "../../../binary/image";
import type { Routine } from "../../../binary/symbols";
import type { Resolution } from "../../../perf/addressSpaces";
import { NamedCode } from "../namedCode";
import { type Dump, DumpedCode } from "./dumpedCode";
import type { Placements } from "./placements";

/** Makes the image of a module, given the offsets that were sampled. */
export type ImageMaker = (offsets: number[], report: (problem: Problem) => void) => CodeImage;
/** Adds a module to the recording, and returns its index. */
export type AddModule = (make: ImageMaker) => number;

export interface FunctionCode {
  /** Narrows `result` either way. If it knows the code, it also sets the module and shift, and returns true. */
  resolve(time: number, address: number, result: Resolution): boolean;
}

const MAX_NAMES = 3;
const NO_BYTES =
  "A perf map holds names but no code. For assembly, let asmheat start a Java or .NET program, " +
  "or run node --perf-prof.";

export class MapSource implements FunctionCode {
  private readonly module = lazy(() => this.addModule((offsets, report) => this.imageOf(offsets, report)));

  constructor(
    private readonly path: string,
    private readonly placements: Placements<Routine>,
    private readonly addModule: AddModule,
  ) {}

  resolve(time: number, address: number, result: Resolution): boolean {
    if (!this.placements.at(address, time, result)) return false;
    result.module = this.module();
    result.shift = 0;
    return true;
  }

  private imageOf(addresses: number[], report: (problem: Problem) => void): CodeImage {
    const sampled = new Set<Routine | undefined>();
    const contested = new Map<number, Routine>();
    for (const address of addresses) {
      const routines = this.placements.latestAt(address);
      const names = new Set(routines.map(({ symbols }) => symbols[0].name));
      const { start, end } = this.placements.boundsAt(address);
      if (names.size > 1) getOrCreate(contested, start, () => anyOf(routines, start, end));
      else sampled.add(routines.at(-1));
    }
    if (contested.size > 0) {
      const message =
        `${this.path} gives some sampled addresses to several functions, and does not say when. ` +
        "Their samples are listed under all of those names at once. A jitdump has the times.";
      report({ code: "jit-address-reused", message });
    }
    const routines = this.placements.all.flatMap(({ code }) => (code && sampled.has(code) ? [code] : []));
    return new NamedCode(baseName(this.path), [...routines, ...contested.values()], NO_BYTES);
  }
}

/** A map has no times, so any of the functions that it puts at an address may be the one that ran. */
function anyOf(routines: Routine[], start: number, end: number): Routine {
  const latestFirst = routines.toReversed();
  const names = [...new Set(latestFirst.map(({ symbols }) => symbols[0].name))];
  const name = [...names.slice(0, MAX_NAMES), ...(names.length > MAX_NAMES ? ["another"] : [])].join(" or ");
  const symbols = [{ name }, ...latestFirst.flatMap((routine) => routine.symbols)];
  return { start: start as ElfAddress, end: end as ElfAddress, symbols };
}

/** Functions keep the addresses that they ran at, so those that shared one go in different modules of one name. */
export class DumpSource implements FunctionCode {
  /** Samples were left unnamed because the clocks differ. */
  lacksTimes = false;
  private readonly layerOf = lazy(() => this.dump.placements.layers());
  private readonly layers = lazy(() => groupBy(this.layerOf().keys(), (code) => this.layerOf().get(code)));
  private readonly modules = new Map<number | undefined, number>();

  constructor(
    readonly path: string,
    private readonly dump: Dump,
    private readonly isTimed: boolean,
    private readonly addModule: AddModule,
  ) {}

  resolve(time: number, address: number, result: Resolution): boolean {
    const placement = this.dump.placements.at(address, time, result);
    const code = placement?.code;
    if (!code) return false;
    if (!this.isTimed && this.dump.placements.isShared(address)) {
      this.lacksTimes = true;
      return false;
    }
    const layer = this.layerOf().get(code);
    result.module = getOrCreate(this.modules, layer, () =>
      this.addModule(() => new DumpedCode(baseName(this.path), this.layers().get(layer) ?? [], this.dump)),
    );
    // A function that has moved is still shown where it was first loaded.
    result.shift = code.start - placement.start;
    return true;
  }
}
