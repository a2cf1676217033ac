// A comparison as the JSON of `asmheat diff`.

import { formatAddress } from "../../base/address";
import { withoutSecrets } from "../../base/secrets";
import type { Comparison } from "../../engine/compare/comparison";
import { type Figure, leadOf } from "../../engine/compare/figure";
import type { PlacedFinding } from "../../engine/compare/findings";
import type { Focus } from "../../engine/compare/focus";
import type { FunctionChange } from "../../engine/compare/functions";
import type { Gate } from "../../engine/compare/gate";
import { architectureOf } from "../../engine/compare/machines";
import { type Measure, unitOf } from "../../engine/compare/measure";
import { type Change, isSignificant, relativeChange } from "../../engine/compare/noise";
import { mapPair } from "../../engine/compare/sides";
import type { Totals } from "../../engine/compare/totals";
import { findingsIn } from "./sections";

export async function comparisonJson(comparison: Comparison, focus?: Focus): Promise<object> {
  const { findings, isSameCode, inlinedInto } = await comparison.code();
  const { rows, isEstimate, problems } = await comparison.linesIn(focus);
  const functionJson = (row: FunctionChange): object => ({
    name: row.name,
    formerName: row.formerName ?? null,
    module: row.module,
    ...sampledJson(row.change),
    sameCode: isSameCode.get(row) ?? null,
    inlinedInto: inlinedInto.get(row)?.label ?? null,
  });
  const { drift } = comparison;
  const { came, went, stayed } = findingsIn(findings, focus);
  return {
    verdict: leadOf(comparison.deciding).change.verdict,
    runs: mapPair(comparison.sides, (runs) =>
      runs.map(({ label, profile }) => ({
        label,
        command: profile.recording.setup?.command ? withoutSecrets(profile.recording.setup.command) : null,
        architecture: architectureOf(profile) ?? null,
        ending: profile.outcome.ending ?? null,
      })),
    ),
    noise: { basis: drift.basis, percent: drift.allowance * 100, unchangedPercent: drift.ofUnchanged * 100 },
    total: totalJson(comparison.measure, comparison.total),
    events: comparison.otherEvents().map(({ measure, change }) => totalJson(measure, change)),
    function: focus ? functionJson(focus) : null,
    functions: comparison.functions.map(functionJson),
    lines: rows.map(({ file, line, lines, isEdited, change }) => ({
      file: file.path,
      line,
      lines,
      edited: isEdited,
      ...sampledJson(change),
    })),
    linesEstimated: isEstimate,
    ...totalsJson(comparison.totals),
    findings: { came: came.map(findingJson), went: went.map(findingJson), stayed: stayed.map(findingJson) },
    problems: [...comparison.caveats, ...problems],
  };
}

export function totalsJson({
  times: { wall, unqueued, cpu, user, system },
  counters,
  ratios,
  calls,
}: Totals): object {
  const orNull = (figure: Figure | undefined): object | null => (figure ? figureJson(figure) : null);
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
  };
}

/** `reasons` say why it is inconclusive. */
export function gateJson({ threshold, outcome, detectable, checks }: Gate, reasons: string[]): object {
  return {
    threshold,
    outcome,
    failed: outcome !== "passed",
    detectable,
    checks: checks.map(({ figure, outcome, atMost }) => ({
      name: figure.name,
      outcome,
      percent: percentOf(figure.change),
      atMost: Number.isFinite(atMost) ? atMost : null,
    })),
    reasons,
  };
}

function figureJson({ name, unit, runs, p, change }: Figure): object {
  return { name, unit, ...changeJson(change), runs, p: p ?? null };
}

function totalJson(measure: Measure, change: Change): object {
  return { name: measure.name, unit: unitOf(measure), estimated: measure.isEstimate, ...sampledJson(change) };
}

function sampledJson(change: Change): object {
  return { ...changeJson(change), samples: change.samples };
}

function changeJson(change: Change): object {
  const { before, after, margin, verdict } = change;
  return { before, after, percent: percentOf(change), margin, significant: isSignificant(change), verdict };
}

function percentOf(change: Change): number | null {
  return change.before === 0 && change.after > 0 ? null : relativeChange(change) * 100;
}

function findingJson({ finding, row, place }: PlacedFinding): object {
  return {
    rule: finding.rule,
    function: row.name,
    address: formatAddress(finding.at.address),
    source: place ? { file: place.name, line: place.line } : null,
    message: finding.summary,
  };
}
