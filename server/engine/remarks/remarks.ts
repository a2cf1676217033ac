// The compiler's remarks on the hot lines of functions. Each function's are kept once the user has asked for them, and its
// answers then cite them.

import type { Op } from "../../analysis/code";
import { refOf } from "../../analysis/ref";
import type { Answer } from "../../api/explain";
import type { View } from "../../api/profile";
import { type Remark, type Remarks, REMARKS_BY_CAUSE } from "../../api/remarks";
import { groupBy, memoized } from "../../base/collections";
import { UserError } from "../../base/errors";
import { realPath } from "../../base/inputFile";
import type { Task } from "../../base/task";
import { type Compiled, printedRemarksOn } from "../../measure/remarks/remarks";
import type { ProfiledFunction } from "../../profile/module";
import { ownFrames, sourceOf } from "../../profile/sourceCost";
import { Binary } from "../../read/binary/binary";
import { freshnessOf } from "../../read/locate/source/freshness";
import { ownLineAt } from "../explain/places";
import type { AnalyzedFunction } from "../open/analyzedFunction";
import type { OpenProfile } from "../open/openProfile";
import { type CheckedRemark, checkedRemarks, type HotOp } from "./check";

/** A loop, or a block outside the loops, is hot from this part of its function's samples on. */
const HOT_SHARE = 0.01;
const MAX_CITED = 2;

export class CompilerRemarks {
  private readonly known = new Map<ProfiledFunction, Remarks & { ops: Op[] }>();

  constructor(private readonly open: OpenProfile) {}

  /** Undefined until they have been fetched. */
  of(subject: ProfiledFunction): Remarks | undefined {
    const known = this.known.get(subject);
    return known && { remarks: known.remarks, problems: known.problems };
  }

  /** `calls` are the indexes of the instructions whose callees take time. Throws a `UserError` if no build can be replayed. */
  async fetch(
    subject: ProfiledFunction,
    calls: number[],
    folder: string,
    view: View,
    task: Task,
  ): Promise<Remarks> {
    const analyzed = await this.open.analyses.of(subject, view);
    const { remarks: printed, problems } = await printedRemarksOn(this.compiledOf(analyzed), folder, task);
    const checked = checkedRemarks(printed, this.hotOpsOf(analyzed, calls), analyzed.analysis.regions());
    const placed = checked.flatMap((remark) => this.placed(remark, subject) ?? []);
    const distinct = groupBy(placed, ({ source, message }) => `${source.file}:${source.line} ${message}`);
    const remarks = [...distinct.values()].map(([first]) => first).sort(inSourceOrder);
    this.known.set(subject, { remarks, problems, ops: analyzed.analysis.code.ops });
    return { remarks, problems };
  }

  /** An answer cites the remarks on its own line, or for a loop on any of its lines. */
  citedIn(answer: Answer): Answer {
    const known = answer.function && this.known.get(this.open.handles.function(answer.function.id));
    if (!known || !answer.at) return answer;
    const { loop } = known.ops[answer.at.index].block;
    const isNear = ({ kind, at, source }: Remark): boolean =>
      (source.file === answer.source?.file && source.line === answer.source.line) ||
      (loop !== undefined &&
        known.ops[at.index].block.loop === loop &&
        kind !== "not-inlined" &&
        kind !== "escape");
    const cited = known.remarks.filter(
      (remark) => REMARKS_BY_CAUSE[answer.limit.cause]?.includes(remark.kind) && isNear(remark),
    );
    return { ...answer, remarks: cited.slice(0, MAX_CITED) };
  }

  private compiledOf({ subject, analysis: { code } }: AnalyzedFunction): Compiled {
    const { module, routine, title } = subject;
    const { binary } = module;
    const compilation =
      routine && binary instanceof Binary ? binary.debugInfo?.compilationAt(routine.start) : undefined;
    const home = routine && binary?.framesAt(routine.start).at(-1);
    if (!binary || !routine || !home || (!compilation && code.language !== "go"))
      throw new UserError(`${title} has no debug info, so its build is not known. Build it with -g.`);
    const local = (file: string): string | undefined => this.localPath(subject, file);
    // With LTO, a unit is no source file.
    const given =
      code.language === "go" || !compilation || !local(compilation.file) ? home.file : compilation.file;
    for (const file of new Set([given, home.file])) this.requireCompiledText(subject, file);
    return {
      language: code.language,
      architecture: code.architecture,
      producer: compilation?.producer ?? "",
      file: local(given) ?? given,
      headers: ownFrames(compilation?.files.map((file) => ({ file, line: 1, symbol: "" })) ?? []).map(
        ({ file }) => realPath(file),
      ),
      binary: module.recorded.path,
      symbol: routine.symbols.at(0)?.name ?? "",
      bytes: routine.end - routine.start,
    };
  }

  /** The remarks on an edited file would be on other lines, and of other code. */
  private requireCompiledText(subject: ProfiledFunction, path: string): void {
    const [frame, { binary }] = [{ file: path, line: 1, symbol: "" }, subject.module];
    if (!binary || ownFrames([frame]).length === 0) return;
    const file = sourceOf(this.open.profile, subject, frame);
    if (!file) throw new UserError(`${path} was not found on this machine, so it cannot be compiled again.`);
    if (freshnessOf(file, binary, path) !== "compiled")
      throw new UserError(`${file.path} has changed since the build. Build it and record again.`);
  }

  private localPath(subject: ProfiledFunction, file: string): string | undefined {
    const found = sourceOf(this.open.profile, subject, { file, line: 1, symbol: "" });
    return found && realPath(found.path);
  }

  private hotOpsOf({ subject, analysis: { code, measured } }: AnalyzedFunction, calls: number[]): HotOp[] {
    const regions = groupBy(code.ops, ({ block }) => block.loop ?? block).values();
    const hot = [...regions].flatMap((ops) =>
      !measured || measured.sampledShareOf(ops) >= HOT_SHARE ? ops : [],
    );
    // A remark on an outer loop stands at the line of the branch that closes it.
    const closing = code.loops
      .filter((loop) => !measured || measured.sampledShareOf(loop.ops()) >= HOT_SHARE)
      .flatMap(({ header }) => header.first.previous.filter(({ block }) => block.loop === header.loop));
    const pathOf = memoized((file) => this.localPath(subject, file) ?? file);
    return [...new Set([...hot, ...closing, ...calls.map((index) => code.ops[index])])].map((op) => ({
      op,
      lines: (subject.module.binary?.framesAt(op.address) ?? []).map((frame) => ({
        file: pathOf(frame.file),
        line: frame.line,
        isOwn: ownFrames([frame]).length > 0,
      })),
    }));
  }

  private placed({ kind, message, op, line }: CheckedRemark, subject: ProfiledFunction): Remark | undefined {
    const frames = subject.module.binary?.framesAt(op.address) ?? [];
    const named =
      line &&
      frames.find((frame) => frame.line === line.line && this.localPath(subject, frame.file) === line.file);
    const frame = named ?? ownLineAt(subject, op.address);
    return frame && { kind, message, at: refOf(op), source: this.open.handles.lineOf(subject, frame) };
  }
}

function inSourceOrder({ source: a }: Remark, { source: b }: Remark): number {
  return a.file.localeCompare(b.file) || a.line - b.line;
}
