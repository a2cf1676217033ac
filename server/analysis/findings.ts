// Turns hazards and skid flags into findings: plain values, with the cost that they touch.

import { type Finding, type FindingOf, type Gain, SKID_RULE, type Target } from "../api/analysis";
import type { ProfileEvent } from "../api/event";
import type { Hazard, HazardRule, Rewrite, Rule, Scope } from "./hazards/rule";
import type { Measurements } from "./measurements";
import { refOf } from "./ref";
import type { Suspect } from "./skid/suspects";

export function skidFinding(suspect: Suspect, measured: Measurements, event: ProfileEvent): Finding {
  const { at, culprits, facts, confidence } = suspect;
  return {
    rule: SKID_RULE,
    at: refOf(at),
    related: culprits.map(refOf),
    facts,
    share: measured.sampledShareOf([at], event),
    confidence,
    target: targetOf(measured),
  };
}

export function hazardFinding({ id, family }: Rule, hazard: Hazard, scope: Scope): Finding {
  const { at, facts, gain, supersedes, rewrite, unlessReturned } = hazard;
  const related = [...new Set(hazard.related)].filter((op) => op !== at);
  const finding: FindingOf<HazardRule> = {
    rule: id,
    at: refOf(at),
    related: related.map(refOf),
    facts,
    share: scope.measured?.shareOf(new Set(hazard.touches ?? [at, ...related])),
    basis: scope.measured?.basisOf(),
    gain: gain ?? (family === "instruction" ? instructionsSavedBy(rewrite) : undefined),
    confidence: hazard.confidence ?? (family === "loop" ? "medium" : "high"),
    supersedes,
    rewrite: rewrite && { replaces: rewrite.replaces.map(refOf), code: rewrite.code },
    unlessReturned,
    target: targetOf(scope),
  };
  // `Rule` ties each id to its facts, which the compiler loses sight of in a list of all rules.
  return finding as Finding;
}

function instructionsSavedBy(rewrite: Rewrite | undefined): Gain | undefined {
  return rewrite && { instructions: rewrite.replaces.length - rewrite.code.length };
}

function targetOf({
  code: { architecture, language },
  core: { id, name },
}: Pick<Scope, "code" | "core">): Target {
  return { architecture, language, core: { id, name } };
}
