// What has been worked out about one profile's functions. It outlives a switch of event, heat or settings.

import { RULE_IDS } from "../../analysis/analysis";
import { type Finding, SKID_RULE } from "../../analysis/findings";
import type { ProfileEvent } from "../../api/event";
import { getOrCreate } from "../../base/collections";
import { UserError } from "../../base/errors";
import { type Examination, examine } from "../../engine/examination";
import { annotate, type Annotation } from "../../profile/annotation";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import type { Hit } from "../../profile/sourceCost";

const HAZARD_RULES = RULE_IDS.filter((id) => id !== SKID_RULE);

export class Studies {
  readonly hitsByUri = new Map<string, Hit[]>();
  private readonly annotations = new Map<ProfiledFunction, Promise<Annotation>>();
  private readonly examinations = new Map<
    ProfiledFunction,
    { core: string | undefined; result: Promise<Examination> }
  >();
  private readonly found = new WeakMap<Examination, Map<string, Finding[]>>();

  constructor(private readonly profile: Profile) {}

  annotation(subject: ProfiledFunction): Promise<Annotation> {
    return getOrCreate(this.annotations, subject, () => annotate(this.profile, subject));
  }

  isExamined(subject: ProfiledFunction): boolean {
    return this.examinations.has(subject);
  }

  examination(subject: ProfiledFunction, core: string | undefined): Promise<Examination> {
    const known = this.examinations.get(subject);
    if (known && known.core === core) return known.result;
    const result = this.annotation(subject).then((annotated) => examineLeniently(annotated, core));
    this.examinations.set(subject, { core, result });
    return result;
  }

  findings(examination: Examination, event: ProfileEvent, disabled: string[]): Finding[] {
    const byChoice = this.found.get(examination) ?? new Map<string, Finding[]>();
    this.found.set(examination, byChoice);
    return getOrCreate(byChoice, [event.index, ...disabled].join(), () =>
      examination.analysis.findings(event, disabled),
    );
  }

  /** Runs no hazard rule, so a listing need not wait for those. */
  skidFlags(examination: Examination, event: ProfileEvent, disabled: string[]): Finding[] {
    return this.findings(examination, event, [...HAZARD_RULES, ...disabled]);
  }
}

/** One setting serves binaries of both architectures, so a core that does not fit must not cost the listing. */
async function examineLeniently(annotation: Annotation, core: string | undefined): Promise<Examination> {
  try {
    return await examine(annotation, core);
  } catch (error) {
    if (core === undefined || !(error instanceof UserError)) throw error;
    const problem = {
      code: "core-ignored",
      message: `The setting asmheat.core was ignored. ${error.message}`,
    };
    return examine({ ...annotation, problems: [...annotation.problems, problem] });
  }
}
