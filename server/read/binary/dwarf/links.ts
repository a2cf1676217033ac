// What debug info says about the other files that hold parts of it.

import { Cursor } from "../../../base/cursor";
import { unlessDamaged } from "../../../base/errors";
import type { ElfFile } from "../elf";
import { Attribute } from "./constants";
import type { Unit } from "./unit";

export interface Link {
  /** "split" is one unit's `.dwo` file. "shared" is what `dwz -m` took out of several binaries. */
  kind: "split" | "shared";
  /** A relative one starts from `folder`, or else from the debug file's. */
  path: string;
  folder?: string;
  /** In hexadecimal, and so safe in a file name. */
  id: string;
}

/** A file that a link may mean. One that `isOutdated` is from another build by its date, whatever its id. */
export interface Candidate {
  elf: ElfFile;
  isOutdated: boolean;
}

/** As long as any hash in use, and short enough for a file name. */
const MAX_ID_BYTES = 64;

export function splitLinkOf(unit: Unit): Link | undefined {
  const root = unit.root();
  const path = unit.string(root.get(Attribute.dwoName) ?? root.get(Attribute.gnuDwoName));
  if (path === undefined || unit.splitId === undefined) return undefined;
  const folder = unit.string(root.get(Attribute.compilationDirectory));
  return { kind: "split", path, folder, id: Math.abs(unit.splitId).toString(16) };
}

/** From GNU's `.gnu_debugaltlink`, or DWARF 5's `.debug_sup`. */
export function sharedLinkOf(elf: ElfFile): Link | undefined {
  const gnu = elf.section(".gnu_debugaltlink");
  const section = gnu ?? elf.section(".debug_sup");
  if (!section) return undefined;
  return unlessDamaged<Link | undefined>(
    () => {
      // The standard's section starts with a version, and a flag for which end of the link this is.
      const cursor = new Cursor(elf.contentsOf(section), gnu ? 0 : 3);
      const path = cursor.string();
      const id = cursor.take(gnu ? cursor.remaining : cursor.uleb()).toString("hex", 0, MAX_ID_BYTES);
      return { kind: "shared", path, id };
    },
    () => undefined,
  );
}

/** A shared file of the standard's kind repeats the link's id, with no path. */
export function isSharedFileFor({ id }: Link, elf: ElfFile): boolean {
  const own = sharedLinkOf(elf);
  return elf.buildId === id || (own?.path === "" && own.id === id);
}
