// What the analysis adds to `--json`. Scripts depend on these shapes: add fields, but never rename or remove one.

import type { Analysis } from "../analysis/analysis";
import type { Op } from "../analysis/code";
import type { Estimate } from "../analysis/estimate";
import { type Finding, messageLines } from "../analysis/findings";
import type { Loop } from "../analysis/flow/loops";
import type { Iteration } from "../analysis/iterations";
import type { Skid } from "../analysis/skid/correct";
import type { ProfileEvent } from "../api/event";
import { formatAddress } from "../base/address";
import { leavesOutCalls } from "./loops";

export interface AnalysisJson {
  core: { id: string; name: string; standIn: string | null };
  /** Of the main event, which `blame` is a share of. Null where there is no recording. */
  skid: { event: string; status: Skid["status"]; explanation: string; confident: boolean } | null;
  loops: LoopJson[];
  findings: FindingJson[];
}

/** Only an innermost loop whose instructions are known has an estimate. The others have nulls. */
interface LoopJson {
  start: string;
  end: string;
  depth: number;
  innermost: boolean;
  cycles: number | null;
  bound: Estimate["bound"] | null;
  chain: string[];
  chainCycles: number | null;
  busiest: { name: string; cycles: number } | null;
  path: Iteration["choice"] | null;
  callsLeftOut: boolean;
}

interface FindingJson extends Pick<Finding, "rule" | "summary" | "evidence" | "fix" | "confidence"> {
  address: string;
  related: string[];
  message: string;
  share: number | null;
  rewrite?: { replaces: string[]; code: string[] };
}

export function analysisJson(analysis: Analysis, findings: Finding[], mainEvent: ProfileEvent): AnalysisJson {
  const { model, standIn } = analysis.core;
  return {
    core: { id: model.id, name: model.name, standIn: standIn ?? null },
    skid: skidJson(analysis, mainEvent),
    loops: analysis.code.loops.map((loop) => loopJson(loop, analysis.iterations().get(loop))),
    findings: findings.map(findingJson),
  };
}

function skidJson({ measured }: Analysis, mainEvent: ProfileEvent): AnalysisJson["skid"] {
  if (!measured) return null;

  const { status, explanation, isConfident } = measured.skid(mainEvent);
  return { event: mainEvent.name, status, explanation, confident: isConfident };
}

function loopJson({ first, last, depth, isInnermost }: Loop, iteration: Iteration | undefined): LoopJson {
  const estimate = iteration?.estimate;
  return {
    start: addressOf(first),
    end: addressOf(last),
    depth,
    innermost: isInnermost,
    cycles: estimate?.cycles ?? null,
    bound: estimate?.bound ?? null,
    chain: estimate?.chain.ops.map(addressOf) ?? [],
    chainCycles: estimate?.chain.cycles ?? null,
    busiest: estimate ? { name: estimate.busiest.name, cycles: estimate.busiest.cycles } : null,
    path: iteration?.choice ?? null,
    callsLeftOut: iteration !== undefined && leavesOutCalls(iteration),
  };
}

function findingJson(finding: Finding): FindingJson {
  const { rule, at, related, summary, evidence, share, fix, confidence, rewrite } = finding;
  return {
    rule,
    address: addressOf(at),
    related: related.map(addressOf),
    message: messageLines(finding).join("\n"),
    summary,
    evidence,
    share: share ?? null,
    fix,
    confidence,
    rewrite: rewrite && { replaces: rewrite.replaces.map(addressOf), code: rewrite.code },
  };
}

function addressOf({ address }: Op): string {
  return formatAddress(address);
}
