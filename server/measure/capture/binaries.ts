// Puts the binaries that a recording sampled into the store, with their sources: copied from this machine, or fetched
// from a host.

import fs from "node:fs";
import type { Workload } from "../../api/measuring";
import { causeOf, isSystemError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import type { ProfiledModule } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { Binary } from "../../read/binary/binary";
import { hasDebugInfo } from "../../read/binary/dwarf/sections";
import { ElfFile } from "../../read/binary/elf";
import { claim, newClaimName, trimBinaries } from "../../read/locate/binaries/claims";
import { BinaryStore } from "../../read/locate/binaries/store";
import { linkedParts } from "../../read/locate/binaries/storedParts";
import { trimSourceCopies } from "../../read/locate/source/hostCopies";
import { BinaryFetcher, uploadIdentityOf } from "./fetchBinaries";
import type { Host } from "./host/host";
import { copyLocalSources, fetchSources, type ListedSource, listSources } from "./sources";
import { LinkLostError } from "./ssh/connection";

/** Fetches the binaries of a recording that was made on a host, or of a process that may have its own files. */
export class Retrieval {
  private readonly fetcher: BinaryFetcher;

  /** `roots` are where the host has the files of any containers. */
  constructor(
    private readonly host: Host,
    private readonly workload: Workload | undefined,
    roots: string[],
    private readonly task: Task,
  ) {
    this.fetcher = new BinaryFetcher(host, new BinaryStore(), workload, roots, task);
  }

  /** Must come before the profile looks for its binaries. A file that is already here, byte for byte, is not moved. */
  bringBinaries(profile: Profile): Promise<Problem[]> {
    return withStore(async (store) => {
      await fs.promises.mkdir(store.folder, { recursive: true, mode: 0o700 });
      await this.fetcher.fetch(
        profile,
        filesOf(profile).map(({ recorded }) => recorded),
      );
    });
  }

  /** Keeps the binaries and sources. It comes once the stacks are unwound, since callers have sources too. */
  keep(profile: Profile): Promise<Problem[]> {
    const { host, workload, fetcher } = this;
    const isHere = host.alias === undefined;
    return withStore(async (store) => {
      const keeper = new Keeper(profile, store, ({ recorded }) => !isHere || fetcher.rootOf(recorded) !== "");
      for (const module of filesOf(profile)) await keeper.keep(module, () => fetcher.fetchLinked(module));
      const generated = isHere
        ? []
        : profile.sampledModules.filter(({ recorded }) => recorded.kind === "jit");
      const sources = listSources(profile, [...filesOf(profile), ...generated]);
      await fetchSources(host, this.inContainers(sources), "/", this.task);
      copyLocalSources(
        profile,
        sources.filter(
          ({ module, to }) =>
            (isHere || fetcher.isBuiltHere(module.recorded)) &&
            !(fetcher.rootOf(module.recorded) && fs.existsSync(to)),
        ),
      );
      const onHost = sources
        .filter(({ module }) => !isHere && !fetcher.uploadedAs(module.recorded))
        .map((source) => ({ ...source, program: fetcher.hostPathOf(source.module.recorded) }));
      await fetchSources(host.asUser, onHost, workload && "cwd" in workload ? workload.cwd : "", this.task);
      await keeper.claimAll(sources);
    });
  }

  /** A container's own sources come first. It may have none, if its program was built outside it. */
  private inContainers(sources: ListedSource[]): Parameters<typeof fetchSources>[1] {
    return sources.flatMap((source) => {
      const root = this.fetcher.rootOf(source.module.recorded);
      return root ? { ...source, root, program: this.fetcher.hostPathOf(source.module.recorded) } : [];
    });
  }
}

export function keepBinaries(profile: Profile): Promise<Problem[]> {
  return withStore(async (store) => {
    const keeper = new Keeper(profile, store);
    for (const module of filesOf(profile)) await keeper.keep(module);
    const sources = listSources(profile, filesOf(profile));
    copyLocalSources(profile, sources);
    await keeper.claimAll(sources);
  });
}

/** Comes before the run: the program may be rebuilt while it runs there, or before its recording is fetched. */
export function keepUpload(program: string): Promise<Problem[]> {
  return withStore(async (store) => {
    const elf = ElfFile.tryOpen(program);
    try {
      if (elf) store.pin(uploadIdentityOf(program), { code: await store.keep(elf), builtMs: elf.builtMs });
    } finally {
      elf?.close();
    }
  });
}

export async function withStore(fill: (store: BinaryStore) => Promise<void>): Promise<Problem[]> {
  const store = new BinaryStore();
  const startMs = Date.now();
  try {
    await fill(store);
    await trimBinaries(startMs);
    return [];
  } catch (error) {
    if (error instanceof LinkLostError) {
      const message = `${error.message} The recording is here, but some of its binaries or sources are not. Record again.`;
      return [{ code: "binaries-not-kept", message }];
    }
    if (!isSystemError(error)) throw error;
    const message =
      `Cannot keep the binaries in ${store.folder}: ${causeOf(error)}. ` +
      "This profile will not open after a rebuild. Make room there, or set XDG_CACHE_HOME.";
    return [{ code: "binaries-not-kept", message }];
  }
}

function filesOf({ usedModules }: Profile): ProfiledModule[] {
  return usedModules.filter(({ recorded }) => recorded.kind === "file");
}

/** Pins each module of one recording to its copy, and claims all that the recording needs. */
class Keeper {
  private readonly claimName = newClaimName();
  private readonly needed = new Set<string>();

  constructor(
    private readonly profile: Profile,
    private readonly store: BinaryStore,
    private readonly ranElsewhere?: (module: ProfiledModule) => boolean,
  ) {}

  async keep(module: ProfiledModule, fetchLinked?: () => Promise<void>): Promise<void> {
    const [{ store }, isFromHost] = [this, this.ranElsewhere?.(module)];
    const { recorded, binary } = module;
    if (!(binary instanceof Binary)) return;
    const code = await store.keep(binary.code);
    const other = binary.debug && (await store.keep(binary.debug));
    const debug = binary.debug && hasDebugInfo(binary.debug) ? other : undefined;
    const doubt = module.problems.find(({ code }) => code === "unverified-binary")?.message;
    store.pin(recorded, { code, debug, builtMs: binary.builtMs, isFromHost, doubt, claim: this.claimName });
    for (const file of [store.pinPathOf(recorded), store.fileAt(code), store.fileAt(other ?? code)])
      this.needed.add(file);
    await fetchLinked?.();
    for (const { elf, inStore } of linkedParts(module.linkedFiles())) {
      await store.keepAs(elf, inStore(store, recorded));
      this.needed.add(inStore(store, recorded));
    }
  }

  async claimAll(sources: ListedSource[]): Promise<void> {
    const { profile } = this;
    const startMs = Date.now();
    profile.sources.forget();
    const files = [...this.needed, ...sources.map(({ to }) => to), ...(profile.runtime?.kept.asked ?? [])];
    claim(
      this.claimName,
      profile.recording.path,
      files.filter((file) => fs.existsSync(file)),
    );
    await trimSourceCopies(startMs);
  }
}
