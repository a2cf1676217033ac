// The conclusions about a function, as the plain values that leave the analysis.

import type {
  Finding,
  FunctionAnalysis,
  InstructionRef,
  LoopDiagnosis,
  LoopEstimate,
  SkidSummary,
} from "../api/analysis";
import type { ProfileEvent } from "../api/event";
import type { Analysis } from "./analysis";
import { quote } from "./cite";
import type { Op } from "./code";
import type { Finding as Found } from "./findings";
import type { Iteration } from "./iterations";

/** `event` chooses the skid flags, and `disabled` holds the ids of rules that are turned off. */
export function conclusionsOf(
  analysis: Analysis,
  event: ProfileEvent | undefined,
  disabled: readonly string[] = [],
): FunctionAnalysis {
  const { model, standIn, whyUnanalyzed } = analysis.core;
  return {
    core: { id: model.id, name: model.name, standIn, isAnalyzed: !whyUnanalyzed },
    skid: event && skidSummaryOf(analysis, event),
    loops: loopDiagnosesOf(analysis),
    findings: analysis.findings(event, disabled).map(plainFinding),
  };
}

/** Undefined where there is no recording. It runs no rule. */
export function skidSummaryOf({ measured }: Analysis, event: ProfileEvent): SkidSummary | undefined {
  if (!measured) return undefined;
  const { status, isConfident, explanation } = measured.skid(event);
  return { status, isConfident, explanation };
}

export function refOf(op: Op): InstructionRef {
  return { index: op.index, address: op.address, mnemonic: op.mnemonic, text: quote(op).slice(1, -1) };
}

function loopDiagnosesOf(analysis: Analysis): LoopDiagnosis[] {
  return analysis.code.loops.map((loop) => {
    const { first, last, depth, isInnermost } = loop;
    const iteration = analysis.iterations().get(loop);
    return {
      first: refOf(first),
      last: refOf(last),
      depth,
      isInnermost,
      estimate: iteration && estimateOf(iteration),
    };
  });
}

function estimateOf({ estimate: { cycles, bound, chain, busiest }, choice, path }: Iteration): LoopEstimate {
  return {
    cycles,
    bound,
    chain: { instructions: chain.ops.map(refOf), cycles: chain.cycles },
    busiest: { name: busiest.name, cycles: busiest.cycles },
    path: choice,
    hasLoads: path.some(({ loads }) => loads),
    hasCalls: path.some(({ transfer }) => transfer === "call"),
  };
}

function plainFinding({
  rule,
  at,
  related,
  share,
  confidence,
  rewrite,
  summary,
  evidence,
  fix,
}: Found): Finding {
  return {
    rule,
    at: refOf(at),
    related: related.map(refOf),
    share,
    confidence,
    rewrite: rewrite && { replaces: rewrite.replaces.map(refOf), code: rewrite.code },
    words: { summary, evidence, fix },
    isInAssembly: at.code.language === "assembly",
  };
}
