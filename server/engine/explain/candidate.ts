// An answer in the making, before it is weighed against the others and placed in the source.

import type { Answer, Certainty, Limit, Pace, Range } from "../../api/explain";
import type { ElfAddress } from "../../base/address";
import type { ProfiledFunction } from "../../profile/module";

export interface Candidate {
  limit: Limit;
  certainty: Certainty;
  /** Its part of the samples, or of the run's time once that has been worked out. */
  share: number;
  /** `address` may be any byte of the instruction. With `isCallee`, it is a library routine whose caller is not known. */
  place?: { host: ProfiledFunction; address?: ElfAddress; isCallee?: boolean };
  /** The part of its time that the fix is estimated to remove. */
  saving?: Range;
  pace?: Pace;
  parts?: Answer["parts"];
  /** It is a lock, and threads were seen to go to sleep on it. */
  blocks?: boolean;
}

/** What has less of the samples is no answer. */
export const LEAST_SHARE = 0.05;
