// Every distinct stack of a profile, for formats that carry the samples themselves.

import type { ProfileEvent } from "../../api/event";
import type { StackSamples } from "../../api/stacks";
import type { ElfAddress } from "../../base/address";
import { getOrCreate, sumBy } from "../../base/collections";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { callGraphOf } from "../../profile/stacks/callGraph";
import type { OpenProfile } from "../open/openProfile";
import { stacksOf } from "./stacks";

interface Spot {
  host: ProfiledFunction;
  address: ElfAddress | undefined;
}

export function stackSamplesOf(open: OpenProfile): StackSamples {
  const { profile, handles } = open;
  const [stacks, locations, functions]: [
    StackSamples["stacks"],
    StackSamples["locations"],
    StackSamples["functions"],
  ] = [[], [], {}];
  const indexes = new Map<ProfiledFunction, Map<ElfAddress | undefined, number>>();
  const locationOf = ({ host, address }: Spot): number =>
    getOrCreate(
      getOrCreate(indexes, host, () => new Map<ElfAddress | undefined, number>()),
      address,
      () => {
        const ref = handles.ref(host);
        const frames = address === undefined ? [] : (host.module.binary?.framesAt(address) ?? []);
        functions[ref.id] = ref;
        const module = host.module.recorded.index;
        return (
          locations.push({
            function: ref.id,
            module,
            address,
            frames: frames.map((frame) => handles.named(frame)),
          }) - 1
        );
      },
    );
  // A rate or a mean does not add up.
  for (const event of profile.heatEvents.filter(({ ratio }) => !ratio)) {
    for (const { frames, period, samples } of callGraphOf(profile, event)?.stacks(event) ??
      sitesOf(profile, event))
      if (samples > 0)
        stacks.push({ locations: frames.map(locationOf), event: event.index, period, samples });
  }
  const ofMain = stacksOf(profile, profile.mainEvent);
  return {
    profile: open.info(profile.mainEvent),
    stacks,
    locations,
    functions,
    modules: profile.modules.map(({ recorded: { index, path, buildId } }) => ({ index, path, buildId })),
    estimate: ofMain?.estimate ?? null,
    problems: [...profile.problems, ...(ofMain?.problems ?? [])],
  };
}

/** For an event with no stacks: each sampled address as a stack of one frame. */
function* sitesOf(
  profile: Profile,
  { index }: ProfileEvent,
): Generator<{ frames: Spot[]; period: number; samples: number }> {
  for (const host of profile.functions()) {
    for (const { address, cost } of host.sites)
      yield { frames: [{ host, address }], period: cost.periods[index], samples: cost.samples[index] };
    // Samples in a binary that was not found have no address.
    const rest = (kind: "periods" | "samples"): number =>
      host.cost[kind][index] - sumBy(host.sites, ({ cost }) => cost[kind][index]);
    yield { frames: [{ host, address: undefined }], period: rest("periods"), samples: rest("samples") };
  }
}
