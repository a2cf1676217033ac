// Where to look for the files that hold parts of a binary's debug info. Each is checked by its id before it is used.

import path from "node:path";
import { getOrCreate } from "../../../base/collections";
import { realPath } from "../../../base/inputFile";
import { baseName } from "../../../base/text";
import { buildIdPath, SYSTEM_DEBUG_FOLDER } from "../../binary/buildId";
import type { Candidate, Link } from "../../binary/dwarf/links";
import { ElfFile } from "../../binary/elf";
import type { ModuleIdentity } from "../../perf/modules";
import { clientCachePaths } from "../debuginfod/settings";
import type { BinaryStore } from "./store";

/** The files in the folders that the user named. */
interface SuppliedFiles {
  all: () => string[];
  withBuildId: (buildId: string) => string[];
}

interface Place {
  file: string;
  isOutdated?: (elf: ElfFile) => boolean;
}

/** A build folder is seldom further above its programs. */
const MAX_ANCESTORS = 4;

export class LinkedFiles {
  private readonly opened = new Map<string, ElfFile | undefined>();

  /** `homes` are the paths that the binary and its debug file have, or had. `holder` has the links. */
  constructor(
    private readonly module: ModuleIdentity,
    private readonly holder: ElfFile,
    private readonly homes: string[],
    private readonly supplied: SuppliedFiles,
    private readonly store: BinaryStore,
  ) {}

  /** They stay open until `close`: a package serves many units. */
  *candidatesFor(link: Link): Generator<Candidate> {
    const places = link.kind === "split" ? this.splitPlaces(link) : this.sharedPlaces(link);
    for (const { file, isOutdated } of places) {
      const elf = getOrCreate(this.opened, file, () => ElfFile.tryOpen(file));
      // A file that is missing may yet be fetched.
      if (elf) yield { elf, isOutdated: isOutdated?.(elf) === true };
      else this.opened.delete(file);
    }
  }

  close(): void {
    for (const elf of this.opened.values()) elf?.close();
  }

  /**
   * A unit can keep its id through an edit, so dates count too: a `.dwo` file is written before its program, and a
   * package after it. What we kept, and what the user supplied, was copied, so its date says nothing.
   */
  private *splitPlaces(link: Link): Generator<Place> {
    const { holder } = this;
    const isRecompiled = ({ builtMs }: ElfFile): boolean => builtMs > holder.builtMs + 1;
    // A separate debug file may be made after the package.
    const isLeftOver = ({ builtMs }: ElfFile): boolean => holder.hasCode && builtMs + 1 < holder.builtMs;
    yield { file: this.store.linkedPathOf(this.module, link) };
    yield { file: this.store.packagePathOf(this.module) };
    // A folder that was mapped to `.` or `/proc/self/cwd` says nothing of where the build was.
    const hasFolder = link.folder?.startsWith("/") === true && !link.folder.startsWith("/proc/");
    const compiledAs = hasFolder ? path.resolve(link.folder ?? "", link.path) : undefined;
    if (compiledAs) yield { file: compiledAs, isOutdated: isRecompiled };
    for (const home of this.homes) {
      for (const file of [`${home}.dwp`, home.replace(/\.debug$/, ".dwp")])
        if (file !== home) yield { file, isOutdated: isLeftOver };
    }
    for (const home of this.homes.map((each) => path.dirname(each))) {
      for (let up = 0; up <= MAX_ANCESTORS; up++)
        yield { file: path.resolve(home, "../".repeat(up), link.path), isOutdated: isRecompiled };
      yield { file: path.join(home, baseName(link.path)), isOutdated: isRecompiled };
    }
    for (const file of [
      ...this.suppliedNamesakes(link),
      ...this.supplied.all().filter((each) => each.endsWith(".dwp")),
    ])
      if (!compiledAs || realPath(file) !== realPath(compiledAs)) yield { file };
  }

  private *sharedPlaces(link: Link): Generator<Place> {
    for (const file of this.sharedPaths(link)) yield { file };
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
