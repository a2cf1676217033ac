// The kernel's list of its symbols: lines of "ADDRESS TYPE name", with a tab and "[module]" after a module's.
// It has over 100,000 lines and few are needed, so names are decoded only for sampled addresses.

import type { ElfAddress } from "../../../../base/address";
import { TWO_TO_32 } from "../../../../base/bits";
import { getOrCreate, lastIndexAtMost } from "../../../../base/collections";
import type { Routine } from "../../../binary/symbols";

export const MAX_KALLSYMS_BYTES = 2 ** 26;

const HALF_DIGITS = 8;
const CODE_TYPES = "tTwW";
/** The list gives no sizes. A symbol runs to the next, and the last one to the end of its page. */
const PAGE_SIZE = 4096;
const MAX_ALIASES = 16;
const MAX_LINE_LENGTH = 1024;
/** Arm's mapping symbols and local labels are listed in modules. */
const NOT_A_FUNCTION = /^(\$|\.L)/;

interface KernelSymbol {
  address: number;
  /** Where its type letter is in the text. */
  position: number;
}

export class Kallsyms {
  private readonly text: string;
  /** The kernel's own are under "". */
  private readonly byModule = new Map<string, KernelSymbol[]>();

  constructor(bytes: Buffer) {
    const text = (this.text = bytes.toString("latin1"));
    const line = /^([0-9a-f]{8})([0-9a-f]{8})? [a-zA-Z] [^\t\n]+(?:\t\[([^\]\n]+)\])?$/gm;
    for (let match = line.exec(text); match; match = line.exec(text)) {
      const [, first, second, module = ""] = match as unknown as (string | undefined)[];
      const high = parseInt(first ?? "", 16);
      const address = second === undefined ? high : (high | 0) * TWO_TO_32 + parseInt(second, 16);
      const position = match.index + (second === undefined ? 1 : 2) * HALF_DIGITS + 1;
      // Addresses read as zero to those who may not see them.
      if (address !== 0) getOrCreate(this.byModule, module, () => []).push({ address, position });
    }
  }

  /** The address of one of the kernel's own symbols. Undefined if it is not listed, or addresses are hidden. */
  addressOf(name: string): number | undefined {
    const { text } = this;
    return this.byModule.get("")?.find(({ position }) => text.startsWith(`${name}\n`, position + 2))?.address;
  }

  /** The lowest address of a module's code. */
  startOf(module: string): number | undefined {
    return this.symbolsOf(module).find((row) => this.isCode(row))?.address;
  }

  /** The functions of a module, or with "" of the kernel, that hold these addresses. */
  routinesAt(module: string, addresses: number[]): Routine[] {
    const rows = this.symbolsOf(module).filter(
      (row) => module === "" || !NOT_A_FUNCTION.test(this.nameOf(row)),
    );
    const starts = Float64Array.from(rows, ({ address }) => address);
    const endOf = (index: number): number =>
      starts.at(index + 1) ?? (Math.floor(starts[index] / PAGE_SIZE) + 1) * PAGE_SIZE;
    const indexes = new Set<number>();
    for (const address of addresses) {
      const index = lastIndexAtMost(starts, address);
      if (index >= 0 && address < endOf(index)) indexes.add(index);
    }
    return [...indexes].flatMap((index) => {
      const start = starts[index] as ElfAddress;
      // Of several names for one address, perf shows the last.
      const symbols: Routine["symbols"] = [];
      for (let alias = index; alias > index - MAX_ALIASES && starts[alias] === start; alias--)
        if (this.isCode(rows[alias])) symbols.push({ name: this.nameOf(rows[alias]) });
      return symbols.length > 0 ? [{ start, end: endOf(index) as ElfAddress, symbols }] : [];
    });
  }

  private symbolsOf(module: string): KernelSymbol[] {
    return (this.byModule.get(module) ?? []).sort((a, b) => a.address - b.address);
  }

  private isCode({ position }: KernelSymbol): boolean {
    return CODE_TYPES.includes(this.text[position]);
  }

  private nameOf({ position }: KernelSymbol): string {
    return this.text.slice(position + 2, position + MAX_LINE_LENGTH).split(/[\t\n]/, 1)[0];
  }
}
