// The one place where listings are built, for the terminal, the editor, reports and comparisons.

import { conclusionsOf } from "../../analysis/conclusions";
import { type Finding, type FunctionAnalysis, SKID_RULE } from "../../api/analysis";
import type { ProfileEvent } from "../../api/event";
import type { Answer } from "../../api/explain";
import type { Disassembly, FunctionListing, InstructionCalls, ListingPreview } from "../../api/listing";
import type { FunctionRef, NameChoice, Syntax, View } from "../../api/profile";
import { getOrCreate } from "../../base/collections";
import { unlessRefused } from "../../base/errors";
import type { Annotation } from "../../profile/annotation";
import type { ProfiledFunction } from "../../profile/module";
import type { Breakdown } from "../../profile/stacks/breakdown";
import { callGraphOf } from "../../profile/stacks/callGraph";
import { callsByInstruction } from "../../profile/stacks/calls";
import { stackEstimate } from "../../profile/stacks/estimate";
import { type AnalyzedFunction, followsEstimate, skidOf } from "../open/analyzedFunction";
import type { OpenProfile } from "../open/openProfile";
import { callCostsOf } from "../stacks/stacks";
import type { Answers } from "./answers";
import { coldRuns } from "./coldRuns";
import { disassemblyOf } from "./disassembly";
import { hotLines } from "./hotLines";
import { withQuotesFrom } from "./quotes";

/** Interrupts enter the kernel from any instruction. Below this share of the program, that is not worth a remark. */
export const NOTABLE_ENTRY_SHARE = 0.005;
/** Smaller functions are analysed in about a tenth of a second or less. */
const PREVIEW_FROM_INSTRUCTIONS = 2000;

export class Listings {
  private readonly disassemblies = new WeakMap<Annotation, Map<Syntax, Promise<Disassembly>>>();
  private readonly named = new WeakMap<Disassembly, Map<NameChoice, Disassembly>>();
  private readonly calls = new Map<ProfiledFunction, Map<number, Breakdown>>();

  constructor(
    private readonly open: OpenProfile,
    private readonly answers: Answers,
  ) {}

  async of(subject: ProfiledFunction, view: View): Promise<FunctionListing> {
    const event = this.open.eventOf(view);
    const analyzed = await this.open.analyses.of(subject, view);
    const code = this.withNames(await this.disassembly(analyzed, view.syntax), analyzed, view);
    const conclusions = conclusionsOf(analyzed.analysis, event, view.disabledRules);
    const analysis =
      code.syntax === "att"
        ? withQuotesFrom(code, conclusions)
        : { ...conclusions, findings: withQuotesFrom(code, conclusions.findings) };
    const answers = await this.eachInSyntax(await this.answers.ofFunction(subject, view), view);
    const calls = this.callsIn(analyzed, event);
    const skid = skidOf(analyzed, event);
    const isEstimate = followsEstimate(analyzed, event, view.heat);
    return {
      profile: this.open.info(event),
      code,
      analysis,
      answers,
      heat: view.heat,
      blame: skid?.blame,
      followsEstimate: isEstimate,
      hasSkidFlags: Boolean(skid?.suspects.length),
      calls,
      coldRuns: coldRuns(analyzed, event, notedInstructions(analysis, answers, calls)),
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
      answers: [],
      heat: view.heat,
      followsEstimate: false,
      hasSkidFlags: false,
      calls: this.callsIn(annotation, event),
      coldRuns: [],
      hotLines: [],
    };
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

  /** Answers or findings, each quoting the code of its function in the view's syntax. */
  eachInSyntax<T extends { function?: FunctionRef }>(conclusions: T[], view: View): Promise<T[]> {
    return Promise.all(
      conclusions.map(async (each) =>
        each.function?.hasCode
          ? this.inSyntax(each, this.open.handles.function(each.function.id), view)
          : each,
      ),
    );
  }

  private async inSyntax<T>(conclusions: T, subject: ProfiledFunction, view: View): Promise<T> {
    if (view.syntax === "intel") return conclusions;
    const analyzed = await unlessRefused(() =>
      this.open.analyses.of(subject, { ...view, isCoreOptional: true }),
    );
    const code = analyzed && (await this.disassembly(analyzed, view.syntax));
    return code?.syntax === "att" ? withQuotesFrom(code, conclusions) : conclusions;
  }

  private withNames(code: Disassembly, analyzed: AnalyzedFunction, { names }: View): Disassembly {
    if (!names) return code;
    const byChoice = getOrCreate(this.named, code, () => new Map<NameChoice, Disassembly>());
    return getOrCreate(byChoice, names, () => this.open.names.addTo(code, analyzed, names));
  }

  private callsIn(annotation: Annotation, event: ProfileEvent): InstructionCalls[] {
    const { profile, subject, instructions } = annotation;
    const graph = callGraphOf(profile, event);
    if (!graph?.mayCall(subject)) return [];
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
function notedInstructions(
  { findings }: FunctionAnalysis,
  answers: Answer[],
  calls: InstructionCalls[],
): Set<number> {
  const endsOf = ({ rule, at, related }: Finding): { index: number }[] =>
    rule === SKID_RULE ? [at, ...related] : [at];
  return new Set(
    [
      ...findings.flatMap(endsOf),
      ...answers.flatMap(({ at }) => at ?? []),
      ...calls.filter(({ isNotable }) => isNotable),
    ].map(({ index }) => index),
  );
}
