// What we tell the user when a function's samples are not where they looked for them.

import { formatPart } from "../api/counts";
import type { ProfileEvent } from "../api/event";
import { formatAddress } from "../base/address";
import { listSome } from "../base/text";
import type { Cost } from "../model/cost";
import { tooFewSamples } from "./headlines";
import type { ProfiledFunction } from "./module";
import { NO_SAMPLES, type Profile } from "./profile";
import type { Place } from "./sourceCost";

export function inlinedMessage(profile: Profile, name: string, places: Place[], event: ProfileEvent): string {
  return `${name} was inlined. Its code is in ${placesText(profile, places, event)}.`;
}

export function noSamplesMessage(profile: Profile, name: string, event: ProfileEvent): string {
  if (profile.total.sampleCount === 0) return NO_SAMPLES.message;
  return `${name} got no samples of its own. ${blindSpot(profile)}${whatRan(profile, event)}`;
}

export function notFoundMessage(profile: Profile, query: string, event: ProfileEvent): string {
  if (profile.total.sampleCount === 0) return NO_SAMPLES.message;
  return `No function in the recorded binaries is called "${query}". ${blindSpot(profile)}${whatRan(profile, event)}`;
}

export function identify(
  profile: Profile,
  { label, routine, module, cost }: ProfiledFunction,
  event: ProfileEvent,
): string {
  const share = profile.isRecorded ? `, ${shareText(profile, cost, event)}` : "";
  return `${label} (${formatAddress(routine?.start ?? 0)} in ${module.name}${share})`;
}

export function placesText(profile: Profile, places: Place[], event: ProfileEvent): string {
  return listSome(
    places.map(({ host, cost }) => `${host.title} (${shareText(profile, cost, event)} of ${event.label})`),
  );
}

export function shareText(profile: Profile, cost: Cost, event: ProfileEvent): string {
  return formatPart(cost, profile.total, event.index);
}

/** Why a function could have run unseen, if there is a reason. */
function blindSpot(profile: Profile): string {
  const managed = profile.functions(profile.mainEvent).find(({ routine }) => routine?.managed);
  if (managed?.routine?.managed?.language === "csharp")
    return "It may have been inlined, which .NET does not tell. [MethodImpl(MethodImplOptions.NoInlining)] keeps it apart. ";
  if (managed) return managed.code ? "" : "It may have been inlined, which a perf map does not tell. ";
  const module = profile.sampledModules.find(({ recorded }) => recorded.kind === "file");
  if (!module || module.binary?.hasDebugInfo) return "";
  if (!module.binary) return `${module.problems[0].message} `;
  return `It may have been inlined: ${module.name} has no debug info to tell, so build it with -g. `;
}

function whatRan(profile: Profile, event: ProfileEvent): string {
  const fewness = tooFewSamples(profile, event);
  if (fewness) return fewness.message;
  const hottest = profile.functions(event).slice(0, 3);
  const list = hottest.map(
    ({ name, label, module, cost }) =>
      `${name ?? `${label} in ${module.name}`} (${shareText(profile, cost, event)})`,
  );
  return `The hottest code is ${list.join(", ")}.`;
}
