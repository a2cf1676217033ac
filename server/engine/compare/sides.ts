// What is compared: a baseline and a new side, each of one run or of several repeats.

import { both, mapPair, type Pair } from "../../api/comparison";
import type { Outcome } from "../../api/outcome";
import type { Problem } from "../../base/problem";
import type { Profile } from "../../profile/profile";
import type { OpenProfile } from "../open/openProfile";
import type { Called, Counted, Marked } from "./results";

/** All that is known of a run but its samples. */
export interface MeasuredRun {
  /** What the user calls it. */
  label: string;
  /** Absent where nothing was recorded. `cut` says why the recording is not of the program's whole work. */
  recorded?: { outcome: Outcome; cut?: Problem };
  counted?: Counted;
  called?: Called;
  marked?: Marked;
}

export interface ComparedRun extends MeasuredRun {
  profile: Profile;
  open: OpenProfile;
  /** What the recorder knew, and perf.data does not hold. */
  launch?: { environment: string; cwd?: string };
}

/** The first run of a side is the one whose code is shown. */
export type Sides = Pair<ComparedRun[]>;

export function shownProfiles(sides: Sides): Pair<Profile> {
  return mapPair(sides, ([{ profile }]) => profile);
}

/** Whether the noise between runs can be measured on both sides. */
export function hasRepeats(sides: Pair<unknown[]>): boolean {
  return both(sides).every(({ length }) => length > 1);
}
