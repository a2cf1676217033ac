// A run's CPU time comes from the kernel, which adds a child's time to its parent's only when the parent waits for it.

import type { Outcome } from "../protocol/outcome";
import type { Profile } from "./profile";

/** The kernel divides CPU time into user and system time by ticks, and a timer also fires while a hypervisor has the CPU. */
const TOLERANCE = { factor: 1.5, seconds: 0.05 };

/** Without the CPU times if the samples show work that those leave out, such as a daemon's. */
export function checkedOutcome(outcome: Outcome, { recording, mainEvent }: Profile): Outcome {
  const { wall, user, system } = outcome.time;
  const { kind, parts, index, samples } = mainEvent;
  const { frequency, excludesKernel } = recording.setup?.events.at(parts?.[0] ?? index) ?? {};
  if (user === null || !frequency || (kind !== "timer" && kind !== "cycles")) return outcome;
  const counted = user + (excludesKernel ? 0 : (system ?? 0));
  const isWhole = samples / frequency <= counted * TOLERANCE.factor + TOLERANCE.seconds;
  return isWhole ? outcome : { ...outcome, time: { wall, user: null, system: null } };
}
