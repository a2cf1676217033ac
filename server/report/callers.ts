// A function's callers and callees, as a page.

import { SHOW_CALLERS_COMMAND } from "../api/constants";
import { type Counts, formatPart, hasEnough, shareOf } from "../api/counts";
import type { FunctionRef } from "../api/profile";
import type { CallersAndCallees, CallSite, Neighbour } from "../api/stacks";
import { countOf, formatCount } from "../base/text";
import { shareCell } from "./page/amounts";
import { addressSpan, muted, note, numeric, sourceSpan } from "./page/content";
import type { Block, Cell, Page, Section, Span, Table } from "./page/model";
import { briefLabel, estimateNote, placedLabel } from "./stacks";

const SITES_SHOWN = 5;

/** `limit` is the most callers, and the most callees, to list. */
export function callersPage(report: CallersAndCallees, limit: number): Page {
  const { profile, counts, total, callers, callees, uncalled, paths } = report;
  const title = `Calls of ${briefLabel(report.function)}`;
  if (total.samples[profile.event.index] === 0) return { title, sections: [headSection(report)] };
  const hasPaths = hasEnough(total, profile.event.index) && paths.some((path) => path.callers.length > 1);
  return {
    title,
    sections: [
      headSection(report),
      {
        title: "Callers",
        blocks: neighbourBlocks(report, callers, limit, "(no caller on the stack)", uncalled),
      },
      { title: "Callees", blocks: neighbourBlocks(report, callees, limit, "(its own code)", counts) },
      ...(hasPaths ? [{ title: "Costliest paths to it", blocks: [pathTable(report)] }] : []),
    ],
  };
}

function headSection({
  function: own,
  profile: { event, total: whole },
  counts,
  total,
  stacks,
}: CallersAndCallees): Section {
  const figure = (part: Counts): string =>
    `${formatPart(part, whole, event.index)} of ${event.label}, ${countOf(part.samples[event.index], "sample")}`;
  const rows = [
    {
      name: "Function",
      value: [{ text: own.title, link: { function: own } }, muted(` in ${own.module.name}`)],
    },
    { name: "Total", value: figure(total) },
    { name: "Self", value: figure(counts) },
  ];
  const estimate = estimateNote(stacks.estimate);
  return { title: "", blocks: [{ kind: "facts", rows }, ...(estimate ? [note(estimate)] : [])] };
}

/** `rest` is the part of the total that belongs to none of them. */
function neighbourBlocks(
  { function: own, profile, total }: CallersAndCallees,
  all: Neighbour[],
  limit: number,
  restName: string,
  rest: Counts | undefined,
): Block[] {
  const { index } = profile.event;
  const figures = (counts: Counts): Cell[] => [
    hasEnough(total, index) ? shareCell(shareOf(counts, total, index)) : formatPart(counts, total, index),
    formatPart(counts, profile.total, index),
    formatCount(counts.samples[index]),
  ];
  const sampled = all.filter(({ counts }) => counts.samples[index] > 0);
  const rows = sampled.slice(0, limit).flatMap(({ function: other, counts, sites: allSites }): Cell[][] => {
    const sites = allSites.filter((site) => site.counts.samples[index] > 0);
    const name = [
      callersLink(other, placedLabel(other, "title")),
      ...(other.id === own.id ? [muted(" (recursion)")] : []),
    ];
    if (sites.length === 1) return [[...figures(counts), siteText(sites[0]), name]];
    const each = sites
      .slice(0, SITES_SHOWN)
      .map((site) => [...figures(site.counts), { content: siteText(site), depth: 1 }, ""]);
    return [[...figures(counts), muted(countOf(sites.length, "place")), name], ...each];
  });
  if (rest && rest.samples[index] > 0) rows.push([...figures(rest), "", muted(restName)]);
  const heads = ["of its total", "of program", "samples"].map(numeric);
  const notes = [
    sampled.length > limit && `${formatCount(sampled.length - limit)} more are not listed.`,
    sampled.some(({ sites }) => sites.some(({ through }) => through)) &&
      'The function after "through" is what the instruction calls. ' +
        "It is not on the stack: it made a tail call, or its callee has no frame pointer.",
  ];
  return [
    { kind: "table", columns: [...heads, { title: "called at" }, { title: "function" }], rows },
    ...notes.flatMap((text) => (text ? note(text) : [])),
  ];
}

function pathTable({ profile, total, paths }: CallersAndCallees): Table {
  const rows = paths.map(({ callers, isCut, period }): Cell[] => {
    const steps = callers.flatMap((caller) => [muted("← "), callersLink(caller, briefLabel(caller)), " "]);
    return [
      shareCell(period / total.periods[profile.event.index]),
      [...steps, ...(isCut ? [muted("← …")] : [])],
    ];
  });
  return { kind: "table", columns: [numeric("of its total"), { title: "called from" }], rows };
}

/** The line of the call, and then its instruction. */
function siteText({ caller, address, through, line }: CallSite): Span[] {
  return [
    ...(line ? [sourceSpan(line), { text: " " }] : []),
    ...(address === undefined ? [] : [addressSpan(caller, address)]),
    ...(through ? [muted(` through ${through.shortName}`)] : []),
  ];
}

function callersLink(ref: FunctionRef, text: string): Span {
  return { text, link: { function: ref, command: SHOW_CALLERS_COMMAND } };
}
