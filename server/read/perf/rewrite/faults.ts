// Collects the page faults that are sampled beside the stack copies of a recording. Only their sums by stack are kept.

import { getOrCreate } from "../../../base/collections";
import type { PageFaults } from "../../../model/pageFaults";
import type { EventAttribute } from "../attribute";
import type { RecordingInput, Sample } from "./input";

/** PERF_TYPE_SOFTWARE and PERF_COUNT_SW_PAGE_FAULTS. */
const PAGE_FAULTS = { type: 1, config: 2 };
/** These reach from an allocator or a container out to the code that uses it. */
const MAX_FRAMES = 12;
const MAX_STACKS = 40;

export function countsFaults({ type, config }: EventAttribute): boolean {
  return type === PAGE_FAULTS.type && config === PAGE_FAULTS.config;
}

export class FaultSamples {
  private count = 0;
  private readonly stacks = new Map<string, { count: number; places: number[] }>();

  constructor(private readonly input: RecordingInput) {}

  add(sample: Sample): void {
    const { metadata, stacks } = this.input;
    if (!this.input.walk(sample)) return;
    const count = metadata.attributes[sample.event].fixedPeriod;
    const places = [...stacks.builder.stack.subarray(0, Math.min(MAX_FRAMES, stacks.builder.depth))];
    getOrCreate(this.stacks, places.join(), () => ({ count: 0, places })).count += count;
    this.count += count;
  }

  /** Undefined if they were not sampled. */
  summary(): PageFaults | undefined {
    const { metadata, sideband, stacks } = this.input;
    if (!metadata.attributes.some(countsFaults)) return undefined;
    const frameAt = (id: number): [string, number] => {
      const { module, offset } = stacks.table.place(id);
      return [sideband.modules.all[module].path, offset];
    };
    const largest = [...this.stacks.values()].sort((a, b) => b.count - a.count).slice(0, MAX_STACKS);
    return {
      count: this.count,
      stacks: largest.map(({ count, places }) => ({ count, frames: places.map(frameAt) })),
    };
  }
}
