// Copies of the binaries that we have recorded, so that a profile outlives a rebuild.
//
// A build id is not one file, so a copy is named by its content, and never changes. A pin tells which copy a module of
// one recording ran. Files named by a build id alone, as debuginfod gives them, are only candidates.

import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { cacheFolder } from "../../../base/cacheFolder";
import { copyOpenFile, digestOf } from "../../../base/copyFile";
import { unlessUnreadable } from "../../../base/inputFile";
import { readRecord, writeRecord } from "../../../base/recordFile";
import { buildIdKey } from "../../binary/buildId";
import type { Link } from "../../binary/dwarf/links";
import type { ElfFile } from "../../binary/elf";
import type { ModuleIdentity } from "../../perf/modules";

/** The version of the layout. */
const LAYOUT = "binaries-v1";
const COPY_NAME = /^[0-9a-f]{64}$/;

export interface Pin {
  /** The paths of the copies, within the store. */
  code: string;
  debug?: string;
  /** By this machine's clock. */
  builtMs: number;
  /** It ran on another machine, whose paths mean nothing here. */
  isFromHost?: boolean;
  /** Why it may not be the file that ran. */
  doubt?: string;
  /** The name of the recording's claim. */
  claim?: string;
}

export class BinaryStore {
  constructor(
    readonly folder = path.join(cacheFolder(), LAYOUT),
    private readonly runFolder?: string,
  ) {}

  /** For reading: a file in a kept run's folder stands in for the store's own. */
  behind(runFolder: string): BinaryStore {
    return new BinaryStore(this.folder, runFolder);
  }

  /** Whether a kept run has this binary. No build can write over that copy. */
  isInRun(module: ModuleIdentity): boolean {
    return this.inRun(module, "") !== undefined;
  }

  /** The file in the run, or else the one that goes by the module's key. */
  pathOf(module: ModuleIdentity): string {
    return this.inRun(module, "") ?? this.fileAt(keyOf(module));
  }

  debugPathOf(module: ModuleIdentity): string {
    return this.inRun(module, DEBUG_SUFFIX) ?? this.fileAt(keyOf(module) + DEBUG_SUFFIX);
  }

  /** A `.dwo` file belongs to one binary. A dwz file is shared by several, and is kept once. */
  linkedPathOf(module: ModuleIdentity, link: Link): string {
    if (link.kind === "split") return this.splitPathOf(module, splitSuffixOf(link));
    const inRun = this.runFolder && path.join(this.runFolder, sharedNameOf(link));
    return inRun && fs.existsSync(inRun) ? inRun : this.fileAt(sharedNameOf(link));
  }

  packagePathOf(module: ModuleIdentity): string {
    return this.splitPathOf(module, PACKAGE_SUFFIX);
  }

  fileAt(name: string): string {
    return path.join(this.folder, name);
  }

  pinOf(module: ModuleIdentity): Pin | undefined {
    const pin = module.use && readRecord<Pin>(this.pinPathOf(module));
    return typeof pin?.code === "string" && typeof pin.builtMs === "number" ? pin : undefined;
  }

  pin(module: ModuleIdentity, pin: Pin): void {
    writeRecord(this.pinPathOf(module), pin);
  }

  pinPathOf(module: ModuleIdentity): string {
    return this.fileAt(`pins/${hashOf([keyOf(module), module.path, module.use?.key])}.json`);
  }

  /** Every kept file with this build id. */
  copiesOf(buildId: string | undefined): string[] {
    const folder = this.fileAt(copyNameOf(buildId, ""));
    const names = unlessUnreadable(() => fs.readdirSync(folder)) ?? [];
    return names.filter((name) => COPY_NAME.test(name)).map((name) => path.join(folder, name));
  }

  /** The digests of the copies that may be of this file. Only reading all of it can tell which one is. */
  digestsLike({ buildId, file }: ElfFile): string[] {
    return this.copiesOf(buildId)
      .filter((copy) => unlessUnreadable(() => fs.statSync(copy).size) === file.size)
      .map((copy) => path.basename(copy));
  }

  /** Copies a file in, unless it is there, and returns the copy's name. */
  async keep(elf: ElfFile): Promise<string> {
    const isCopy = elf.path.startsWith(this.folder + path.sep) && COPY_NAME.test(path.basename(elf.path));
    const name = copyNameOf(elf.buildId, isCopy ? path.basename(elf.path) : digestOf(elf.file));
    await this.keepAs(elf, this.fileAt(name));
    return name;
  }

  /** For a name that only ever means one content. */
  async keepAs({ file, builtMs }: ElfFile, destination: string): Promise<void> {
    if (unlessUnreadable(() => fs.statSync(destination).size) === file.size) return;
    await fs.promises.mkdir(path.dirname(destination), { recursive: true, mode: 0o700 });
    await copyOpenFile(file, destination, builtMs);
  }

  private splitPathOf(module: ModuleIdentity, suffix: string): string {
    const pin = this.pinOf(module);
    return this.inRun(module, suffix) ?? this.fileAt((pin?.debug ?? pin?.code ?? keyOf(module)) + suffix);
  }

  private inRun(module: ModuleIdentity, suffix: string): string | undefined {
    const { runFolder } = this;
    if (runFolder === undefined) return undefined;
    const own = path.join(runFolder, ownKeyOf(module));
    const file = (fs.existsSync(own) ? own : path.join(runFolder, keyOf(module))) + suffix;
    return fs.existsSync(file) ? file : undefined;
  }
}

export const DEBUG_SUFFIX = ".debug";
export const PACKAGE_SUFFIX = ".dwp";

export function splitSuffixOf({ id }: Link): string {
  return `.${id}.dwo`;
}

export function sharedNameOf({ id }: Link): string {
  return `${id}.dwz`;
}

export function copyNameOf(buildId: string | undefined, digest: string): string {
  return `copies/${buildId ? buildIdKey(buildId) : "unidentified"}/${digest}`;
}

/** A binary with no build id is known only as "the file that this recording saw at this path". */
export function keyOf({ buildId, path, inode, firstMapped }: ModuleIdentity): string {
  return buildId ? buildIdKey(buildId) : `unidentified-${hashOf([path, inode?.number, firstMapped])}`;
}

/** For a module that shares its key with another file of the same recording. */
export function ownKeyOf(module: ModuleIdentity): string {
  return `${keyOf(module)}-${hashOf([module.path, module.firstMapped]).slice(0, 16)}`;
}

function hashOf(parts: (string | number | undefined)[]): string {
  return createHash("sha256").update(parts.join("\0")).digest("hex");
}
