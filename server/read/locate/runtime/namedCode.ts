// Functions that are known by name and bounds alone, as from a perf map or kallsyms.

import type { ElfAddress, FileOffset } from "../../../base/address";
import { groupBy, lazy } from "../../../base/collections";
import { DamageError } from "../../../base/errors";
import { IntervalIndex } from "../../../base/intervals";
import type { Problem } from "../../../base/problem";
import type { Stretch } from "../../../isa/instruction";
import type { Frame } from "../../../model/frame";
import type { CodeImage } from "../../binary/image";
import type { Routine } from "../../binary/symbols";

/** What could be had of a module that is no file. */
export interface Opened {
  image?: CodeImage;
  /** Why there is no image. It is worth saying only if the module has many samples. */
  absence?: Problem;
}

export class NamedCode implements CodeImage {
  readonly machine: number = 0;
  readonly isGo = false;
  readonly builtMs: number = Infinity;
  readonly hasDebugInfo: boolean = false;
  private readonly index = lazy(() => new IntervalIndex(this.routines));
  private readonly bySymbol = lazy(() => groupBy(this.routines, ({ symbols }) => symbols[0].name));

  /** Where two `routines` overlap, the later wins. `shift` turns a sample's offset into their addresses. */
  constructor(
    readonly name: string,
    readonly routines: Routine[],
    readonly whyNoBytes: string | undefined,
    private readonly shift = 0,
  ) {}

  addressOf(offset: FileOffset): ElfAddress {
    return (offset + this.shift) as ElfAddress;
  }

  routineAt(address: ElfAddress): Routine | undefined {
    return this.index().at(address);
  }

  routinesWithSymbol(symbol: string): Routine[] {
    return this.bySymbol().get(symbol) ?? [];
  }

  readonly bytesAt: CodeImage["bytesAt"] = () => {
    throw new DamageError("only its name is known");
  };
  readonly describe: CodeImage["describe"] = () => undefined;
  readonly framesAt: CodeImage["framesAt"] = (): Frame[] => [];
  readonly mayComeFrom = (): boolean => this.hasDebugInfo;
  readonly stretchesIn = (): Stretch[] => [];
  readonly labelAt = (): undefined => undefined;
  readonly slotTarget = (): undefined => undefined;
  readonly pointerAt = (): undefined => undefined;
  readonly close = (): void => undefined;
}
