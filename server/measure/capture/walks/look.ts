// One look at a program that is still being recorded: its newest samples in loops with no counter are walked through its memory.

import fs from "node:fs";
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Loop } from "../../../analysis/flow/loops";
import { readLoops } from "../../../analysis/registers/loops";
import { type Walk, Walker } from "../../../analysis/registers/walker";
import type { SearchPaths } from "../../../api/opening";
import { maxBy } from "../../../base/collections";
import { Profile } from "../../../profile/profile";
import { readRegisterSamples } from "../../../read/perf/rewrite/settle";
import { type SampledStack, StackPlacer } from "../sampledStacks";
import { withMemoryOf } from "./memory";
import { keyOf, MAX_WALKS, stacksIn, startOf, type WalkedLoop } from "./walkedTrips";

/** What an older sample was walking may have changed since. */
const OLDEST_NANOSECONDS = 1e9;
/** Threads that were sampled this near in time were running together. */
const AT_ONCE_NANOSECONDS = 1e7;
/** A loop needs this part of the new samples. */
const LEAST_SHARE = 0.1;
const LEAST_SAMPLES = 25;
/** In instructions, for each loop. It takes about a third of a second. */
const BUDGET = 3_000_000;
/** One walk in so many is made again after a pause, and this part of those must come out the same. */
const CHECK = { interval: 6, pauseMs: 20, part: 0.9 };

interface Look {
  walks: WalkedLoop[];
  /** The time of the newest sample, as in `WalkedLoop`. */
  until: number;
  /** The program leaves no CPU free for us. */
  isCrowded: boolean;
}

/** `since` is the `until` of the look before. */
export async function lookAt(
  file: string,
  paths: SearchPaths,
  since: number,
  signal: AbortSignal,
): Promise<Look> {
  const writtenMs = fs.statSync(file).mtimeMs;
  const all = await readRegisterSamples(file, { signal });
  const origin = all.at(0)?.time ?? 0;
  const until = (maxBy(all, ({ time }) => time)?.time ?? 0) - origin;
  const samples = all.filter(({ time }) => time - origin > Math.max(since, until - OLDEST_NANOSECONDS));
  const newest = samples.filter(({ time }) => time - origin > until - AT_ONCE_NANOSECONDS);
  const isCrowded = new Set(newest.map(({ tid }) => tid)).size >= os.availableParallelism();
  const walks: WalkedLoop[] = [];
  if (isCrowded || samples.length < LEAST_SAMPLES) return { walks, until: since, isCrowded };
  const profile = await Profile.read(file, { ...paths, skipsStacks: true }, { signal });
  try {
    const placer = new StackPlacer(profile);
    const stacks = await placer.place(samples.slice(-MAX_WALKS));
    for (const loop of uncountedLoops(stacks, placer)) {
      signal.throwIfAborted();
      const inside = stacksIn(loop, stacks).filter(
        (stack, _, all) => stack.sample.pid === all.at(-1)?.sample.pid,
      );
      const walker = inside.length >= LEAST_SHARE * stacks.length && Walker.of(loop, placer.returns);
      const first = walker && walk(walker, inside);
      const lastRead = until + 1e6 * (Date.now() - writtenMs);
      const sound = first && (await checked(first, walker, inside));
      const firstSampled = (inside.at(0)?.sample.time ?? NaN) - origin;
      if (sound)
        walks.push({
          loop: keyOf(loop, inside[0]),
          walks: sound,
          firstSampled,
          lastSampled: until,
          lastRead,
        });
    }
  } finally {
    profile.close();
  }
  return { walks, until, isCrowded };
}

function uncountedLoops(stacks: SampledStack[], { returns }: StackPlacer): Loop[] {
  const samples = stacks.map(({ sample, activations }) => ({ time: sample.time, activations }));
  return readLoops([samples], returns).flatMap(({ loop, hasCounter }) => (hasCounter ? [] : loop));
}

/** Undefined if the memory cannot be read. */
function walk(walker: Walker, stacks: SampledStack[]): Walk[] | undefined {
  return withMemoryOf(stacks[0].sample.pid, (memory) => walker.walkAll(stacks.map(startOf), BUDGET, memory));
}

/** Where the memory is changing, the walks show nothing, and count as failed. */
async function checked(first: Walk[], walker: Walker, stacks: SampledStack[]): Promise<Walk[] | undefined> {
  await sleep(CHECK.pauseMs);
  const again = walk(
    walker,
    stacks.filter((_, index) => index % CHECK.interval === 0 && index < Math.max(1, first.length)),
  );
  const same = again?.filter(({ left }, index) => left === first.at(index * CHECK.interval)?.left);
  return again && same && (same.length >= CHECK.part * again.length ? first : first.map(() => ({})));
}
