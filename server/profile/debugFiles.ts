// Fills the gaps of a profile's hot modules from debuginfod, if the user has named a server.

import fs from "node:fs";
import path from "node:path";
import { groupBy, sumBy } from "../base/collections";
import type { Problem } from "../base/problem";
import { encodeName } from "../base/rawNames";
import type { Task } from "../base/task";
import { baseName } from "../base/text";
import { Binary } from "../read/binary/binary";
import { isSameBuild, withoutPadding } from "../read/binary/buildId";
import { hasDebugInfo } from "../read/binary/dwarf/sections";
import { ElfFile } from "../read/binary/elf";
import { trimBinaries } from "../read/locate/binaries/claims";
import { BinaryStore } from "../read/locate/binaries/store";
import { DebuginfodClient } from "../read/locate/debuginfod/client";
import { readSettings } from "../read/locate/debuginfod/settings";
import { MAX_SOURCE_BYTES } from "../read/locate/source/finder";
import { hostCopyPath } from "../read/locate/source/hostCopies";
import type { ProfiledModule } from "./module";
import type { Profile } from "./profile";

/** This is a share of any one event. A debug file can be hundreds of megabytes, which a few stray samples are not worth. */
const MIN_SHARE = 0.01;
const MAX_SOURCE_FILES = 20;
const MAX_SOURCE_FUNCTIONS = 50;

/** Must come before the profile looks for its binaries. The task's signal ends it, and what has arrived is used. */
export async function fetchDebugFiles(profile: Profile, task: Task): Promise<Problem[]> {
  const settings = readSettings();
  if (settings.servers.length === 0) return [];
  const startMs = Date.now();
  const fetcher = new Fetcher(profile, new DebuginfodClient(settings, task));
  for (const module of profile.sampledModules) {
    const isHot = profile.events.some(({ index }) => module.cost.shareOf(profile.total, index) >= MIN_SHARE);
    if (isHot && module.recorded.kind === "file") await fetcher.complete(module);
  }
  profile.sources.forget();
  await trimBinaries(startMs);
  return fetcher.client.problems;
}

class Fetcher {
  private readonly store = new BinaryStore();

  constructor(
    private readonly profile: Profile,
    readonly client: DebuginfodClient,
  ) {}

  async complete(module: ProfiledModule): Promise<void> {
    const { recorded, name } = module;
    if (recorded.buildId && !this.look(module).hasCode)
      await this.fetchElf(
        withoutPadding(recorded.buildId),
        "executable",
        name,
        this.store.pathOf(recorded),
        (elf) => elf.hasCode,
      );
    const { buildId, hasLines } = this.look(module);
    if (!buildId) return;
    if (!hasLines)
      await this.fetchElf(
        buildId,
        "debuginfo",
        `the debug info of ${name}`,
        this.store.debugPathOf(recorded),
        hasDebugInfo,
      );
    const { binary } = module;
    if (!(binary instanceof Binary)) return;
    // With no addresses, the only link is to dwz's shared file.
    for (const { link } of binary.linkedFiles([]).filter(({ elf }) => !elf))
      await this.fetchElf(
        link.id,
        "debuginfo",
        `the shared debug info of ${name}`,
        this.store.linkedPathOf(recorded, link),
        () => true,
      );
    await this.fetchSources(module, buildId);
  }

  /** What is on this machine now. The module itself would remember a miss. */
  private look({ recorded }: ProfiledModule): { hasCode: boolean; hasLines: boolean; buildId?: string } {
    const { code, debug } = this.profile.locator.locate(recorded);
    code?.close();
    debug?.close();
    return {
      hasCode: code !== undefined,
      hasLines: code !== undefined && hasDebugInfo(debug ?? code),
      buildId: code?.buildId,
    };
  }

  private fetchElf(
    buildId: string,
    resource: string,
    title: string,
    destination: string,
    isOfKind: (elf: ElfFile) => boolean,
  ): Promise<boolean> {
    const isRight = (file: string): boolean => {
      const elf = ElfFile.find([file], (elf) => isSameBuild(elf.buildId, buildId) && isOfKind(elf));
      elf?.close();
      return elf !== undefined;
    };
    return this.client.fetch({ buildId, resource, title, destination, isRight });
  }

  private async fetchSources(module: ProfiledModule, buildId: string): Promise<void> {
    for (const file of this.missingSources(module).slice(0, MAX_SOURCE_FILES)) {
      const resource = `source${path.posix.normalize(file).split("/").map(encodeSegment).join("/")}`;
      const destination = hostCopyPath(module.recorded, file);
      const request = { buildId, resource, title: baseName(file), destination, maxBytes: MAX_SOURCE_BYTES };
      // It is the text that was compiled, so it must not look newer than the build.
      if (await this.client.fetch(request)) await fs.promises.utimes(destination, new Date(), 0);
    }
  }

  /** Hottest first. The protocol knows only absolute paths. */
  private missingSources(module: ProfiledModule): string[] {
    const functions = module.functions().toSorted((a, b) => b.cost.sampleCount - a.cost.sampleCount);
    const hits = functions
      .slice(0, MAX_SOURCE_FUNCTIONS)
      .flatMap(({ sites }) => sites)
      .flatMap(({ address, cost }) =>
        (module.binary?.framesAt(address) ?? []).map((frame) => ({ frame, cost })),
      );
    return [...groupBy(hits, ({ frame }) => frame.file)]
      .filter(
        ([file, [{ frame }]]) => file.startsWith("/") && !this.profile.sources.find(frame, module.recorded),
      )
      .map(([file, inFile]) => ({ file, samples: sumBy(inFile, ({ cost }) => cost.sampleCount) }))
      .sort((a, b) => b.samples - a.samples)
      .map(({ file }) => file);
  }
}

/** As `encodeURIComponent`, but of bytes: a name need not be UTF-8. */
function encodeSegment(name: string): string {
  const escape = (byte: string): string => `%${Buffer.from(byte, "latin1").toString("hex").toUpperCase()}`;
  return encodeName(name)
    .toString("latin1")
    .replace(/[^\w.~-]/g, escape);
}
