// The things that code is mapped from: programs, libraries, the kernel, anonymous memory.

import { getOrCreate } from "../support/collections";

export interface RecordedModule {
  index: number;
  path: string;
  /** Only a "file" can be opened for its symbols and code. */
  kind: "file" | "kernel" | "anonymous" | "special";
  buildId?: string;
  /** Which file had this path, where the kernel says so in place of a build id. */
  inode?: Inode;
  /** The raw timestamp of its first mapping, which tells this recording's copy from any other's. */
  firstMapped?: string;
}

export interface Inode {
  deviceMajor: number;
  deviceMinor: number;
  number: number;
}

export type ModuleIdentity = Pick<RecordedModule, "path" | "buildId" | "inode" | "firstMapped">;

export const KERNEL_PATH = "[kernel.kallsyms]";
export const UNKNOWN_PATH = "[unknown]";
const ANONYMOUS_PATH = /^(\/\/anon|\/dev\/zero|\/anon_hugepage|\/SYSV|\/memfd:|\[(heap|stack|anon))/;

export class ModuleTable {
  readonly all: RecordedModule[] = [];
  private readonly byIdentity = new Map<string, RecordedModule>();
  /** For samples outside every mapping. */
  readonly unknown = this.intern({ path: UNKNOWN_PATH }, "special");

  userModule(identity: ModuleIdentity): RecordedModule {
    if (ANONYMOUS_PATH.test(identity.path)) return this.intern({ path: "[anonymous]" }, "anonymous");
    return this.intern(identity, identity.path.startsWith("[") ? "special" : "file");
  }

  kernelModule(path: string): RecordedModule {
    // The kernel's own mapping has the name of its first symbol appended.
    return this.intern({ path: path.startsWith(KERNEL_PATH) ? KERNEL_PATH : path }, "kernel");
  }

  private intern(identity: ModuleIdentity, kind: RecordedModule["kind"]): RecordedModule {
    const key = [kind, identity.path, identity.buildId, identity.inode?.number].join("\0");
    return getOrCreate(this.byIdentity, key, () => {
      const module = { ...identity, kind, index: this.all.length };
      this.all.push(module);
      return module;
    });
  }
}

/** Whether a binary came with the operating system. */
export function isSystemPath(path: string): boolean {
  return /^(\/usr)?\/(lib|lib32|lib64|libexec|bin|sbin)\//.test(path);
}
