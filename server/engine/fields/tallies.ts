// Adds up the cost of named loads and stores, by struct and field.

import type { Op } from "../../analysis/code";
import type { Loop } from "../../analysis/flow/loops";
import { ownerOf } from "../../analysis/layout/slots";
import type { AccessNames } from "../../analysis/names/names";
import type { Part } from "../../analysis/names/parts";
import type { ProfileEvent } from "../../api/event";
import type { Language } from "../../api/language";
import { getOrCreate } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { DataType, Member } from "../../model/dataType";
import type { ProfiledFunction, ProfiledModule } from "../../profile/module";
import type { Analyze } from "../open/analyses";
import { type AnalyzedFunction, skidOf } from "../open/analyzedFunction";
import type { OpenProfile } from "../open/openProfile";

/** Both are shares of the whole run. */
interface Shares {
  share: number;
  misses: number;
}

/** One field's part in one instruction that ran. `loop` is the outermost around it. */
export interface Use extends Shares {
  name: string;
  offset: number;
  loop: Loop | undefined;
}

export interface TypeTally {
  record: DataType;
  module: ProfiledModule;
  language: Language;
  isInArrays: boolean;
  uses: Use[];
}

interface MemberTally extends Shares {
  owner: DataType;
  member: Member;
  module: ProfiledModule;
}

/** Each function costs an analysis, so the long tail of a profile is left out. */
const LEAST_FUNCTION_SHARE = 0.001;
const MAX_FUNCTIONS = 200;

export class Tallies {
  readonly types = new Map<string, TypeTally>();
  /** Each member on the way to an access, so `speed` and `y` both have the cost of `body.speed.y`. */
  readonly members = new Map<string, MemberTally>();
  readonly missEvent: ProfileEvent | undefined;
  accessShare = 0;
  namedShare = 0;

  static async of(open: OpenProfile, event: ProfileEvent, analyze: Analyze): Promise<Tallies> {
    const tallies = new Tallies(open, event);
    for (const subject of tallies.worthExamining()) {
      const analyzed = await analyze(subject);
      if (!(analyzed instanceof UserError)) tallies.addFunction(analyzed);
    }
    return tallies;
  }

  private constructor(
    private readonly open: OpenProfile,
    readonly event: ProfileEvent,
  ) {
    this.missEvent = open.profile.heatEvents.find(
      ({ kind, name, samples }) => kind === "spe" && name === "l1-miss" && samples > 0,
    );
  }

  private worthExamining(): ProfiledFunction[] {
    const { profile } = this.open;
    const isNotable = ({ cost }: ProfiledFunction): boolean =>
      [this.event, this.missEvent].some(
        (event) => event && cost.shareOf(profile.total, event.index) >= LEAST_FUNCTION_SHARE,
      );
    return profile
      .functions(this.event)
      .filter((subject) => isNotable(subject) && subject.code?.binary.hasDebugInfo)
      .slice(0, MAX_FUNCTIONS);
  }

  private addFunction(analyzed: AnalyzedFunction): void {
    const { profile, instructions, analysis } = analyzed;
    const names = this.open.names.of(analyzed);
    if (!names || analysis.code.language === "assembly") return;
    const { event, missEvent } = this;
    const blame = skidOf(analyzed, event)?.blame ?? [];
    for (const { ops } of analysis.code.blocks) {
      if (!ops.some(({ index }) => blame[index] > 0 || instructions[index].cost.sampleCount > 0)) continue;
      for (const op of ops.filter((each) => names.isDataAccess(each))) {
        const share = blame[op.index] / profile.total.periods[event.index] || 0;
        const misses = missEvent ? instructions[op.index].cost.shareOf(profile.total, missEvent.index) : 0;
        this.addAccess(op, { share, misses }, names, analyzed.subject.module);
      }
    }
  }

  private addAccess(op: Op, { share, misses }: Shares, names: AccessNames, module: ProfiledModule): void {
    this.accessShare += share;
    if (share > 0 && names.nameOf(op)) this.namedShare += share;
    const target = names.targetOf(op);
    // A struct that the compiler took apart has no layout any more.
    if (!target || target.binding?.location.piece) return;
    const shares = { share: share / target.parts.length, misses: misses / target.parts.length };
    for (const part of target.parts) {
      this.addToMembers(part, shares, module);
      const owner = ownerOf(part);
      if (!owner || !Number.isSafeInteger(owner.record.size) || owner.record.size <= 0) continue;
      const { record, name, offset } = owner;
      const create = (): TypeTally => ({
        record,
        module,
        language: op.code.language,
        isInArrays: false,
        uses: [],
      });
      const tally = getOrCreate(this.types, keyOf(record), create);
      tally.isInArrays ||= owner.isIndexed || names.walks(record);
      tally.uses.push({ name, offset, loop: outermostLoop(op), ...shares });
    }
  }

  private addToMembers({ steps }: Part, { share, misses }: Shares, module: ProfiledModule): void {
    for (const step of steps) {
      if (step.kind !== "member" || !step.member.name || !step.member.declared) continue;
      const { owner, member } = step;
      const tally = getOrCreate(this.members, `${keyOf(owner)} ${member.name}`, () => ({
        owner,
        member,
        module,
        share: 0,
        misses: 0,
      }));
      tally.share += share;
      tally.misses += misses;
    }
  }
}

/** Each unit has its own copy of a type, and names leave out their namespaces. */
function keyOf({ tag, name, size, declared, members }: DataType): string {
  return [tag || name, size, declared?.line, members.at(0)?.name].join(" ");
}

function outermostLoop({ block }: Op): Loop | undefined {
  let { loop } = block;
  while (loop?.parent) loop = loop.parent;
  return loop;
}
