// What `top`, `annotate`, `analyze` and `callers` print with `--json`.

import { type Finding, type InstructionRef, type LoopDiagnosis, SKID_RULE } from "../../api/analysis";
import type { Counts } from "../../api/counts";
import type { ProfileEvent } from "../../api/event";
import type { Answer } from "../../api/explain";
import type {
  AnnotateJson,
  CallersJson,
  CountsJson,
  EventCountsJson,
  FrameJson,
  FunctionJson,
  RecordingJson,
  TopJson,
} from "../../api/json/profile";
import type { DisassembledInstruction, FunctionListing } from "../../api/listing";
import type { FunctionRow, GroupRow, Groups, ProfileInfo, Top } from "../../api/profile";
import type { NamedFrame } from "../../api/source";
import { fractionOf, type Latency, type Miss, quotientOf } from "../../api/spe";
import type { CallCosts, CallersAndCallees, Neighbour, Stacks } from "../../api/stacks";
import { formatAddress } from "../../base/address";
import type { Problem } from "../../base/problem";
import { messageLines, skidExplanation, wordsOf } from "../findings/words";
import { answerJson } from "./explain";

export function topJson(
  { profile, threads, functions, groups, stacks, problems }: Top,
  answers?: Answer[],
): TopJson {
  return {
    ...outcomeJson(profile),
    events: eventsJson(profile),
    threads: threads.map(({ pid, tid, name, samples }) => ({ pid, tid, name, samples })),
    answers: answers?.map(answerJson),
    functions: functions.map((row) => functionJson(profile, row)),
    ...(groups && groupsJson(profile, groups)),
    stacks,
    problems,
  };
}

/** `listing` and `stacks` are of the main event, whichever one the `findings` are of. */
export function annotateJson(
  { profile, code, analysis, answers, blame, calls, remarks }: FunctionListing,
  {
    row,
    stacks,
    findings,
    problems,
  }: { row: FunctionRow; stacks?: Stacks; findings: Finding[]; problems: Problem[] },
): AnnotateJson {
  const { core, skid, loops } = analysis;
  const callsAt = new Map(calls.map((each) => [each.index, callsJson(profile, each)]));
  return {
    ...outcomeJson(profile),
    function: functionJson(profile, row),
    answers: answers.map(answerJson),
    architecture: code.architecture,
    events: eventsJson(profile),
    instructions: code.instructions.map((instruction, index) => ({
      address: formatAddress(instruction.address),
      text: instructionText(instruction),
      source: instruction.frames.map(frameJson),
      ...countsJson(profile, instruction.counts),
      access: instruction.access,
      blame: blame?.[index] ? blame[index] / code.counts.periods[profile.event.index] : 0,
      calls: callsAt.get(index),
    })),
    stacks,
    core: { id: core.id, name: core.name, standIn: core.standIn ?? null },
    skid: skid
      ? {
          event: profile.event.name,
          status: skid.status,
          explanation: skidExplanation(skid),
          confident: skid.isConfident,
        }
      : null,
    loops: loops.map(loopJson),
    findings: findings.map(findingJson),
    remarks: remarks?.remarks.map(({ source: { file, line }, kind, message }) => ({
      source: { file, line },
      kind,
      message,
    })),
    problems,
  };
}

export function callersJson(report: CallersAndCallees, problems: Problem[]): CallersJson {
  const { profile, stacks, callers, callees, uncalled } = report;
  const neighbourJson = ({
    function: { name, address, module },
    counts,
    sites,
  }: Neighbour): CallersJson["callers"][number] => ({
    name,
    address: optionalAddress(address),
    module: module.path,
    ...byEvent(profile.eventsWithStacks, counts),
    sites: sites.map((site) => ({
      address: optionalAddress(site.address),
      source: site.frames.map(frameJson),
      through: site.through?.name ?? null,
      ...byEvent(profile.eventsWithStacks, site.counts),
    })),
  });
  return {
    function: functionJson(profile, report),
    stacks,
    callers: callers.map(neighbourJson),
    callees: callees.map(neighbourJson),
    noCaller: uncalled ? byEvent(profile.eventsWithStacks, uncalled) : null,
    problems,
  };
}

function groupsJson(
  profile: ProfileInfo,
  { by, rows }: Groups,
): Pick<TopJson, "modules" | "inlinedFunctions"> {
  const costOf = ({ module, counts }: GroupRow): CountsJson & { module: string } => ({
    module: module.path,
    ...countsJson(profile, counts),
  });
  if (by === "module") return { modules: rows.map(costOf) };
  return {
    inlinedFunctions: rows.map((row) => ({
      name: row.name,
      symbol: row.symbol,
      ...costOf(row),
      inlinedInto: row.inlinedInto.map((host) => functionJson(profile, host)),
    })),
  };
}

function outcomeJson({ outcome: { time, ending } }: ProfileInfo): Omit<RecordingJson, "events"> {
  return { time, ending: ending ?? null };
}

function eventsJson({ events, total }: ProfileInfo): RecordingJson["events"] {
  return events
    .filter(({ parts }) => !parts)
    .map(({ name, samples, index, isPrecise }) => ({
      name,
      samples,
      period: total.periods[index],
      precise: isPrecise,
    }));
}

function optionalAddress(address: number | null | undefined): string | null {
  return typeof address === "number" ? formatAddress(address) : null;
}

function frameJson({ file, line, function: name, symbol }: NamedFrame): FrameJson {
  return { file, line, function: name, symbol };
}

function functionJson(
  profile: ProfileInfo,
  { function: { name, symbol, address, module }, counts, total }: FunctionRow,
): FunctionJson {
  return {
    name,
    symbol,
    address: optionalAddress(address),
    module: module.path,
    ...countsJson(profile, counts),
    total: total && byEvent(profile.eventsWithStacks, total),
  };
}

function callsJson(
  { eventsWithStacks }: ProfileInfo,
  { counts, callees }: CallCosts,
): AnnotateJson["instructions"][number]["calls"] {
  return {
    ...byEvent(eventsWithStacks, counts),
    callees: callees.map(({ function: { name, module }, counts }) => ({
      name,
      module: module.path,
      ...byEvent(eventsWithStacks, counts),
    })),
  };
}

function countsJson({ events, heatEvents, operations }: ProfileInfo, counts: Counts): CountsJson {
  const sums = events.filter(({ parts }) => parts);
  const recorded = byEvent(sums.length > 0 ? events.filter(({ parts }) => !parts) : events, counts);
  const all = sums.length > 0 ? { ...recorded, sums: byEvent(sums, counts) } : recorded;
  return operations ? { ...all, spe: speJson(counts), speRatios: ratiosJson(heatEvents, counts) } : all;
}

function byEvent(events: ProfileEvent[], counts: Counts): EventCountsJson {
  const byName = (values: number[]): Record<string, number> =>
    Object.fromEntries(events.map(({ name, index }) => [name, values[index]]));
  return { samples: byName(counts.samples), periods: byName(counts.periods) };
}

function speJson({ spe }: Counts): CountsJson["spe"] {
  const misses = (kind: Miss): number => spe?.misses[kind].amount ?? 0;
  const cycles = (kind: Latency): number => spe?.latencies[kind].amount ?? 0;
  return {
    l1Miss: misses("l1Miss"),
    llcMiss: misses("llcMiss"),
    tlbMiss: misses("tlbMiss"),
    mispredict: misses("mispredict"),
    latency: { total: cycles("total"), issue: cycles("issue"), translation: cycles("translation") },
    sources: Object.fromEntries(spe?.sources.map(({ source, loads }) => [source, loads]) ?? []),
  };
}

function ratiosJson(events: ProfileEvent[], { spe }: Counts): Record<string, number> {
  return Object.fromEntries(
    events.flatMap(({ ratio }) => {
      const fraction = ratio && spe && fractionOf(ratio, spe);
      return ratio && fraction?.records ? [[ratio.name, quotientOf(fraction)]] : [];
    }),
  );
}

/** In objdump's manner: the operands as they are, then the name of what they point to. */
function instructionText({ mnemonic, operands, destination }: DisassembledInstruction): string {
  return [mnemonic, operands, destination && `<${destination.name}>`].filter(Boolean).join(" ");
}

function loopJson({
  first,
  last,
  depth,
  isInnermost,
  estimate,
  trips,
  measuredCycles,
}: LoopDiagnosis): AnnotateJson["loops"][number] {
  return {
    start: addressOf(first),
    end: addressOf(last),
    depth,
    innermost: isInnermost,
    cycles: estimate?.cycles ?? null,
    bound: estimate?.bound ?? null,
    chain: estimate?.chain.instructions.map(addressOf) ?? [],
    chainCycles: estimate?.chain.cycles ?? null,
    busiest: estimate?.busiest ?? null,
    path: estimate?.path ?? null,
    callsLeftOut: estimate?.hasCalls ?? false,
    trips: trips ?? null,
    measuredCycles: measuredCycles ?? null,
  };
}

function findingJson(finding: Finding): AnnotateJson["findings"][number] {
  const { rule, at, related, share, confidence, rewrite } = finding;
  const { summary, evidence, fix } = wordsOf(finding);
  return {
    rule,
    address: addressOf(at),
    related: related.map(addressOf),
    message: messageLines(finding).join("\n"),
    summary,
    evidence,
    share: share ?? null,
    fix,
    confidence: rule === SKID_RULE ? confidence : undefined,
    rewrite: rewrite && { replaces: rewrite.replaces.map(addressOf), code: rewrite.code },
  };
}

function addressOf({ address }: InstructionRef): string {
  return formatAddress(address);
}
