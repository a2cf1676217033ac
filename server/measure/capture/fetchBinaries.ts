// Brings the files that ran on a host into the store. The host's digest of a file tells whether it is here already:
// neither its path nor its build id does.

import fs from "node:fs";
import path from "node:path";
import type { Workload } from "../../api/measuring";
import { digestOf } from "../../base/copyFile";
import type { Task } from "../../base/task";
import { baseName } from "../../base/text";
import { partialPathIn } from "../../base/wholeFile";
import type { ProfiledModule } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { isSameBuild } from "../../read/binary/buildId";
import { describes, isLinked, linkedDebugPaths, systemDebugPaths } from "../../read/binary/debugFile";
import { hasDebugInfo } from "../../read/binary/dwarf/sections";
import { ElfFile } from "../../read/binary/elf";
import { fitsMappings, successorOf } from "../../read/locate/binaries/evidence";
import { commandFilesOf } from "../../read/locate/binaries/locator";
import { writtenLater } from "../../read/locate/binaries/locatorProblems";
import { type BinaryStore, copyNameOf, type Pin } from "../../read/locate/binaries/store";
import {
  formerPathOf,
  isNameless,
  type ModuleIdentity,
  msSinceMapped,
  type RecordedModule,
} from "../../read/perf/modules";
import type { Host } from "./host/host";
import { quote } from "./host/shell";
import { describeFiles, download, type HostFile } from "./host/transfer";
import { uploadsOf } from "./workloadJob";

/** A shell tells time in whole seconds. */
const SLACK_MS = 2000;

/** A file of the host, now in the store. `localMs` is the date of the same file on this machine, if there is one. */
type Arrival = { name: string; file: HostFile; localMs?: number };

/** Stands for the copy that this process made of a program before uploading it. */
export function uploadIdentityOf(program: string): ModuleIdentity {
  const never = { first: 0, last: 0 };
  const use = { key: `upload ${process.pid}`, offsets: { start: 0, end: 0 }, times: never, recorded: never };
  return { path: program, use };
}

export class BinaryFetcher {
  /** By the key of its use, which stays when the recording is read again. */
  private readonly builtHere = new Set<string | undefined>();
  private readonly hostPaths = new Map<string | undefined, string>();

  constructor(
    private readonly host: Host,
    private readonly store: BinaryStore,
    private readonly workload: Workload | undefined,
    private readonly roots: string[],
    private readonly task: Task,
  ) {}

  /** Pins each module whose file can be had. */
  async fetch(profile: Profile, modules: RecordedModule[]): Promise<void> {
    const places = new Map<RecordedModule, string[]>();
    for (const module of modules)
      places.set(module, this.uploadedAs(module) ? [] : await this.placesOf(profile, module));
    const files = await describeFiles(this.host, [...places.values()].flat(), this.task);
    for (const [module, paths] of places) {
      const pin =
        (await this.uploadPinOf(profile, module)) ??
        (await this.fetchOne(
          profile,
          module,
          paths.flatMap((each) => files.get(each) ?? []),
        ));
      if (pin)
        this.store.pin(module, {
          ...pin,
          isFromHost: this.host.alias !== undefined || this.rootOf(module) !== "",
        });
    }
  }

  /** Whether the file was on this machine before it was on the host, so that the sources here are its own. */
  isBuiltHere(module: RecordedModule): boolean {
    return this.builtHere.has(module.use?.key);
  }

  /** Where the host still has the very file that ran. Its own path may hold a later build. */
  hostPathOf(module: RecordedModule): string | undefined {
    return module.kind === "file" ? this.hostPaths.get(module.use?.key) : module.path;
  }

  /** Where the host has the files of the container that it ran in. Empty if it ran in none. */
  rootOf(module: RecordedModule): string {
    return this.roots.find((root) => this.hostPaths.get(module.use?.key) === root + module.path) ?? "";
  }

  /** The local path of the file, if this module is one that we uploaded. */
  uploadedAs({ path: remote }: RecordedModule): string | undefined {
    const isCopyOf = (local: string): boolean => path.posix.basename(remote) === baseName(local);
    return remote.includes("/asmheat-run-") ? uploadsOf(this.workload).find(isCopyOf) : undefined;
  }

  /** A `.dwo` file on this machine can be of another build and have the same id, so the host's comes first. */
  async fetchLinked(profiled: ProfiledModule): Promise<void> {
    const { store } = this;
    const module = profiled.recorded;
    const program = this.hostPathOf(module);
    if (program === undefined) return;
    const isWanted = (file: { elf?: ElfFile }): boolean =>
      !file.elf || (!this.isBuiltHere(module) && !file.elf.path.startsWith(store.folder));
    const links = profiled
      .linkedFiles()
      .filter(isWanted)
      .map(({ link }) => link);
    const files = links.map((link) => ({
      from:
        this.rootOf(module) +
        path.posix.resolve(path.posix.dirname(module.path), link.folder ?? "", link.path),
      to: store.linkedPathOf(module, link),
      compareWith: link.kind === "split" ? program : undefined,
    }));
    const arrived = await download(this.host, files, this.task);
    // A unit that was compiled again can keep its id. A package is made after its program.
    const isCurrent = ({ isNewer }: { isNewer: boolean }): boolean => !isNewer;
    const hasAll = arrived.filter(isCurrent).length === files.length;
    const bundle = {
      from: `${this.rootOf(module)}${module.path}.dwp`,
      to: store.packagePathOf(module),
      compareWith: program,
    };
    const bundles =
      hasAll || !links.some(({ kind }) => kind === "split")
        ? []
        : await download(this.host, [bundle], this.task);
    const isPackageOld = ({ isOlder }: { isOlder: boolean }): boolean => isOlder && profiled.hasOwnDebugInfo;
    for (const { to } of [...arrived.filter((file) => !isCurrent(file)), ...bundles.filter(isPackageOld)])
      await fs.promises.rm(to, { force: true });
    if (arrived.length + bundles.length === 0) return;
    // A binary can name any path. Only what turns out to have the right id stays.
    const used = new Set(profiled.linkedFiles().map(({ elf }) => elf?.path));
    for (const { to } of [...arrived, ...bundles])
      if (!used.has(to)) await fs.promises.rm(to, { force: true });
  }

  /** Its debug file is beside the original, where nothing would look for it later. */
  private async uploadPinOf(profile: Profile, module: RecordedModule): Promise<Pin | undefined> {
    const program = this.uploadedAs(module);
    const pin = program === undefined ? undefined : this.store.pinOf(uploadIdentityOf(program));
    if (program === undefined || !pin) return undefined;
    this.builtHere.add(module.use?.key);
    const { code, debug } = profile.locator.locate({
      ...module,
      ...uploadIdentityOf(program),
      buildId: undefined,
      inode: undefined,
      firstMapped: undefined,
    });
    try {
      return { ...pin, debug: debug && hasDebugInfo(debug) ? await this.store.keep(debug) : undefined };
    } finally {
      code?.close();
      debug?.close();
    }
  }

  private async fetchOne(
    profile: Profile,
    module: RecordedModule,
    files: HostFile[],
  ): Promise<Pin | undefined> {
    const { buildId } = module;
    const isLate = ({ ageMs = Infinity }: HostFile): boolean => ageMs + SLACK_MS < msSinceMapped(module);
    // Only a build id that the kernel read as it mapped the file can vouch for one that has changed since.
    const isIdSound = buildId !== undefined && !module.inode;
    const isReplaced = (file: HostFile): boolean =>
      !file.path.startsWith("/proc/") &&
      (isLate(file) || successorOf(module, profile.recording) !== undefined);
    const isRight = (elf: ElfFile): boolean =>
      elf.hasCode && (!buildId || isSameBuild(elf.buildId, buildId)) && fitsMappings(elf, module);
    const local = [...profile.locator.candidates(module)];
    const usable = files.filter((file) => isIdSound || !isReplaced(file));
    const arrival = await this.firstOf(usable, buildId, local, isRight);
    if (!arrival) return undefined;
    const { name, file, localMs = Infinity } = arrival;
    this.hostPaths.set(module.use?.key, file.path);
    const hostMs = Date.now() - (file.ageMs ?? 0) + SLACK_MS;
    if (localMs <= hostMs) this.builtHere.add(module.use?.key);
    const doubt = isLate(file) ? writtenLater(module).message : undefined;
    return {
      code: name,
      debug: await this.fetchDebugFile(module, name),
      builtMs: Math.min(hostMs, localMs),
      doubt,
    };
  }

  private async fetchDebugFile(module: RecordedModule, codeName: string): Promise<string | undefined> {
    const code = ElfFile.tryOpen(this.store.fileAt(codeName));
    try {
      if (!code || hasDebugInfo(code)) return undefined;
      const root = this.rootOf(module);
      const [system, linked] = [systemDebugPaths(code), linkedDebugPaths(formerPathOf(module), code)].map(
        (paths) => (root ? [...paths.map((each) => root + each), ...paths] : paths),
      );
      const files = await describeFiles(this.host, [...system, ...linked], this.task);
      const fetchFrom = (paths: string[], fits: typeof describes): Promise<Arrival | undefined> =>
        this.firstOf(
          paths.flatMap((each) => files.get(each) ?? []),
          code.buildId,
          paths,
          (elf) => hasDebugInfo(elf) && fits(elf, code),
        );
      return ((await fetchFrom(system, describes)) ?? (await fetchFrom(linked, isLinked)))?.name;
    } finally {
      code?.close();
    }
  }

  /** A running process may be in a container, or its program may have been replaced or deleted since it started. */
  private async placesOf(profile: Profile, module: RecordedModule): Promise<string[]> {
    const { workload } = this;
    const file = module.path;
    const contained = this.roots.map((root) => root + file);
    if (!workload || !("pid" in workload)) {
      if (!isNameless(module)) return [...contained, file];
      const cwd = workload?.cwd.startsWith("/") ? workload.cwd : "/";
      return module.buildId ? [formerPathOf(module), ...commandFilesOf(profile.recording, cwd)] : [];
    }
    const process = `/proc/${workload.pid}`;
    const others = isNameless(module) ? `${process}/map_files/* ${process}/fd/*` : "";
    const { reports } = await this.host.ask(`
for link in ${process}/exe ${others}; do
  case $(ls -l "$link" 2>/dev/null) in *${quote(` -> ${file}`)}) [ -r "$link" ] && report link "$link" && break ;; esac
done`);
    return [...contained, ...(reports.length > 0 ? [reports[0].value] : [`${process}/root${file}`, file])];
  }

  /** The first of the host's `files` that `isRight`. `local` are the files here that may be the same. */
  private async firstOf(
    files: HostFile[],
    buildId: string | undefined,
    local: string[],
    isRight: (elf: ElfFile) => boolean,
  ): Promise<Arrival | undefined> {
    const { store } = this;
    const to = partialPathIn(store.folder);
    for (const file of files) {
      const isSame = (elf: ElfFile): boolean =>
        elf.file.size === file.size && digestOf(elf.file) === file.digest;
      const twin = ElfFile.find(new Set(local.filter((each) => !each.startsWith(store.folder))), isSame);
      const kept = file.digest ? [store.fileAt(copyNameOf(buildId, file.digest))] : [];
      let elf = twin ?? ElfFile.find(kept, (copy) => copy.file.size === file.size);
      try {
        if (!elf && (await download(this.host, [{ from: file.path, to }], this.task)).length > 0)
          elf = ElfFile.tryOpen(to);
        if (elf && isRight(elf)) return { name: await store.keep(elf), file, localMs: twin?.builtMs };
      } finally {
        elf?.close();
        await fs.promises.rm(to, { force: true });
      }
    }
    return undefined;
  }
}
