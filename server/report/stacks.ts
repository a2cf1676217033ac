// Words for what call stacks say.

import type { ProfileEvent } from "../api/event";
import type { FunctionRef } from "../api/profile";
import type { CallCosts, StackEstimate } from "../api/stacks";
import { countOf, formatShare, listSome, truncate } from "../base/text";

const CALLEES_NAMED = 2;
const MAX_NAME_LENGTH = 60;

/** What to say beside totals, callers and flame graphs. Undefined where they were measured. */
export function estimateNote(estimate: StackEstimate | null | undefined): string | undefined {
  if (!estimate) return undefined;
  // Half the width of a 95% interval around an even split, where it is widest.
  const margin = Math.min(estimate.share, estimate.share / Math.sqrt(estimate.copies));
  return (
    `Totals and callers are estimated from ${countOf(estimate.copies, "stack sample")} ` +
    `(about ±${formatShare(margin)}). Self cost is measured.`
  );
}

/** The costliest few. */
export function calleeNames({ callees }: CallCosts, { index }: ProfileEvent): string {
  const sampled = callees.filter(({ counts }) => counts.samples[index] > 0);
  return listSome(
    sampled.map((callee) => briefLabel(callee.function)),
    CALLEES_NAMED,
  );
}

export function briefLabel(ref: FunctionRef): string {
  return truncate(ref.name === null ? placedLabel(ref) : ref.shortName, MAX_NAME_LENGTH);
}

/** A function's label, or its title, with its module where it has no name of its own. */
export function placedLabel(ref: FunctionRef, form: "label" | "title" = "label"): string {
  return ref.name === null ? `${ref.label} in ${ref.module.name}` : ref[form];
}
