// Which source files the listings of some functions will show, found without disassembling them.

import { advance, type ElfAddress } from "../base/address";
import type { Frame } from "../model/frame";
import { Machine } from "../read/binary/elf";
import type { ProfiledFunction, ProfiledModule } from "./module";
import type { Profile } from "./profile";

/** Hottest first: each may cost the decoding of a compile unit. */
const MAX_FUNCTIONS = 2000;
/** Once this many addresses have been looked up, only those with samples are. */
const MAX_PROBES = 2 ** 16;

/** The functions that the user is led to: those with samples, hottest first, and then their callers. */
export function listedFunctions({ recording }: Profile, modules: ProfiledModule[]): ProfiledFunction[] {
  const sampled = modules.flatMap((module) => module.functions());
  const callers = modules.flatMap((module) =>
    [...(recording.stacks?.offsetsByModule().get(module.recorded.index) ?? [])].flatMap((offset) => {
      const address = module.binary?.addressOf(offset);
      const routine = address === undefined ? undefined : module.binary?.routineAt(address);
      return routine ? module.functionOf(routine) : [];
    }),
  );
  return [...new Set([...sampled.sort((a, b) => b.cost.sampleCount - a.cost.sampleCount), ...callers])];
}

export interface ListedFrame {
  module: ProfiledModule;
  frame: Frame;
}

/** One frame for each source function in each file, which is all that finding a source goes by. */
export function* listedFrames(hottestFirst: ProfiledFunction[]): Generator<ListedFrame> {
  const seen = new Set<string>();
  let probes = 0;
  for (const subject of hottestFirst.slice(0, MAX_FUNCTIONS)) {
    const { module, sites } = subject;
    const { binary } = module;
    if (!binary?.hasDebugInfo) continue;
    // An instruction with no samples may come from a file of its own.
    const unsampled = possibleInstructions(subject, MAX_PROBES - probes);
    probes += unsampled.length;
    const addresses = [...sites.map((site) => site.address), ...unsampled];
    // Neighbouring addresses mostly share one list of frames.
    for (const frames of new Set(addresses.map((address) => binary.framesAt(address)))) {
      for (const frame of frames) {
        const key = `${module.recorded.index}\0${frame.file}\0${frame.symbol}`;
        if (frame.file && !seen.has(key)) yield { module, frame };
        seen.add(key);
      }
    }
  }
}

function possibleInstructions({ code }: ProfiledFunction, most: number): ElfAddress[] {
  if (!code) return [];
  const { start, end } = code.routine;
  // An x86 instruction of one byte, such as `ret`, is from the same file as its neighbours.
  const step = code.binary.machine === Machine.aarch64 ? 4 : 2;
  const length = Math.min(most, Math.ceil((end - start) / step));
  return Array.from({ length }, (_, index) => advance(start, index * step));
}
