// The one place where listings are built, for the terminal, the editor, reports and comparisons.

import { RULE_IDS } from "../../analysis/analysis";
import { conclusionsOf } from "../../analysis/conclusions";
import { causeOfEvent } from "../../analysis/evidence";
import { type Finding, type FunctionAnalysis, SKID_RULE } from "../../api/analysis";
import type { ProfileEvent } from "../../api/event";
import type {
  Disassembly,
  FunctionListing,
  InstructionCalls,
  ListingPreview,
  RatedFinding,
} from "../../api/listing";
import type { Syntax, View } from "../../api/profile";
import { getOrCreate } from "../../base/collections";
import type { Annotation } from "../../profile/annotation";
import type { ProfiledFunction } from "../../profile/module";
import type { Breakdown } from "../../profile/stacks/breakdown";
import { callGraphOf } from "../../profile/stacks/callGraph";
import { callsByInstruction } from "../../profile/stacks/calls";
import { stackEstimate } from "../../profile/stacks/estimate";
import { type AnalyzedFunction, followsEstimate, skidOf } from "../open/analyzedFunction";
import type { OpenProfile } from "../open/openProfile";
import { callCostsOf } from "../stacks/stacks";
import { coldRuns } from "./coldRuns";
import { disassemblyOf } from "./disassembly";
import { hotLines } from "./hotLines";

/** Interrupts enter the kernel from any instruction. Below this share of the program, that is not worth a remark. */
const NOTABLE_ENTRY_SHARE = 0.005;
/** Smaller functions are analysed in about a tenth of a second or less. */
const PREVIEW_FROM_INSTRUCTIONS = 2000;
const HAZARD_RULES = RULE_IDS.filter((id) => id !== SKID_RULE);

export class Listings {
  private readonly disassemblies = new WeakMap<Annotation, Map<Syntax, Promise<Disassembly>>>();
  private readonly calls = new Map<ProfiledFunction, Map<number, Breakdown>>();

  constructor(private readonly open: OpenProfile) {}

  /** With `skipsHazards` it has only skid flags, and need not wait for the rules. */
  async of(subject: ProfiledFunction, view: View, skipsHazards = false): Promise<FunctionListing> {
    const event = this.open.eventOf(view);
    const analyzed = await this.open.analyses.of(subject, view);
    const disabled = [...view.disabledRules, ...(skipsHazards ? HAZARD_RULES : [])];
    const analysis = conclusionsOf(analyzed.analysis, event, disabled);
    const code = await this.disassembly(analyzed, view.syntax);
    const calls = this.callsIn(analyzed, event);
    const skid = skidOf(analyzed, event);
    const isEstimate = followsEstimate(analyzed, event, view.heat);
    return {
      profile: this.open.info(event),
      code,
      analysis,
      heat: view.heat,
      blame: skid?.blame,
      followsEstimate: isEstimate,
      hasSkidFlags: Boolean(skid?.suspects.length),
      calls,
      coldRuns: coldRuns(analyzed, event, notedInstructions(analysis, calls)),
      hotLines: hotLines(analyzed, code, event, isEstimate),
    };
  }

  /** The listing without its analysis. Undefined unless waiting for that would be felt. */
  async preview(subject: ProfiledFunction, view: View): Promise<ListingPreview | undefined> {
    const { profile, analyses } = this.open;
    if (!profile.isRecorded || analyses.has(subject)) return undefined;
    const annotation = await analyses.annotation(subject);
    if (annotation.instructions.length < PREVIEW_FROM_INSTRUCTIONS) return undefined;
    const event = this.open.eventOf(view);
    return {
      profile: this.open.info(event),
      code: await this.disassembly(annotation, view.syntax),
      heat: "measured",
      followsEstimate: false,
      hasSkidFlags: false,
      calls: this.callsIn(annotation, event),
      coldRuns: [],
      hotLines: [],
    };
  }

  async findings(subject: ProfiledFunction, view: View): Promise<RatedFinding[]> {
    const { total, mainEvent } = this.open.profile;
    const chosen = this.open.eventOf(view);
    const { analysis } = await this.open.analyses.of(subject, view);
    return conclusionsOf(analysis, chosen, view.disabledRules).findings.map((finding) => {
      if (finding.share === undefined) return { finding };
      const event = finding.rule === SKID_RULE ? chosen : mainEvent;
      const share = finding.share * subject.cost.shareOf(total, event.index);
      return { finding, cost: { share, event: event.label, isTime: causeOfEvent(event) === "time" } };
    });
  }

  disassembly(annotation: Annotation & Partial<AnalyzedFunction>, syntax: Syntax): Promise<Disassembly> {
    const bySyntax = getOrCreate(
      this.disassemblies,
      annotation,
      () => new Map<Syntax, Promise<Disassembly>>(),
    );
    return getOrCreate(bySyntax, syntax, () =>
      disassemblyOf(this.open.handles, annotation, annotation.analysis?.code, syntax),
    );
  }

  private callsIn(annotation: Annotation, event: ProfileEvent): InstructionCalls[] {
    const { profile, subject, instructions } = annotation;
    const graph = callGraphOf(profile, event);
    if (!graph) return [];
    const byInstruction = getOrCreate(this.calls, subject, () => callsByInstruction(graph, annotation));
    return [...byInstruction].map(([index, calls]) => {
      const least = instructions[index].transfer === "call" ? 0 : NOTABLE_ENTRY_SHARE;
      const isNotable = calls.cost.shareOf(profile.total, event.index) > least;
      const isEstimate = isNotable && stackEstimate(profile, event) !== undefined;
      return { ...callCostsOf(this.open, calls, event), index, isNotable, isEstimate };
    });
  }
}

/** The instructions that get a mark or a remark. A skid flag marks both of its ends. */
function notedInstructions({ findings }: FunctionAnalysis, calls: InstructionCalls[]): Set<number> {
  const endsOf = ({ rule, at, related }: Finding): { index: number }[] =>
    rule === SKID_RULE ? [at, ...related] : [at];
  return new Set(
    [...findings.flatMap(endsOf), ...calls.filter(({ isNotable }) => isNotable)].map(({ index }) => index),
  );
}
