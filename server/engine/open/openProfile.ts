// A profile, with all that has been worked out about it. The rest of the engine takes one of these.

import type { ProfileEvent } from "../../api/event";
import type { ProfileInfo, View } from "../../api/profile";
import { getOrCreate, lazy } from "../../base/collections";
import { headlinesOf } from "../../profile/headlines";
import { narrowingProblems } from "../../profile/narrowing";
import type { Profile } from "../../profile/profile";
import { callGraphOf } from "../../profile/stacks/callGraph";
import { Analyses } from "./analyses";
import { Handles } from "./handles";
import { Names } from "./names";

export class OpenProfile {
  readonly handles: Handles;
  readonly analyses: Analyses;
  readonly names = new Names();
  private readonly infos = new Map<ProfileEvent, ProfileInfo>();
  private readonly total = lazy(() => this.profile.total.counts());

  constructor(readonly profile: Profile) {
    this.handles = new Handles(profile);
    this.analyses = new Analyses(profile);
  }

  eventOf({ event }: Pick<View, "event">): ProfileEvent {
    return event === undefined ? this.profile.mainEvent : this.profile.eventNamed(event);
  }

  info(event: ProfileEvent): ProfileInfo {
    const { profile } = this;
    const { isRecorded, events, heatEvents, mainEvent, recording } = profile;
    return getOrCreate(this.infos, event, () => ({
      isRecorded,
      events,
      heatEvents,
      mainEvent,
      event,
      eventsWithStacks: events.filter((each) => callGraphOf(profile, each)),
      total: this.total(),
      outcome: profile.outcome,
      headlines: headlinesOf(profile, event),
      narrowing: narrowingProblems(recording),
      operations: recording.operations,
    }));
  }
}
