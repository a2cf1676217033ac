// Where to look for the files that hold parts of a binary's debug info. Each is checked by its id before it is used.

import path from "node:path";
import type { ModuleIdentity } from "../perf/modules";
import { getOrCreate } from "../support/collections";
import { realPath } from "../support/inputFile";
import { baseName } from "../support/text";
import { buildIdPath, SYSTEM_DEBUG_FOLDER } from "./buildId";
import { clientCachePaths } from "./debuginfod/settings";
import type { Link } from "./dwarf/links";
import { ElfFile } from "./elf";
import type { BinaryStore } from "./store";

/** The files in the folders that the user named. */
export interface SuppliedFiles {
  all: () => string[];
  withBuildId: (buildId: string) => string[];
}

/** A build folder is seldom further above its programs. */
const MAX_ANCESTORS = 4;

export class LinkedFiles {
  private readonly opened = new Map<string, ElfFile | undefined>();

  /** `homes` are the paths that the binary and its debug file have, or had. */
  constructor(
    private readonly module: ModuleIdentity,
    private readonly homes: string[],
    private readonly supplied: SuppliedFiles,
    private readonly store: BinaryStore,
  ) {}

  /** They stay open until `close`: a package serves many units. */
  *candidatesFor(link: Link): Generator<ElfFile> {
    for (const file of link.kind === "split" ? this.splitPaths(link) : this.sharedPaths(link)) {
      const elf = getOrCreate(this.opened, file, () => ElfFile.tryOpen(file));
      // A file that is missing may yet be fetched.
      if (elf) yield elf;
      else this.opened.delete(file);
    }
  }

  close(): void {
    for (const elf of this.opened.values()) elf?.close();
  }

  private *splitPaths(link: Link): Generator<string> {
    yield this.store.linkedPathOf(this.module, link);
    yield this.store.packagePathOf(this.module);
    for (const home of this.homes)
      yield* [`${home}.dwp`, home.replace(/\.debug$/, ".dwp")].filter((file) => file !== home);
    // A folder that was mapped to `.` or `/proc/self/cwd` says nothing of where the build was.
    if (link.folder?.startsWith("/") && !link.folder.startsWith("/proc/"))
      yield path.resolve(link.folder, link.path);
    for (const home of this.homes) {
      for (let up = 0; up <= MAX_ANCESTORS; up++)
        yield path.resolve(path.dirname(home), "../".repeat(up), link.path);
      yield path.join(path.dirname(home), baseName(link.path));
    }
    yield* this.suppliedNamesakes(link);
    yield* this.supplied.all().filter((file) => file.endsWith(".dwp"));
  }

  private *sharedPaths(link: Link): Generator<string> {
    yield this.store.linkedPathOf(this.module, link);
    for (const home of this.homes) {
      // A `.build-id` tree is made of links, and the path starts from the file itself.
      const folder = path.dirname(realPath(home));
      yield* [path.resolve(folder, link.path), path.join(folder, baseName(link.path))];
    }
    yield `${SYSTEM_DEBUG_FOLDER}/${buildIdPath(link.id)}.debug`;
    yield* clientCachePaths(link.id, "debuginfo");
    yield* this.supplied.withBuildId(link.id);
    yield* this.suppliedNamesakes(link);
  }

  private suppliedNamesakes(link: Link): string[] {
    const name = baseName(link.path);
    return this.supplied.all().filter((file) => baseName(file) === name);
  }
}
