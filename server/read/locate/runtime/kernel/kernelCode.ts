// Names the samples in the kernel and its modules. Addresses change with every boot, so a list of symbols is used
// only if it is of the same build or boot, and is placed by the symbol whose address the recording gives.

import os from "node:os";
import path from "node:path";
import { advance, type ElfAddress, type FileOffset } from "../../../../base/address";
import { lazy } from "../../../../base/collections";
import { unlessDamaged } from "../../../../base/errors";
import type { Problem } from "../../../../base/problem";
import { baseName } from "../../../../base/text";
import { Binary } from "../../../binary/binary";
import { buildIdPath, isSameBuild } from "../../../binary/buildId";
import { ElfFile, SectionType } from "../../../binary/elf";
import { CODE_TYPES, type Routine, Symbols } from "../../../binary/symbols";
import { type ElfSymbol, SymbolTable, SymbolType } from "../../../binary/symbolTable";
import { KERNEL_PATH, type RecordedModule } from "../../../perf/modules";
import type { BinaryLocator } from "../../binaries/locator";
import { readSnapshot } from "../files";
import type { KeptFiles } from "../kept";
import { NamedCode, type Opened } from "../namedCode";
import { Kallsyms, MAX_KALLSYMS_BYTES } from "./kallsyms";
import { inPerfCache, kernelBuildId } from "./thisMachine";

const NO_BYTES =
  "The kernel's symbol list holds names but no code. For assembly, install the kernel's debug package, " +
  "or name a folder that holds its vmlinux (--binaries, or the asmheat.binaryPaths setting).";
const NO_MODULE_BYTES = "These samples are in a kernel module, whose code asmheat does not show.";
const HOW_TO_SUPPLY =
  "name a folder that holds its vmlinux (--binaries, or the asmheat.binaryPaths setting).";
const PRIVILEGE = "as root, or with kernel.kptr_restrict at 0 and kernel.perf_event_paranoid at 1 or less";
const OWN_LIST = "/proc/kallsyms";
const HIDDEN = `${OWN_LIST} hides its addresses from this user. Open the recording ${PRIVILEGE}`;
const NO_BUILD_ID =
  "The recording has no build id for it, as happens with perf record -z, a pipe, or a file that was cut short";
/** A module's first function lies in the first page of its mapping. */
const PAGE_SIZE = 4096;
/** Stands for every address in the kernel that has no name. */
const UNLISTED = 0xfff_ffff as ElfAddress;

/** `slide` is how far the recorded kernel lay past the addresses in `list`. */
interface Placed {
  file: string;
  list: Kallsyms;
  slide: number;
}
type Listed = Placed | { why: string };

export class KernelCode {
  private readonly listed = lazy(() => {
    const listed = this.findList();
    const inStore = this.kernel && this.kept.kallsyms(this.kernel);
    if (inStore && "file" in listed) this.kept.borrowed.set(inStore, listed.file);
    return listed;
  });

  constructor(
    private readonly kernel: RecordedModule | undefined,
    private readonly release: string | undefined,
    private readonly locator: BinaryLocator,
    private readonly kept: KeptFiles,
  ) {}

  open(module: RecordedModule, offsets: number[], report: (problem: Problem) => void): Opened {
    if (module.path !== KERNEL_PATH) return this.openModule(module, offsets);
    const image = this.openVmlinux(module, report);
    if (image) return { image };
    const listed = this.listed();
    if ("why" in listed) return absent("The kernel's", listed.why);
    const { list, slide } = listed;
    const routines = list.routinesAt(
      "",
      offsets.map((address) => address - slide),
    );
    const origin = module.placement?.offset ?? 0;
    return { image: new ListedKernel(KERNEL_PATH, countedFrom(origin - slide, routines), NO_BYTES, -origin) };
  }

  /** For a recording with no build id: whether the kernel's release and place show that it was made on this boot. */
  get seemsThisBoot(): boolean {
    return !this.kernel?.buildId && "list" in this.listed();
  }

  private openVmlinux(kernel: RecordedModule, report: (problem: Problem) => void): Binary | undefined {
    const { buildId, placement } = kernel;
    if (!buildId || !placement?.offset) return undefined;
    const installed = ElfFile.find(
      vmlinuxPaths(buildId, this.release),
      (elf) => elf.hasCode && isSameBuild(elf.buildId, buildId),
    );
    const elf = installed ?? this.locate({ ...kernel, path: "/boot/vmlinux" });
    const reference = elf && symbolsOf(elf).find(({ name }) => name === placement.symbol);
    if (elf && reference) return new Vmlinux(elf, placement.offset - reference.address, report);
    elf?.close();
    return undefined;
  }

  private openModule(module: RecordedModule, offsets: number[]): Opened {
    const name = moduleName(module.path);
    const listed = this.listed();
    const start = module.placement?.start ?? NaN;
    // A module is placed anew each time that it is loaded.
    const distance =
      "list" in listed && listed.slide === 0 ? (listed.list.startOf(name) ?? NaN) - start : NaN;
    if ("list" in listed && distance >= 0 && distance < PAGE_SIZE) {
      const shift = start - (module.placement?.offset ?? 0);
      const routines = listed.list.routinesAt(
        name,
        offsets.map((offset) => offset + shift),
      );
      return {
        image: new NamedCode(
          baseName(module.path),
          countedFrom(start, routines),
          NO_MODULE_BYTES,
          shift - start,
        ),
      };
    }
    const image = this.openModuleFile(module);
    const why =
      "The module is not loaded where it was. Name a folder that holds its uncompressed .ko file (--binaries).";
    return image ? { image } : absent(`The kernel module ${name}'s`, "why" in listed ? listed.why : why);
  }

  /** A module's file is not linked yet, so its code would mislead. Its mapping begins with `.text`. */
  private openModuleFile(module: RecordedModule): NamedCode | undefined {
    const elf = module.buildId ? this.locate(module) : undefined;
    if (!elf) return undefined;
    const text = elf.sections.findIndex(({ name }) => name === ".text");
    const inText = symbolsOf(elf).filter(
      ({ sectionIndex, type }) => sectionIndex === text && CODE_TYPES.includes(type),
    );
    elf.close();
    const { routines } = new Symbols(inText, elf.sections, [], () => new Set());
    return routines.length > 0 ? new NamedCode(baseName(module.path), routines, NO_MODULE_BYTES) : undefined;
  }

  private locate(module: RecordedModule): ElfFile | undefined {
    const { code, debug } = this.locator.locate(module);
    debug?.close();
    return code;
  }

  private findList(): Listed {
    const { kernel } = this;
    const { symbol, offset: address } = kernel?.placement ?? {};
    if (!kernel || !symbol || !address)
      return { why: `Its addresses were hidden from perf when it recorded. Record ${PRIVILEGE}.` };
    const place = (file: string | undefined): Placed | undefined => {
      const bytes = file === undefined ? undefined : readSnapshot(file, MAX_KALLSYMS_BYTES)?.bytes;
      const list = bytes && new Kallsyms(bytes);
      const listedAddress = list?.addressOf(symbol);
      return file && list && listedAddress !== undefined
        ? { file, list, slide: address - listedAddress }
        : undefined;
    };
    if (!kernel.buildId) return this.listOfThisBoot(() => place(OWN_LIST));
    const kept = place(this.kept.kallsyms(kernel));
    if (kept) return kept;
    const isSameKernel = isSameBuild(kernelBuildId(), kernel.buildId);
    const own = isSameKernel ? place(OWN_LIST) : undefined;
    if (own?.slide === 0) return own;
    const cached = place(inPerfCache(kernel.buildId, "kallsyms"));
    if (cached) return cached;
    if (!isSameKernel)
      return { why: `It is not this machine's kernel (build id ${kernel.buildId}), so ${HOW_TO_SUPPLY}` };
    if (own)
      return { why: `This machine has restarted since the recording. Record again, or ${HOW_TO_SUPPLY}` };
    return { why: `${HIDDEN}, or ${HOW_TO_SUPPLY}` };
  }

  /** With no build id, only the release and the symbol's very address can vouch for this machine's list. */
  private listOfThisBoot(placeOwn: () => Placed | undefined): Listed {
    const isSameRelease = this.release === os.release();
    const own = isSameRelease ? placeOwn() : undefined;
    if (own?.slide === 0) return own;
    if (isSameRelease && !own && os.platform() === "linux") return { why: `${NO_BUILD_ID}. ${HIDDEN}.` };
    return {
      why: `${NO_BUILD_ID}, and nothing shows that it is from this boot. Use "asmheat record", or "perf record --buildid-mmap".`,
    };
  }
}

/** The kernel's mapping may span its modules, and the distance to one of those would tell where the kernel is. */
class ListedKernel extends NamedCode {
  override addressOf(offset: FileOffset): ElfAddress {
    const address = super.addressOf(offset);
    return this.routineAt(address) ? address : UNLISTED;
  }
}

/** Samples in the kernel come as the addresses that they ran at. */
class Vmlinux extends Binary {
  constructor(
    elf: ElfFile,
    private readonly slide: number,
    report: (problem: Problem) => void,
  ) {
    super(KERNEL_PATH, elf, undefined, report);
  }

  override addressOf(address: FileOffset): ElfAddress {
    return (address - this.slide) as ElfAddress;
  }
}

/** Addresses go into reports, which must not tell where the kernel was loaded. So they count from its start. */
function countedFrom(origin: number, routines: Routine[]): Routine[] {
  return routines.map((routine) => ({
    ...routine,
    start: advance(routine.start, -origin),
    end: advance(routine.end, -origin),
  }));
}

/** Where Debian, Ubuntu, Fedora and a build from source put it. */
function vmlinuxPaths(buildId: string, release: string | undefined): string[] {
  const byBuildId = `/usr/lib/debug/${buildIdPath(buildId)}`;
  const byRelease = [
    `/usr/lib/debug/boot/vmlinux-${release}`,
    `/usr/lib/debug/lib/modules/${release}/vmlinux`,
    `/lib/modules/${release}/build/vmlinux`,
    `/boot/vmlinux-${release}`,
  ];
  return [`${byBuildId}.debug`, byBuildId, ...(release && /^[\w.+~-]+$/.test(release) ? byRelease : [])];
}

function symbolsOf(elf: ElfFile): ElfSymbol[] {
  const section = elf.sections.find(({ type }) => type === SectionType.symbols);
  return unlessDamaged(
    () => SymbolTable.read(elf, section).ofTypes([SymbolType.none, SymbolType.function, SymbolType.object]),
    () => [],
  );
}

/** perf gives a module's file where it finds one, and else its name in brackets. */
export function moduleName(recordedPath: string): string {
  return path.posix
    .basename(recordedPath)
    .replace(/^\[|\]$|\.ko(\.\w+)?$/g, "")
    .replaceAll("-", "_");
}

function absent(whose: string, why: string): Opened {
  return { absence: { code: "kernel-symbols-missing", message: `${whose} samples have no names. ${why}` } };
}
