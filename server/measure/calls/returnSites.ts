// A return site is the instruction after a call. A probe there sees a function return, wherever it jumped to first.

import type { ElfAddress } from "../../base/address";
import { getOrCreate } from "../../base/collections";
import type { Instruction } from "../../isa/instruction";
import { bareInstructions } from "../../profile/annotation";
import type { ProfiledModule } from "../../profile/module";
import type { Binary } from "../../read/binary/binary";
import { placesCallingIndirectly, placesReferringTo, isStoredInData } from "../../read/binary/references";
import type { Routine } from "../../read/binary/symbols";
import { certainInstructions, probeableFrom } from "./probeable";

interface ReturnSites {
  addresses: ElfAddress[];
  /** Nothing else can call the function: its address is not taken or exported, and all its callers could be read. */
  areAll: boolean;
}

/** Every call through a pointer pays for its probe, so a program with more of them than this gets none. */
const MAX_INDIRECT_CALLS = 400;
/** Each level of functions that jump to the next takes a pass over the code. */
const MAX_JUMPS = 8;

export class CallerSearch {
  private readonly decoded = new Map<Routine, Promise<Instruction[] | undefined>>();
  private readonly sites = new Set<ElfAddress>();
  private isAddressTaken = false;
  private hasGaps = false;

  constructor(
    private readonly module: ProfiledModule,
    private readonly binary: Binary,
  ) {}

  /** Finds the return addresses of the calls to `entries`, and to the functions that jump to them. An entry may be a slot that holds the address. */
  async find(entries: ElfAddress[]): Promise<ReturnSites> {
    const seen = new Set(entries);
    let targets = entries;
    for (let level = 0; targets.length > 0 && level < MAX_JUMPS; level++) {
      const jumpers = await this.addCallsTo(new Set(targets));
      targets = [...new Set(jumpers)].filter((start) => !seen.has(start));
      for (const start of targets) seen.add(start);
    }
    // Go's tables of methods hold offsets, which the search does not see.
    const areAll = !this.isAddressTaken && !this.hasGaps && targets.length === 0 && !this.binary.isGo;
    return { addresses: [...this.sites], areAll };
  }

  /** Finds the return addresses of the calls through pointers, if `find` saw that one could lead to the function. */
  async findIndirect(): Promise<ElfAddress[]> {
    const sites: ElfAddress[] = [];
    for (const routine of this.isAddressTaken
      ? this.routinesAt(placesCallingIndirectly(this.binary.code))
      : []) {
      const code = await this.codeOf(routine);
      code.forEach(({ transfer, target, reference }, index) => {
        const isToOther = reference !== undefined && this.binary.slotTarget(reference) !== undefined;
        if (transfer === "call" && target === undefined && !isToOther)
          sites.push(...this.siteAfter(code, index));
      });
      if (sites.length > MAX_INDIRECT_CALLS) return [];
    }
    return sites;
  }

  /** Returns the starts of the functions that jump to a target. */
  private async addCallsTo(targets: Set<ElfAddress>): Promise<ElfAddress[]> {
    const { binary } = this;
    this.isAddressTaken ||= [...targets].some((target) => isStoredInData(binary.code, target));
    const jumpers: ElfAddress[] = [];
    for (const routine of this.routinesAt(placesReferringTo(binary.code, targets))) {
      const code = await this.codeOf(routine);
      code.forEach((instruction, index) => {
        const { transfer, target, reference } = instruction;
        if (!targets.has(target ?? reference ?? this.constantOf(code, index))) return;
        if (transfer === "call") for (const site of this.siteAfter(code, index)) this.sites.add(site);
        else if (transfer) jumpers.push(...this.startsOf(routine));
        else this.isAddressTaken = true;
      });
    }
    return jumpers;
  }

  /** A cold part is entered from the middle of its function, whose callers are the ones that count. */
  private startsOf({ start, symbols }: Routine): ElfAddress[] {
    const owner = /^(.*)\.cold(\.\d+)?$/.exec(symbols.at(0)?.name ?? "")?.[1];
    return [start, ...(owner ? this.binary.routinesWithSymbol(owner).map((routine) => routine.start) : [])];
  }

  /** An address that is put in a register: whole on x86, and as a page and then the rest on AArch64. */
  private constantOf(code: Instruction[], index: number): ElfAddress {
    const { mnemonic, operands } = code[index];
    const [, source, constant] = /(?:(x\d+), #|^|, )(0x[\da-f]+|\d+)$/.exec(operands) ?? [];
    if (!source || mnemonic !== "add") return Number(constant) as ElfAddress;
    const isPage = (other: Instruction, at: number): boolean =>
      at < index && other.mnemonic === "adrp" && other.operands.startsWith(`${source},`);
    return (Number(code.findLast(isPage)?.operands.split("#")[1]) + Number(constant)) as ElfAddress;
  }

  /** None after a function's last instruction, as that call does not return. */
  private siteAfter(code: Instruction[], index: number): ElfAddress[] {
    const site = probeableFrom(this.binary, code, index + 1);
    return site ? [site.address] : [];
  }

  private routinesAt(places: ElfAddress[]): Set<Routine> {
    const routines = places.map((place) => this.binary.routineAt(place));
    // Without symbols or unwind tables, a caller may lie in no known function.
    this.hasGaps ||= routines.includes(undefined) && !this.binary.code.section(".symtab");
    return new Set(routines.filter((routine) => routine !== undefined));
  }

  private async codeOf(routine: Routine): Promise<Instruction[]> {
    const code = await getOrCreate(this.decoded, routine, () =>
      bareInstructions(this.module.functionOf(routine)),
    );
    const certain = certainInstructions(this.binary, code ?? []);
    this.hasGaps ||= certain.length !== code?.length;
    return certain;
  }
}
