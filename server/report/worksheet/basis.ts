// What the overview and the reports are made from. The editor and the command line each supply it.

import type { Finding } from "../../analysis/findings";
import type { ProfileEvent } from "../../api/event";
import { type ElfAddress, hexDigits } from "../../base/address";
import type { Task } from "../../base/task";
import type { Comparison } from "../../engine/compare/comparison";
import type { Examination, HeatChoice } from "../../engine/examination";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import type { Span } from "../page/model";

export interface Basis {
  profile: Profile;
  event: ProfileEvent;
  heat: HeatChoice;
  /** It keeps its results, since several sections ask. */
  study(subject: ProfiledFunction): Promise<Study>;
  /** With a baseline, if there is one. */
  comparison(): Promise<Comparison | undefined>;
  task: Task;
}

export interface Study {
  examination: Examination;
  findings: Finding[];
}

/** From this share of the program on, a function is hot. */
export const HOT_SHARE = 0.01;

/** Those with code, hottest first. None where the samples are too few to tell. */
export function hotFunctions(profile: Profile, event: ProfileEvent): ProfiledFunction[] {
  if (!profile.total.hasEnough(event.index)) return [];
  return profile
    .functions(event)
    .filter(({ code, cost }) => code && cost.shareOf(profile.total, event.index) >= HOT_SHARE);
}

export function functionSpan(subject: ProfiledFunction): Span {
  return { text: subject.title, style: "code", link: { subject } };
}

export function addressSpan(subject: ProfiledFunction, address: ElfAddress): Span {
  return { text: hexDigits(address), style: "code", link: { subject, address } };
}
