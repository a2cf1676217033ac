// A recording that a script wrote, such as the Arm sample, says so in its host name. Nobody must take its figures
// for a measurement, so it gets a headline, and the word goes wherever an event is named.

import { SYNTHETIC_HOST } from "../api/constants";
import type { ProfileEvent } from "../api/event";
import type { Headline } from "../api/profile";
import type { Recording } from "../read/perf/recording";

export function syntheticHeadline(recording: Recording): Headline | undefined {
  const brief = "This recording is synthetic";
  const message = `${brief}: a script wrote its samples, and no machine measured them.`;
  return isSynthetic(recording) ? { code: "synthetic", brief, message } : undefined;
}

export function labelIfSynthetic(recording: Recording, events: ProfileEvent[]): ProfileEvent[] {
  return isSynthetic(recording)
    ? events.map((event) => ({ ...event, label: `synthetic ${event.label}`, isSynthetic: true }))
    : events;
}

function isSynthetic({ setup }: Recording): boolean {
  return setup?.hostName === SYNTHETIC_HOST;
}
