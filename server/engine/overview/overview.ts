// Gathers all that the overview and the reports show.

import { withoutSkid } from "../../api/analysis";
import {
  isRefusal,
  type OrRefusal,
  type Overview,
  type OverviewOptions,
  type QuickOverview,
} from "../../api/overview";
import type { View } from "../../api/profile";
import type { Timeline } from "../../api/timeline";
import { orRefusal, UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { caliperOf, callsOf, countersOf } from "../../measure/runs/measurements";
import { runOf } from "../../measure/runs/openProfile";
import type { ProfiledFunction } from "../../profile/module";
import { whyNoStacks } from "../../profile/stacks/gaps";
import { waitingOf } from "../explain/waits";
import type { Answers } from "../functions/answers";
import type { Listings } from "../functions/listings";
import { hotFunctions, topOf } from "../functions/top";
import type { Memory } from "../memory/memory";
import { WHOLE_RECORDING } from "../memory/scopes";
import type { OpenProfile } from "../open/openProfile";
import { flameTree } from "../stacks/flame";
import { costliestFindings, placeFinding } from "./findings";
import { hotLoopOf } from "./hotLoop";
import { recordedOf } from "./recorded";
import { trustOf } from "./trust";

interface Parts {
  open: OpenProfile;
  answers: Answers;
  listings: Listings;
  memory: Memory;
  timeline: (task: Task) => Promise<Timeline | undefined>;
}

export function quickOverviewOf(open: OpenProfile, view: View, limit: number): QuickOverview {
  const { profile } = open;
  const event = open.eventOf(view);
  const top = topOf(open, event, { limit, isSampledOnly: true });
  const flame = profile.total.hasEnough(event.index)
    ? { root: flameTree(open, event), whyNoStacks: top.stacks ? undefined : whyNoStacks(profile, event) }
    : undefined;
  return { recorded: recordedOf(profile), top, flame };
}

export async function overviewOf(
  { open, answers: known, listings, memory, timeline }: Parts,
  view: View,
  { limit, listed = 0 }: OverviewOptions,
  task: Task,
): Promise<Overview> {
  const { profile, handles } = open;
  const run = runOf(profile);
  const analyze = open.analyses.inTurns(view, task);
  const sharing = await refusable(() => memory.sharing(task));
  const lines = sharing && !isRefusal(sharing) ? sharing.lines : [];
  const listingOf = async (subject: ProfiledFunction): Promise<Overview["listings"][number]["result"]> => {
    const analyzed = await analyze(subject);
    if (analyzed instanceof UserError) return { refusal: analyzed.message };
    const listing = await listings.of(subject, view);
    return {
      listing,
      findings: withoutSkid(listing.analysis.findings).map((finding) =>
        placeFinding(handles, analyzed, finding, lines),
      ),
    };
  };
  const answers = await known.ofProgram(view, task);
  const findings = await costliestFindings(open, view, analyze, { answers, lines });
  const withListings: Overview["listings"] = [];
  const subjects =
    typeof listed === "number"
      ? hotFunctions(profile, open.eventOf(view)).slice(0, listed)
      : listed.map((id) => handles.function(id));
  for (const subject of subjects)
    withListings.push({ function: handles.ref(subject), result: await listingOf(subject) });
  return {
    ...quickOverviewOf(open, view, limit),
    answers: await listings.eachInSyntax(answers, view),
    hotLoop: await hotLoopOf(open, listings, view, answers),
    findings: findings && { ...findings, findings: await listings.eachInSyntax(findings.findings, view) },
    timeline: await refusable(() => timeline(task)),
    waiting: waitingOf(profile, handles),
    counters: run && (await refusable(() => countersOf(run))),
    calls: run && (await refusable(() => callsOf(run))),
    caliper: run && (await refusable(() => caliperOf(run))),
    tiers: profile.recording.operations && (await refusable(() => memory.tiers(WHOLE_RECORDING, task))),
    sharing,
    listings: withListings,
    trust: await trustOf(open, view, analyze),
  };
}

async function refusable<T>(make: () => T | Promise<T>): Promise<OrRefusal<T>> {
  const made = await orRefusal(make);
  return made instanceof UserError ? { refusal: made.message } : made;
}
