// What `diff` prints with `--json`.

import {
  type Change,
  type ComparedFinding,
  type ComparisonReport,
  type Diff,
  type Figure,
  type FunctionChange,
  type Gate,
  isSignificant,
  leadOf,
  mapPair,
  relativeChange,
  type SampledFigure,
  type Totals,
  type TotalsComparison,
} from "../../api/comparison";
import type { ChangeJson, ProfileDiffJson, TotalsDiffJson, TotalsJson } from "../../api/json/diff";
import { formatAddress } from "../../base/address";
import { wordsOf } from "../findings/words";

export function diffJson(diff: Diff): ProfileDiffJson | TotalsDiffJson {
  const gate = diff.gate ? gateJson(diff.gate) : null;
  return "report" in diff
    ? { ...reportJson(diff.report), gate }
    : { ...totalsComparisonJson(diff.totals), gate };
}

function totalsComparisonJson({
  deciding,
  labels,
  totals,
  caveats,
}: TotalsComparison): Omit<TotalsDiffJson, "gate"> {
  return {
    verdict: deciding.length > 0 ? leadOf(deciding).change.verdict : "unknown",
    runs: mapPair(labels, (side) => side.map((label) => ({ label }))),
    ...totalsJson(totals),
    problems: caveats,
  };
}

function reportJson(report: ComparisonReport): Omit<ProfileDiffJson, "gate"> {
  const { noise, focus, lines, findings } = report;
  return {
    verdict: leadOf(report.deciding).change.verdict,
    runs: mapPair(report.sides, ({ runs }) => runs),
    noise: { basis: noise.basis, percent: noise.allowance * 100, unchangedPercent: noise.ofUnchanged * 100 },
    total: totalJson(report.sampled),
    events: report.otherEvents.map(totalJson),
    function: focus ? functionJson(focus) : null,
    functions: report.functions.map(functionJson),
    lines: lines.changes.map(({ path, line, lines, isEdited, change }) => ({
      file: path,
      line,
      lines,
      edited: isEdited,
      ...sampledJson(change),
    })),
    linesEstimated: lines.isEstimate,
    ...totalsJson(report.totals),
    findings: {
      came: findings.came.map(findingJson),
      went: findings.went.map(findingJson),
      stayed: findings.stayed.map(findingJson),
    },
    problems: [...report.caveats, ...lines.problems],
  };
}

function totalsJson({
  times: { wall, unqueued, cpu, user, system },
  counters,
  ratios,
  calls,
  regions,
}: Totals): TotalsJson {
  const orNull = (figure: Figure | undefined): TotalsJson["time"]["wall"] =>
    figure ? figureJson(figure) : null;
  return {
    time: {
      wall: orNull(wall),
      unqueued: orNull(unqueued),
      cpu: orNull(cpu),
      user: orNull(user),
      system: orNull(system),
    },
    counters: counters.map(figureJson),
    ratios: ratios.map(figureJson),
    calls: calls
      ? { function: calls.function, estimated: calls.isCorrected, figures: calls.figures.map(figureJson) }
      : null,
    regions: regions.map(figureJson),
  };
}

function gateJson({ threshold, outcome, detectable, checks, reasons }: Gate): TotalsDiffJson["gate"] {
  return {
    threshold,
    outcome,
    failed: outcome !== "passed",
    detectable,
    checks: checks.map(({ figure, outcome, atMost }) => ({
      name: figure.name,
      outcome,
      percent: percentOf(figure.change),
      atMost,
    })),
    reasons,
  };
}

function functionJson({
  name,
  former,
  module,
  change,
  isSameCode,
  inlinedInto,
}: FunctionChange): ProfileDiffJson["functions"][number] {
  return {
    name,
    formerName: former?.name ?? null,
    module,
    ...sampledJson(change),
    sameCode: isSameCode ?? null,
    inlinedInto: inlinedInto?.label ?? null,
  };
}

function figureJson({ name, unit, runs, p, change }: Figure): TotalsJson["counters"][number] {
  return { name, unit, ...changeJson(change), runs, p: p ?? null };
}

function totalJson({ name, unit, isEstimate, change }: SampledFigure): ProfileDiffJson["total"] {
  return { name, unit, estimated: isEstimate, ...sampledJson(change) };
}

function sampledJson(change: Change): ChangeJson & Pick<Change, "samples"> {
  return { ...changeJson(change), samples: change.samples };
}

function changeJson(change: Change): ChangeJson {
  const { before, after, margin, verdict } = change;
  return { before, after, percent: percentOf(change), margin, significant: isSignificant(change), verdict };
}

function percentOf(change: Change): number | null {
  return change.before === 0 && change.after > 0 ? null : relativeChange(change) * 100;
}

function findingJson({
  finding,
  function: { name },
  line,
}: ComparedFinding): ProfileDiffJson["findings"]["came"][number] {
  return {
    rule: finding.rule,
    function: name,
    address: formatAddress(finding.at.address),
    source: line ?? null,
    message: wordsOf(finding).summary,
  };
}
