// What the extension's views and status bar show of the open profile.

import { hasEnough } from "../../api/counts";
import type { FunctionCost, Top } from "../../api/profile";
import type { FunctionSummary, ProfileSummary } from "../../api/requests/protocol";
import { countOf, printable } from "../../base/text";
import { figureName, heatBy } from "../../report/figures";
import { estimateNote } from "../../report/stacks";
import type { ProfileView } from "./profileView";

const MAX_LISTED_FUNCTIONS = 500;
const MAX_LISTED_THREADS = 1000;
const MAJOR_MEASURES = ["l1-miss", "latency"];

export function summaryOf(shown: ProfileView): ProfileSummary {
  const { session, view, info } = shown;
  const { origin, title, recording, run } = session.identity();
  const top = session.top(view, { limit: MAX_LISTED_FUNCTIONS, isSampledOnly: true });
  const isEnough = hasEnough(info.total, info.event.index);
  const hottest = isEnough ? top.functions.find((row) => row.function.hasCode) : undefined;
  const isCorrected = view.heat !== "measured";
  return {
    path: recording.path,
    title: printable(run?.name ? `"${title}"` : title),
    events: info.heatEvents.map((event) => ({
      name: event.name,
      label: printable(figureName(event)),
      samples: event.samples,
      isPrecise: event.isMostlyPrecise,
      isMinor:
        event.kind === "spe" && event.name !== info.mainEvent.name && !MAJOR_MEASURES.includes(event.name),
    })),
    event: info.event.name,
    isCorrected,
    headlines: info.headlines.map(({ brief }) => printable(brief)),
    hottest: hottest && shown.uriOf(hottest.function),
    functions: listed(shown, top),
    stacks: top.stacks && {
      functions: byTotal(shown),
      estimateNote: estimateNote(top.stacks.estimate),
      problems: isEnough ? top.stacks.problems : [],
    },
    threads: top.threads.slice(0, MAX_LISTED_THREADS).map((thread) => ({
      ...thread,
      name: printable(thread.name),
      processName: printable(thread.processName),
    })),
    problems: session.problems(),
    reopen: { ...origin, event: info.event.name, isCorrected },
  };
}

/** Describes some cost in each of several functions. */
export function summarize(shown: ProfileView, entries: FunctionCost[]): FunctionSummary[] {
  const { event } = shown.info;
  const heatOf = heatBy(event, entries);
  return entries.map(({ function: ref, counts }) => {
    const whyNoCode = ref.hasCode ? "" : shown.session.whyNoCode(ref.id);
    return {
      name: printable(ref.title),
      module: printable(ref.module.name),
      share: shown.figureOf(counts),
      heat: heatOf(counts),
      detail: printable(
        `${countOf(counts.samples[event.index], "sample")} of ${event.label}. ${whyNoCode}`.trimEnd(),
      ),
      listing: ref.hasCode ? shown.uriOf(ref) : undefined,
    };
  });
}

function listed(shown: ProfileView, { functions, stacks }: Top): FunctionSummary[] {
  return summarize(shown, functions).map((summary, index) => {
    const { function: ref, total } = functions[index];
    if (!stacks || !total) return summary;
    return {
      ...summary,
      total: shown.shareOf(total),
      uri: ref.address === null ? undefined : shown.uriOf(ref),
    };
  });
}

function byTotal(shown: ProfileView): FunctionSummary[] {
  const top = shown.session.top(shown.view, { limit: MAX_LISTED_FUNCTIONS, order: "total" });
  const heatOf = heatBy(shown.info.event, [{ counts: shown.info.total }]);
  return listed(shown, top).map((summary, index) => {
    const { counts, total = counts } = top.functions[index];
    return { ...summary, heat: heatOf(total) };
  });
}
