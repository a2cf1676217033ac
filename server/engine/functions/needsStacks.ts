// Whether call stacks can add anything to a function's listing and answers.

import type { View } from "../../api/profile";
import { sumBy } from "../../base/collections";
import { isSystemCall } from "../../isa/kinds";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import type { OpenProfile } from "../open/openProfile";
import { NOTABLE_ENTRY_SHARE } from "./listings";

/** They tell what its calls cost and where it enters the kernel. Its callers matter only if it has no loop, and so may be small. */
export async function needsStacks(
  { profile, analyses }: OpenProfile,
  subject: ProfiledFunction,
  view: View,
): Promise<boolean> {
  const { instructions } = await analyses.annotation(subject);
  return (
    isKernelNotable(profile) ||
    instructions.some((instruction) => instruction.transfer === "call" || isSystemCall(instruction)) ||
    (await analyses.of(subject, view)).analysis.code.loops.length === 0
  );
}

function isKernelNotable({ modules, events, total }: Profile): boolean {
  const kernel = modules.filter(({ recorded }) => recorded.kind === "kernel");
  return events.some(
    ({ index }) => sumBy(kernel, ({ cost }) => cost.shareOf(total, index)) > NOTABLE_ENTRY_SHARE,
  );
}
