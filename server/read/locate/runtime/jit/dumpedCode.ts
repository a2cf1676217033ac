// Functions from a jitdump, with their bytes and source lines. No two in one image overlap.

import type { ElfAddress } from "../../../../base/address";
import { getOrCreate, lastIndexAtMost } from "../../../../base/collections";
import { DamageError } from "../../../../base/errors";
import type { Frame } from "../../../../model/frame";
import { withOffset } from "../../../binary/binary";
import { NamedCode } from "../namedCode";
import { type FramesFrom, readFrames } from "./frames";
import type { Jitdump, JitFunction } from "./jitdump";
import { readLines } from "./lines";
import type { Placements } from "./placements";

export interface Dump extends Omit<Jitdump, "placements"> {
  placements: Placements<JitFunction>;
  modifiedMs: number;
}

export class DumpedCode extends NamedCode {
  override readonly machine: number;
  override readonly builtMs: number;
  override readonly hasDebugInfo: boolean;
  private readonly lines = new Map<JitFunction, { stretches: FramesFrom[]; addresses: number[] }>();

  constructor(
    name: string,
    functions: JitFunction[],
    private readonly dump: Dump,
  ) {
    super(name, functions, undefined);
    this.machine = dump.machine;
    this.builtMs = dump.modifiedMs;
    this.hasDebugInfo = functions.some(({ lineRecord, frameRecord }) => lineRecord ?? frameRecord);
  }

  override readonly bytesAt = (start: ElfAddress, end: ElfAddress): Buffer => {
    const code = this.functionAt(start);
    if (!code?.bytes.length) throw new DamageError("the jitdump does not hold the code");
    return code.bytes.subarray(start - code.start, end - code.start);
  };

  /** An address that several functions have had gets no name: which one a call meant is not known. */
  override readonly describe = (address: ElfAddress): string | undefined => {
    const [code, ...others] = this.dump.placements.latestAt(address) as (JitFunction | undefined)[];
    const isInside =
      code && others.every((other) => other === code) && code.start <= address && address < code.end;
    return isInside ? withOffset(code.symbols[0].name, address - code.start) : undefined;
  };

  override readonly framesAt = (address: ElfAddress): Frame[] => {
    const code = this.functionAt(address);
    if (!code) return [];
    const { stretches, addresses } = getOrCreate(this.lines, code, () => {
      const stretches = code.frameRecord ? readFrames(code) : this.plainFrames(code);
      return { stretches, addresses: stretches.map(({ address }) => address) };
    });
    const index = lastIndexAtMost(addresses, address);
    return index < 0 ? [] : stretches[index].frames;
  };

  private plainFrames(code: JitFunction): FramesFrom[] {
    const symbol = code.symbols[0].name;
    return readLines(code, this.dump.isV8).map(({ address, file, line }) => ({
      address,
      frames: [{ file, line, symbol }],
    }));
  }

  private functionAt(address: ElfAddress): JitFunction | undefined {
    return this.routineAt(address) as JitFunction | undefined;
  }
}
