// A function's callers and callees, as a page and as JSON.

import { SHOW_CALLERS_COMMAND } from "../api/constants";
import { formatPart } from "../api/counts";
import type { ProfileEvent } from "../api/event";
import { formatAddress, hexDigits } from "../base/address";
import type { Problem } from "../base/problem";
import { countOf, formatCount } from "../base/text";
import type { Cost } from "../model/cost";
import type { Frame } from "../model/frame";
import type { Choice } from "../profile/lookup";
import type { ProfiledFunction } from "../profile/module";
import type { Profile } from "../profile/profile";
import { ownFrames, sourceOf } from "../profile/sourceCost";
import type { CallGraph } from "../profile/stacks/callGraph";
import { type CallSite, type Neighbour, type Neighbours, neighboursOf } from "../profile/stacks/calls";
import { estimateNote } from "../profile/stacks/estimate";
import { stackProblems } from "../profile/stacks/gaps";
import { compactName } from "../read/binary/compactName";
import { briefLabel, type StackCostJson, stackCostJson, type StacksJson, stacksJson } from "./callCosts";
import { placedLabel } from "./flame";
import { type FunctionJson, functionJson, type SourceJson, sourceJson } from "./json";
import { shortName } from "./listing";
import { muted, note, numeric, shareCell, sourceSpan } from "./page/content";
import type { Block, Cell, Page, Span, Table } from "./page/model";

export interface CallersReport extends Neighbours {
  graph: CallGraph;
  event: ProfileEvent;
  subject: ProfiledFunction;
  /** Of the samples in which it is the outermost frame. */
  uncalled: Cost | undefined;
  /** The costliest ways to it, each from its caller outward, with their periods. */
  paths: { hosts: ProfiledFunction[]; period: number }[];
  problems: Problem[];
}

interface NeighbourJson extends StackCostJson {
  name: string | null;
  address: string | null;
  module: string;
  sites: (StackCostJson & { address: string | null; source: SourceJson[]; through: string | null })[];
}

export interface CallersJson {
  function: FunctionJson;
  stacks?: StacksJson;
  callers: NeighbourJson[];
  callees: NeighbourJson[];
  noCaller: StackCostJson | null;
  problems: Problem[];
}

const PATHS_SHOWN = 5;
const PATH_LENGTH = 6;
const SITES_SHOWN = 5;

export async function callersReport(
  graph: CallGraph,
  { subject, problems }: Choice,
  event: ProfileEvent,
): Promise<CallersReport> {
  const neighbours = await neighboursOf(graph, subject, event);
  const outermost = graph.costBy<ProfiledFunction>((frames, charge) =>
    charge(frames[frames.length - 1].host),
  );
  return {
    ...neighbours,
    graph,
    event,
    subject,
    uncalled: outermost.get(subject),
    paths: pathsTo(graph, subject, event),
    problems: [...problems, ...stackProblems(graph.profile, event)],
  };
}

/** From a function's outermost frame on, so that each sample is on one path. Direct recursion is one step. */
function pathsTo(graph: CallGraph, subject: ProfiledFunction, event: ProfileEvent): CallersReport["paths"] {
  const ids = new Map([...graph.totals().keys()].map((host, id) => [host, id]));
  const paths = new Map<string, CallersReport["paths"][number]>();
  for (const { frames, period } of graph.stacks(event)) {
    const depth = frames.findLastIndex(({ host }) => host === subject);
    if (depth < 0) continue;
    const outer = frames.slice(depth + 1).map(({ host }) => host);
    const hosts = outer.filter((host, index) => host !== outer[index - 1]).slice(0, PATH_LENGTH + 1);
    const key = hosts.map((host) => ids.get(host)).join();
    paths.set(key, { hosts, period: period + (paths.get(key)?.period ?? 0) });
  }
  return [...paths.values()]
    .filter(({ hosts }) => hosts.length > 0)
    .sort((a, b) => b.period - a.period)
    .slice(0, PATHS_SHOWN);
}

/** `limit` is the most callers, and the most callees, to list. */
export function callersPage(report: CallersReport, limit: number): Page {
  const { graph, subject, callers, callees, uncalled, event } = report;
  const total = graph.totalOf(subject);
  const title = `Calls of ${briefLabel(subject)}`;
  const figure = (cost: Cost): string =>
    `${formatPart(cost, graph.profile.total, event.index)} of ${event.label}, ` +
    `${countOf(cost.samples[event.index], "sample")}`;
  const rows = [
    {
      name: "Function",
      value: [
        { text: subject.title, link: { subject } },
        { text: ` in ${subject.module.name}`, style: "muted" as const },
      ],
    },
    { name: "Total", value: figure(total) },
    { name: "Self", value: figure(subject.cost) },
  ];
  const estimate = estimateNote(graph.profile, event);
  const head = {
    title: "",
    blocks: [{ kind: "facts" as const, rows }, ...(estimate ? [note(estimate)] : [])],
  };
  if (total.samples[event.index] === 0) return { title, sections: [head] };
  return {
    title,
    sections: [
      head,
      {
        title: "Callers",
        blocks: neighbourBlocks(report, callers, limit, "(no caller on the stack)", uncalled),
      },
      { title: "Callees", blocks: neighbourBlocks(report, callees, limit, "(its own code)", subject.cost) },
      ...(total.hasEnough(event.index) && report.paths.some(({ hosts }) => hosts.length > 1)
        ? [{ title: "Costliest paths to it", blocks: [pathTable(report)] }]
        : []),
    ],
  };
}

function partCell(part: Cost, whole: Cost, event: number): Cell {
  return whole.hasEnough(event) ? shareCell(part.shareOf(whole, event)) : formatPart(part, whole, event);
}

/** `rest` is the part of the total that belongs to none of them. */
function neighbourBlocks(
  report: CallersReport,
  all: Neighbour[],
  limit: number,
  restName: string,
  rest: Cost | undefined,
): Block[] {
  const { graph, event, subject } = report;
  const { index } = event;
  const figures = (cost: Cost): Cell[] => {
    const part = partCell(cost, graph.totalOf(subject), index);
    return [part, formatPart(cost, graph.profile.total, index), formatCount(cost.samples[index])];
  };
  const sampled = all.filter(({ cost }) => cost.samples[index] > 0);
  const rows = sampled.slice(0, limit).flatMap(({ host, cost, sites: allSites }): Cell[][] => {
    const sites = allSites.filter((site) => site.cost.samples[index] > 0);
    const name = [
      callersLink(host, compactName(placedLabel(host))),
      ...(host === subject ? [muted(" (recursion)")] : []),
    ];
    if (sites.length === 1) return [[...figures(cost), siteText(graph.profile, sites[0]), name]];
    const each = sites
      .slice(0, SITES_SHOWN)
      .map((site) => [...figures(site.cost), { content: siteText(graph.profile, site), depth: 1 }, ""]);
    return [[...figures(cost), muted(countOf(sites.length, "place")), name], ...each];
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

function pathTable({ graph, subject, event, paths }: CallersReport): Table {
  const rows = paths.map(({ hosts, period }): Cell[] => {
    const part = period / graph.totalOf(subject).periods[event.index];
    const steps = hosts
      .slice(0, PATH_LENGTH)
      .flatMap((host) => [muted("← "), callersLink(host, briefLabel(host)), " "]);
    return [shareCell(part), [...steps, ...(hosts.length > PATH_LENGTH ? [muted("← …")] : [])]];
  });
  return {
    kind: "table",
    columns: [{ title: "of its total", isNumeric: true }, { title: "called from" }],
    rows,
  };
}

/** The line of the call, and then its instruction. */
function siteText(profile: Profile, site: CallSite): Span[] {
  const { caller, address, through } = site;
  const frames = framesOf(site);
  const frame = ownFrames(frames).at(0) ?? frames.find(({ line }) => line > 0);
  const line = frame && sourceSpan(frame.file, frame.line, sourceOf(profile, caller, frame)?.path);
  return [
    ...(line ? [line, { text: " " }] : []),
    ...(address === undefined
      ? []
      : [{ text: hexDigits(address), style: "code" as const, link: { subject: caller, address } }]),
    ...(through ? [muted(` through ${shortName(through)}`)] : []),
  ];
}

function callersLink(subject: ProfiledFunction, text: string): Span {
  return { text, link: { subject, command: SHOW_CALLERS_COMMAND } };
}

function framesOf({ caller, address }: CallSite): Frame[] {
  return address === undefined ? [] : (caller.module.binary?.framesAt(address) ?? []);
}

export function callersJson(report: CallersReport): CallersJson {
  const { graph, event, subject, uncalled } = report;
  const { profile } = graph;
  const neighbourJson = ({ host, cost, sites }: Neighbour): NeighbourJson => ({
    name: host.name,
    address: host.routine ? formatAddress(host.routine.start) : null,
    module: host.module.recorded.path,
    ...stackCostJson(profile, cost),
    sites: sites.map((site) => ({
      address: site.address === undefined ? null : formatAddress(site.address),
      source: framesOf(site).map((frame) => sourceJson(frame)),
      through: site.through ?? null,
      ...stackCostJson(profile, site.cost),
    })),
  });
  return {
    function: functionJson(profile, subject),
    stacks: stacksJson(profile, event),
    callers: report.callers.map(neighbourJson),
    callees: report.callees.map(neighbourJson),
    noCaller: uncalled ? stackCostJson(profile, uncalled) : null,
    problems: [...report.problems, ...profile.problems],
  };
}
