// What a profile says about the program's structs. It takes an analysis of each hot function, so it is kept.

import { memberName } from "../../analysis/names/spelling";
import type { ProfileEvent } from "../../api/event";
import type { DeclaredFieldCost, Fields } from "../../api/fields";
import type { View } from "../../api/profile";
import type { CurrentLine, SourceCursor, SourceLine } from "../../api/source";
import type { Task } from "../../base/task";
import { baseName, printable } from "../../base/text";
import type { Declaration } from "../../model/dataType";
import { costEventOf } from "../../profile/events";
import type { ProfiledModule } from "../../profile/module";
import type { OpenProfile } from "../open/openProfile";
import { Tallies } from "./tallies";
import { titleOf, typeCostOf } from "./types";

export class FieldCosts {
  private readonly tallies = new Map<ProfileEvent, Tallies>();

  /** `currentLine` says where a compiled line is in the text that the user has now. */
  constructor(
    private readonly open: OpenProfile,
    private readonly currentLine: (line: SourceLine) => CurrentLine | undefined,
  ) {}

  async byType(view: View, task: Task, lineSize: number): Promise<Fields> {
    const { event, missEvent, accessShare, namedShare, types } = await this.talliesOf(view, task);
    const hasMisses = missEvent !== undefined;
    const costs = [...types.values()]
      .filter(({ uses }) => uses.some(({ share, misses }) => share > 0 || misses > 0))
      .map((tally) =>
        typeCostOf(tally, {
          lineSize,
          hasMisses,
          lineOf: (declared, name) => this.lineOf(declared, name, tally.module),
        }),
      );
    return {
      event,
      lineSize,
      hasMisses,
      accessShare,
      namedShare,
      types: costs.sort((a, b) => b.share - a.share),
    };
  }

  async declaredAt({ path, line }: SourceCursor, view: View, task: Task): Promise<DeclaredFieldCost[]> {
    const { members, missEvent } = await this.talliesOf(view, task);
    const found = [...members.values()].filter(({ member: { declared, name }, module }) => {
      if (!declared || baseName(declared.file) !== baseName(path)) return false;
      const compiled = this.lineOf(declared, name, module);
      const current = this.currentLine(compiled);
      return current?.line === line && [current.path, compiled.source?.path].includes(path);
    });
    return found
      .sort((a, b) => b.share - a.share)
      .map(({ owner, member: { name, offset, size }, share, misses }) => ({
        owner: titleOf(owner),
        name: printable(memberName(name)),
        offset,
        size: size < Infinity ? size : 0,
        share,
        misses: missEvent && misses,
      }));
  }

  /** SPE samples operations, each of which counts once however long it took, so its latency stands for time. */
  private async talliesOf(view: View, task: Task): Promise<Tallies> {
    const { open } = this;
    const event = view.event === undefined ? costEventOf(open.profile) : open.eventOf(view);
    const tallies =
      this.tallies.get(event) ?? (await Tallies.of(open, event, open.analyses.inTurns(view, task)));
    this.tallies.set(event, tallies);
    return tallies;
  }

  private lineOf({ file, line }: Declaration, symbol: string, module: ProfiledModule): SourceLine {
    const found = this.open.profile.sources.find({ file, line, symbol }, module.recorded);
    return { file, line, source: found && this.open.handles.found(found) };
  }
}
