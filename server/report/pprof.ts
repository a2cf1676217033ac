// A profile in pprof's format (profile.proto), for `go tool pprof` and fleet tools. Each event gives two kinds of
// value: the sum of its periods, by which perf gives shares, and its number of samples.

import { gzipSync } from "node:zlib";
import * as pprof from "pprof-format";
import type { ProfileEvent } from "../api/event";
import type { ElfAddress } from "../base/address";
import { getOrCreate, sumBy } from "../base/collections";
import type { ProfiledFunction, ProfiledModule } from "../profile/module";
import type { Profile } from "../profile/profile";
import { callGraphOf } from "../profile/stacks/callGraph";
import { estimateNote } from "../profile/stacks/estimate";
import { stackProblems } from "../profile/stacks/gaps";
import { demangle } from "../read/binary/demangle";
import { placedLabel } from "./flame";

const VALUES_PER_EVENT = 2;

export function writePprof(profile: Profile): Uint8Array {
  // A rate or a mean does not add up, so pprof cannot hold it.
  const events = profile.heatEvents.filter(({ ratio }) => !ratio);
  const writer = new Writer(events);
  for (const event of events) {
    const graph = callGraphOf(profile, event);
    for (const { frames, period, samples } of graph?.stacks(event) ?? [])
      writer.add(frames, event, period, samples);
    if (!graph) for (const host of profile.functions()) addSites(writer, host, event);
  }
  return gzipSync(writer.encode(profile));
}

function addSites(writer: Writer, host: ProfiledFunction, event: ProfileEvent): void {
  const { index } = event;
  for (const { address, cost } of host.sites)
    writer.add([{ host, address }], event, cost.periods[index], cost.samples[index]);
  // Samples in a binary that was not found have no address.
  const rest = (kind: "periods" | "samples"): number =>
    host.cost[kind][index] - sumBy(host.sites, ({ cost }) => cost[kind][index]);
  writer.add([{ host, address: undefined }], event, rest("periods"), rest("samples"));
}

interface Spot {
  host: ProfiledFunction;
  address: ElfAddress | undefined;
}

class Writer {
  private readonly strings = new pprof.StringTable();
  private readonly samples = new Map<string, { locationId: number[]; value: number[] }>();
  private readonly locations: pprof.LocationInput[] = [];
  private readonly locationIds = new Map<ProfiledFunction, Map<ElfAddress | undefined, number>>();
  private readonly functions = new Map<string, pprof.FunctionInput>();
  private readonly mappingIds = new Map<ProfiledModule, number>();

  constructor(private readonly events: ProfileEvent[]) {}

  add(frames: Spot[], event: ProfileEvent, period: number, samples: number): void {
    if (samples === 0) return;
    const locationId = frames.map((frame) => this.locationOf(frame));
    const { value } = getOrCreate(this.samples, locationId.join(), () => ({
      locationId,
      value: new Array<number>(this.events.length * VALUES_PER_EVENT).fill(0),
    }));
    const column = this.events.indexOf(event) * VALUES_PER_EVENT;
    value[column] += period;
    value[column + 1] += samples;
  }

  encode(profile: Profile): Uint8Array {
    const { mainEvent } = profile;
    const problems = [...profile.problems, ...stackProblems(profile, mainEvent)];
    const estimate = estimateNote(profile, mainEvent);
    // pprof takes the first mapping for the program, and `modules` begins with the hottest.
    const modules = profile.modules.filter((module) => this.mappingIds.has(module));
    return new pprof.Profile({
      sampleType: this.events.flatMap(({ label, kind }) => [
        { type: this.text(label), unit: this.text(kind === "timer" ? "nanoseconds" : "count") },
        { type: this.text(`${label}_samples`), unit: this.text("count") },
      ]),
      defaultSampleType: this.text(mainEvent.label),
      sample: [...this.samples.values()],
      mapping: modules.map((module) => this.mappingOf(module)),
      location: this.locations,
      function: [...this.functions.values()],
      comment: [...problems.map(({ message }) => message), ...(estimate ? [estimate] : [])].map((text) =>
        this.text(text),
      ),
      stringTable: this.strings,
    }).encode();
  }

  private locationOf({ host, address }: Spot): number {
    const ids = getOrCreate(this.locationIds, host, () => new Map<ElfAddress | undefined, number>());
    return getOrCreate(ids, address, () =>
      this.locations.push({
        id: this.locations.length + 1,
        mappingId: getOrCreate(this.mappingIds, host.module, () => this.mappingIds.size + 1),
        address: BigInt.asUintN(64, BigInt(address ?? 0)),
        line: this.linesOf({ host, address }),
      }),
    );
  }

  /** Innermost first. The last is the compiled function, under the name that it has everywhere else. */
  private linesOf({ host, address }: Spot): pprof.LineInput[] {
    const frames = address === undefined ? [] : (host.module.binary?.framesAt(address) ?? []);
    const inlined = frames.slice(0, -1).map(({ symbol, file, line }) => ({
      functionId: this.functionOf(demangle(symbol), symbol, file),
      line,
    }));
    const { file = "", line = 0 } = frames.at(-1) ?? {};
    const symbol = host.routine?.symbols.at(0)?.name ?? "";
    return [...inlined, { functionId: this.functionOf(placedLabel(host), symbol, file), line }];
  }

  private functionOf(name: string, symbol: string, file: string): pprof.FunctionInput["id"] {
    return getOrCreate(this.functions, [name, symbol, file].join("\0"), () => ({
      id: this.functions.size + 1,
      name: this.text(name),
      systemName: this.text(symbol),
      filename: this.text(file),
    })).id;
  }

  /**
   * Addresses are the ELF file's own. pprof leaves them as they are if a mapping spans all memory, and it looks
   * nothing up again in one that says it has everything.
   */
  private mappingOf(module: ProfiledModule): pprof.MappingInput {
    const { path, buildId = "" } = module.recorded;
    return {
      id: this.mappingIds.get(module),
      memoryLimit: BigInt.asUintN(64, -1n),
      filename: this.text(path),
      buildId: this.text(buildId),
      hasFunctions: true,
      hasFilenames: true,
      hasLineNumbers: true,
      hasInlineFrames: true,
    };
  }

  private text(text: string): number {
    return this.strings.dedup(text);
  }
}
