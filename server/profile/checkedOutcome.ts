// A run's CPU time comes from the kernel, which adds a child's time to its parent's only when the parent waits for it.

import type { Outcome } from "../api/outcome";
import type { Profile } from "./profile";

/** The kernel divides CPU time into user and system time by ticks, and a timer also fires while a hypervisor has the CPU. */
const TOLERANCE = { factor: 1.5, seconds: 0.05 };
const FASTEST_CLOCK_HERTZ = 6e9;

/** Without the CPU times if the samples show work that those leave out, such as a daemon's. */
export function checkedOutcome(outcome: Outcome, { recording, mainEvent, total }: Profile): Outcome {
  const { wall, user, system } = outcome.time;
  const { kind, parts, index } = mainEvent;
  if (user === null || (kind !== "timer" && kind !== "cycles")) return outcome;
  const { excludesKernel } = recording.setup?.events.at(parts?.[0] ?? index) ?? {};
  const counted = user + (excludesKernel ? 0 : (system ?? 0));
  // A count of samples would not do: the kernel shortens the period of user cycles until the frequency is met.
  const sampled = total.periods[index] / (kind === "timer" ? 1e9 : FASTEST_CLOCK_HERTZ);
  const isWhole = sampled <= counted * TOLERANCE.factor + TOLERANCE.seconds;
  return isWhole ? outcome : { ...outcome, time: { wall, user: null, system: null } };
}
