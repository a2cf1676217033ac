// Everything that we can tell about one function: its loops, its skid and its hazards. The way in to this folder.

import { type Finding, SHARING_RULE, SKID_RULE } from "../api/analysis";
import type { ProfileEvent } from "../api/event";
import { getOrCreate, lazy } from "../base/collections";
import type { CoreChoice } from "../isa/cores/model";
import type { FunctionCode } from "../model/functionCode";
import { Code, type Op } from "./code";
import { diagnose, type Diagnosis } from "./diagnosis";
import type { Evidence } from "./evidence";
import { hazardFinding, skidFinding } from "./findings";
import type { Hazard, Rule, Scope } from "./hazards/rule";
import { RULES } from "./hazards/rules";
import { type LimitedRegion, limitsOf } from "./limits/limits";
import { isUnoptimised } from "./limits/unoptimised";
import { Measurements } from "./measurements";

/** The ids of the rules that can be turned off. */
export const RULE_IDS: string[] = [SKID_RULE, SHARING_RULE, ...RULES.map(({ id }) => id)];

/** Code is hot from this share of its function on, and this many samples. */
const HOT_SHARE = 0.01;
const HOT_SAMPLES = 5;

export class Analysis {
  readonly code: Code;
  /** Undefined where there is no recording. */
  readonly measured?: Measurements;
  /** There is one for each of `code.loops`. */
  readonly diagnoses = lazy(() => this.diagnoseLoops());
  /** The hot regions, each with what holds it up in the code as it is. */
  readonly regions = lazy(() => limitsOf(this, HOT_SHARE));
  readonly isUnoptimised = lazy(() => isUnoptimised(this.code));
  /** What limits each sampled region. Undefined with no measure of time. */
  readonly limits = lazy(() => this.findLimits());
  private readonly scope = lazy(() => this.findScope());
  private readonly hazards = new Map<Rule, Finding[]>();

  constructor(
    source: FunctionCode,
    readonly core: CoreChoice,
    evidence?: Evidence,
  ) {
    this.code = new Code(source);
    this.measured = evidence && new Measurements(this.code, core.model, evidence, !core.whyUnanalyzed);
  }

  /** The skid flags of one event and the hazards, costliest first. With no recording, the deepest in loops come first. */
  findings(event: ProfileEvent | undefined, disabled: readonly string[] = []): Finding[] {
    if (this.core.whyUnanalyzed) return [];
    const { measured } = this;
    const flags =
      measured && event && !disabled.includes(SKID_RULE)
        ? measured.skid(event).suspects.map((suspect) => skidFinding(suspect, measured, event))
        : [];
    const hazards = RULES.filter(({ id }) => !disabled.includes(id)).flatMap((rule) => this.hazardsOf(rule));
    const rank = ({ share, at }: Finding): number => share ?? this.code.ops[at.index].block.loop?.depth ?? 0;
    return [...hazards, ...flags].sort((a, b) => rank(b) - rank(a));
  }

  /** Hazards are the same whichever event is shown. */
  private hazardsOf(rule: Rule): Finding[] {
    return getOrCreate(this.hazards, rule, () =>
      reportable(rule.find(this.scope())).map((hazard) => hazardFinding(rule, hazard, this.scope())),
    );
  }

  private diagnoseLoops(): Diagnosis[] {
    const core = this.core.whyUnanalyzed ? undefined : this.core.model;
    return this.code.loops.map((loop) => diagnose(loop, core, this.measured));
  }

  /** Optimising changes all of a function, so until then no region of it has a limit of its own. */
  private findLimits(): LimitedRegion[] | undefined {
    const kind = this.measured?.evidence.mainEvent.kind;
    if (kind !== "cycles" && kind !== "timer") return undefined;
    return this.isUnoptimised() ? [] : this.regions();
  }

  private findScope(): Scope {
    const { code, measured } = this;
    const loops = this.diagnoses()
      .filter((diagnosis) => diagnosis.estimate !== undefined)
      .filter(({ loop }) => {
        const all = loop.ops();
        return this.isHot(all) && all.every(({ effects }) => effects);
      });
    // Samples bunch up, so a block on a hot loop's usual path is hot even if it has none.
    const onHotPaths = new Set(loops.flatMap(({ path }) => path.map(({ block }) => block)));
    const hot = code.blocks.filter((block) => onHotPaths.has(block) || this.isHot(block.ops));
    const ops = hot.flatMap((block) => block.ops).filter(({ effects }) => effects);
    return { code, core: this.core.model, ops, loops, measured };
  }

  private isHot(ops: Op[]): boolean {
    const { measured } = this;
    if (!measured) return true;
    const { total, mainEvent } = measured.evidence;
    const share = Math.max(measured.shareOf(ops), measured.sampledShareOf(ops));
    return share >= HOT_SHARE && share * total.samples[mainEvent.index] >= HOT_SAMPLES - 0.5;
  }
}

function reportable(hazards: Hazard[]): Hazard[] {
  const places = new Set<Op>();
  return hazards.filter(
    ({ at, related }) =>
      [at, ...related].every(({ effects }) => effects) && !places.has(at) && places.add(at),
  );
}
