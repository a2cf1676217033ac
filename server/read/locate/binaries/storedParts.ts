// The files that hold the rest of a binary's debug info, and where in a store each belongs.

import type { LinkedFile } from "../../binary/dwarf/debugInfo";
import { SplitFile } from "../../binary/dwarf/split";
import type { ElfFile } from "../../binary/elf";
import type { ModuleIdentity } from "../../perf/modules";
import { type BinaryStore, PACKAGE_SUFFIX, sharedNameOf, splitSuffixOf } from "./store";

interface LinkedPart {
  elf: ElfFile;
  inStore: (store: BinaryStore, module: ModuleIdentity) => string;
  /** `key` is what the run calls the binary. */
  nameInRun: (key: string) => string;
}

/** The next build overwrites `.dwo` files. Links whose files were not found are left out. */
export function linkedParts(files: LinkedFile[]): LinkedPart[] {
  return files.flatMap(({ link, elf }): LinkedPart[] => {
    if (!elf) return [];
    if (new SplitFile(elf).isPackage)
      return [
        {
          elf,
          inStore: (store, module) => store.packagePathOf(module),
          nameInRun: (key) => key + PACKAGE_SUFFIX,
        },
      ];
    const nameInRun = (key: string): string =>
      link.kind === "split" ? key + splitSuffixOf(link) : sharedNameOf(link);
    return [{ elf, inStore: (store, module) => store.linkedPathOf(module, link), nameInRun }];
  });
}
