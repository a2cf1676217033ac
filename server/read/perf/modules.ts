// The things that code is mapped from: programs, libraries, the kernel, anonymous memory.

import { getOrCreate } from "../../base/collections";
import { BEFORE_RECORDING } from "./clock";

export interface RecordedModule {
  index: number;
  path: string;
  /** A "jit" module is the part of anonymous memory that a perf map or jitdump, its `path`, accounts for. */
  kind: "file" | "kernel" | "anonymous" | "jit" | "special";
  buildId?: string;
  /** Which file had this path, where the kernel says so in place of a build id. */
  inode?: Inode;
  /** The raw timestamp of its first mapping, which tells this recording's copy from any other's. */
  firstMapped?: string;
  /** Where the kernel, or one of its modules, was mapped. For the kernel, `offset` is the address of `symbol`. */
  placement?: { start: number; offset: number; symbol?: string };
  /** Set for the vDSO of 32-bit processes, which is another image than that of 64-bit ones. */
  is32Bit?: boolean;
  /** Set for a file that a process mapped. */
  use?: FileUse;
}

/** What the mappings of a file tell about it. */
export interface FileUse {
  /** Tells it from the modules of every other recording, also of the same process. */
  key: string;
  /** The file offsets that its mappings span. */
  offsets: { start: number; end: number };
  /** When it was first and last mapped, in the recording's nanoseconds. */
  times: Span;
  /** The times of all the recording's mappings, forks and exits. */
  recorded: Span;
}

interface Span {
  first: number;
  last: number;
}

export interface Inode {
  deviceMajor: number;
  deviceMinor: number;
  number: number;
  /** It changes when a file system gives the number to a new file. Absent where perf read the mapping from /proc. */
  generation?: number;
}

export type ModuleIdentity = Pick<
  RecordedModule,
  "path" | "buildId" | "inode" | "firstMapped" | "placement" | "is32Bit" | "use"
>;

export const KERNEL_PATH = "[kernel.kallsyms]";
export const VDSO_PATH = "[vdso]";
export const UNKNOWN_PATH = "[unknown]";
const ANONYMOUS_PATH = /^(\/\/anon|\/dev\/zero|\/anon_hugepage|\/SYSV|\[(heap|stack|anon))/;
/** .NET's precompiled code is in no ELF file, and is described like the code that it generates. */
const ASSEMBLY_PATH = /\.dll$/;
const NANOSECONDS_PER_MS = 1e6;
const MEMFD_PREFIX = "/memfd:";
/** The kernel adds it to the path of a file that has no name any more. */
const DELETED_SUFFIX = / \(deleted\)$/;

export class ModuleTable {
  readonly all: RecordedModule[] = [];
  private readonly byIdentity = new Map<string, RecordedModule>();
  private readonly generations = new Map<string, number>();
  private readonly recorded: Span = { first: Infinity, last: -Infinity };
  /** For samples outside every mapping. */
  readonly unknown = this.intern({ path: UNKNOWN_PATH }, "special");

  /** A memfd holds generated code, unless it has a build id or `isProgram`: the first thing that its process mapped. */
  userModule(identity: ModuleIdentity, isProgram = false): RecordedModule {
    const { path, buildId } = identity;
    if (ANONYMOUS_PATH.test(path) || (path.startsWith(MEMFD_PREFIX) && !buildId && !isProgram))
      return this.intern({ path: "[anonymous]" }, "anonymous");
    if (ASSEMBLY_PATH.test(path) && !buildId) return this.intern({ path }, "anonymous");
    return this.intern(identity, path.startsWith("[") ? "special" : "file");
  }

  noteMapping(module: RecordedModule, key: string, { start, end }: FileUse["offsets"], time: number): void {
    module.use ??= {
      key,
      offsets: { start, end },
      times: { first: time, last: time },
      recorded: this.recorded,
    };
    const { offsets, times } = module.use;
    offsets.start = Math.min(offsets.start, start);
    offsets.end = Math.max(offsets.end, end);
    widen(times, time);
  }

  noteTime(time: number): void {
    if (time !== BEFORE_RECORDING) widen(this.recorded, time);
  }

  kernelModule({ path, buildId }: ModuleIdentity, start: number, offset: number): RecordedModule {
    // The kernel's own mapping has the name of its first symbol appended.
    const symbol = path.startsWith(KERNEL_PATH) ? path.slice(KERNEL_PATH.length) : undefined;
    const placement = { start, offset, symbol };
    return this.intern({ path: symbol === undefined ? path : KERNEL_PATH, buildId, placement }, "kernel");
  }

  /** A new one each time: a jitdump needs several where it reuses addresses. */
  generatedModule(identity: ModuleIdentity): RecordedModule {
    return this.add(identity, "jit");
  }

  private intern(identity: ModuleIdentity, kind: RecordedModule["kind"]): RecordedModule {
    const key = [kind, identity.path, identity.buildId, identity.inode?.number, identity.is32Bit].join("\0");
    // A mapping with no generation is taken for the first file that had this inode.
    const generation = identity.inode?.generation;
    const isFirst = !generation || getOrCreate(this.generations, key, () => generation) === generation;
    return getOrCreate(this.byIdentity, isFirst ? key : `${key}\0${generation}`, () =>
      this.add(identity, kind),
    );
  }

  private add(identity: ModuleIdentity, kind: RecordedModule["kind"]): RecordedModule {
    const module = { ...identity, kind, index: this.all.length };
    this.all.push(module);
    return module;
  }
}

function widen(span: Span, time: number): void {
  span.first = Math.min(span.first, time);
  span.last = Math.max(span.last, time);
}

/** The recording went on for at least this long after the file was first mapped. */
export function msSinceMapped({ use }: RecordedModule): number {
  if (!use) return 0;
  return Math.max(0, use.recorded.last - Math.max(use.times.first, use.recorded.first)) / NANOSECONDS_PER_MS;
}

/** Whether it ran with no name: from memory, or after it had been deleted. */
export function isNameless({ path }: ModuleIdentity): boolean {
  return DELETED_SUFFIX.test(path) || path.startsWith(MEMFD_PREFIX);
}

/** The path that a file had before it was deleted, or the name that a memfd was given. */
export function formerPathOf({ path }: ModuleIdentity): string {
  return path.replace(DELETED_SUFFIX, "").replace(MEMFD_PREFIX, "/");
}

/** Whether a binary came with the operating system. */
export function isSystemPath(path: string): boolean {
  return /^(\/usr)?\/(lib|lib32|lib64|libexec|bin|sbin)\//.test(path);
}
