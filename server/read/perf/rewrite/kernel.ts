// Moves the kernel and each of its modules to a made-up place, so that a recording no longer tells where they were loaded.
// Code keeps its distance from the start of its mapping, and a list of only the sampled functions names it there.

import type { RuntimeAddress } from "../../../base/address";
import { TWO_TO_32 } from "../../../base/bits";
import { getOrCreate } from "../../../base/collections";
import type { CodeImage } from "../../binary/image";
import type { Routine } from "../../binary/symbols";
import { KERNEL_PID } from "../addressSpaces";
import { KERNEL_PATH, type RecordedModule } from "../modules";
import { PlaceFinder } from "../places";
import type { Sideband } from "../sideband";
import type { Sample } from "./input";
import type { AddressPolicy } from "./samples";

/** No process and no kernel is here. It is exact in a double, and fits in an SPE packet. */
export const KERNEL_BASE = 2 ** 52;
/** The size of each made-up mapping. Its last byte stands for all in it that has no name. */
export const MAPPING_SIZE = 2 ** 28;
/** With no names to go by, an address this near to the start is taken for code. A distance to anything else would tell. */
const USUAL_CODE_SIZE = 2 ** 26;
/** A 32-bit kernel takes whole gibibytes at the top. */
const SPLIT_SIZE = 2 ** 30;
const ADDRESS_DIGITS = 16;

export class KernelMover implements AddressPolicy {
  private readonly places: PlaceFinder;
  private readonly bases = new Map([[KERNEL_PATH, KERNEL_BASE]]);
  /** By their new starts. */
  private readonly routines = new Map<RecordedModule, Map<number, Routine>>();
  private readonly lowestOf32Bit: number;

  /** `imageOf` names the code of the kernel or of a module, if anything does. */
  constructor(
    private readonly sideband: Sideband,
    private readonly imageOf: (module: number) => CodeImage | undefined,
  ) {
    this.places = new PlaceFinder(sideband);
    const start = sideband.kernel?.start ?? 0;
    this.lowestOf32Bit = start >= SPLIT_SIZE && start < TWO_TO_32 ? start - (start % SPLIT_SIZE) : TWO_TO_32;
  }

  get hasNames(): boolean {
    return this.routines.size > 0;
  }

  baseOf(path: string): number {
    const key = path.startsWith(KERNEL_PATH) ? KERNEL_PATH : path;
    return getOrCreate(this.bases, key, () => KERNEL_BASE + this.bases.size * MAPPING_SIZE);
  }

  /** An address in no mapping becomes 0. A sample that skids may have the kernel's, though it is marked as the user's. */
  code(address: number, isInKernel: boolean, { pid, time }: Pick<Sample, "pid" | "time">): number {
    const { places } = this;
    places.find(isInKernel ? KERNEL_PID : pid, time, address as RuntimeAddress, isInKernel);
    const module = this.sideband.modules.all[places.module];
    if (module === this.sideband.modules.unknown) return 0;
    return isInKernel ? this.move(module) : this.data(address);
  }

  data(address: number): number {
    return address < 0 || (address >= this.lowestOf32Bit && address < TWO_TO_32) ? 0 : address;
  }

  /** In the form of /proc/kallsyms. `reference` is the symbol that the kernel's mapping is placed by. */
  symbolList(reference: string, nameOf: (module: RecordedModule) => string): string {
    const lines = [line(KERNEL_BASE, "D", reference)];
    for (const [module, routines] of this.routines) {
      const owner = module.path === KERNEL_PATH ? "" : `\t[${nameOf(module)}]`;
      const base = this.baseOf(module.path);
      // A module's list is only believed if it starts where the module does.
      if (owner && !routines.has(base)) lines.push(line(base, "t", `.start${owner}`));
      for (const [at, { start, end, symbols }] of routines) {
        // Of several names for one address, the last is shown.
        lines.push(...symbols.toReversed().map(({ name }) => line(at, "t", name + owner)));
        lines.push(line(Math.min(at + (end - start), base + MAPPING_SIZE - 1), "d", `.end${owner}`));
      }
    }
    return lines.join("");
  }

  private move(module: RecordedModule): number {
    const { offset } = this.places;
    const base = this.baseOf(module.path);
    const distance = offset - (module.placement?.offset ?? NaN);
    const image = this.imageOf(module.index);
    const address = image?.addressOf(offset);
    const routine = address === undefined ? undefined : image?.routineAt(address);
    const limit = routine ? MAPPING_SIZE - 1 : image ? 0 : USUAL_CODE_SIZE;
    if (!(distance >= 0 && distance < limit)) return base + MAPPING_SIZE - 1;
    if (routine && address !== undefined) {
      const start = base + distance - (address - routine.start);
      getOrCreate(this.routines, module, () => new Map<number, Routine>()).set(start, routine);
    }
    return base + distance;
  }
}

function line(address: number, type: string, name: string): string {
  return `${address.toString(16).padStart(ADDRESS_DIGITS, "0")} ${type} ${name}\n`;
}
