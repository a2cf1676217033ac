// A profile in pprof's format (profile.proto), for `go tool pprof` and fleet tools. Each event gives two kinds of
// value: the sum of its periods, by which perf gives shares, and its number of samples.

import { gzipSync } from "node:zlib";
import * as pprof from "pprof-format";
import type { ProfileEvent } from "../api/event";
import type { StackSamples } from "../api/stacks";
import { getOrCreate } from "../base/collections";
import { estimateNote, placedLabel } from "./stacks";

const VALUES_PER_EVENT = 2;

export function writePprof(samples: StackSamples): Uint8Array {
  return gzipSync(new Writer(samples).encode());
}

class Writer {
  private readonly strings = new pprof.StringTable();
  private readonly functions = new Map<string, pprof.FunctionInput>();
  /** By a module's index. */
  private readonly mappingIds = new Map<number, number>();

  constructor(private readonly samples: StackSamples) {}

  encode(): Uint8Array {
    const { profile, locations, modules, problems } = this.samples;
    // A rate or a mean does not add up, so pprof cannot hold it.
    const events = profile.heatEvents.filter(({ ratio }) => !ratio);
    const location = locations.map((each, index) => ({
      id: index + 1,
      mappingId: getOrCreate(this.mappingIds, each.module, () => this.mappingIds.size + 1),
      address: BigInt.asUintN(64, BigInt(each.address ?? 0)),
      line: this.linesOf(each),
    }));
    const estimate = estimateNote(this.samples.estimate);
    return new pprof.Profile({
      sampleType: events.flatMap(({ shortName, kind }) => [
        { type: this.text(shortName), unit: this.text(kind === "timer" ? "nanoseconds" : "count") },
        { type: this.text(`${shortName}_samples`), unit: this.text("count") },
      ]),
      defaultSampleType: this.text(profile.mainEvent.shortName),
      sample: this.valuesByStack(events),
      // pprof takes the first mapping for the program, and `modules` begins with the hottest.
      mapping: modules
        .filter(({ index }) => this.mappingIds.has(index))
        .map((module) => this.mappingOf(module)),
      location,
      function: [...this.functions.values()],
      comment: [...problems.map(({ message }) => message), ...(estimate ? [estimate] : [])].map((text) =>
        this.text(text),
      ),
      stringTable: this.strings,
    }).encode();
  }

  private valuesByStack(events: ProfileEvent[]): pprof.SampleInput[] {
    const byStack = new Map<string, { locationId: number[]; value: number[] }>();
    for (const { locations, event, period, samples } of this.samples.stacks) {
      const { value } = getOrCreate(byStack, locations.join(), () => ({
        locationId: locations.map((index) => index + 1),
        value: new Array<number>(events.length * VALUES_PER_EVENT).fill(0),
      }));
      const column = events.findIndex(({ index }) => index === event) * VALUES_PER_EVENT;
      value[column] += period;
      value[column + 1] += samples;
    }
    return [...byStack.values()];
  }

  /** Innermost first. The last is the compiled function, under the name that it has everywhere else. */
  private linesOf({ function: id, frames }: StackSamples["locations"][number]): pprof.LineInput[] {
    const host = this.samples.functions[id];
    const inlined = frames.slice(0, -1).map((frame) => ({
      functionId: this.functionOf(frame.function, frame.symbol, frame.file),
      line: frame.line,
    }));
    const { file = "", line = 0 } = frames.at(-1) ?? {};
    return [...inlined, { functionId: this.functionOf(placedLabel(host), host.symbol ?? "", file), line }];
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
  private mappingOf({ index, path, buildId = "" }: StackSamples["modules"][number]): pprof.MappingInput {
    return {
      id: this.mappingIds.get(index),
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
