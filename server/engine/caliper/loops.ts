// Finds the loops of a caliper's region in its program, and estimates them for the core that ran it.

import { strideOf } from "../../analysis/addressPatterns";
import type { Analysis } from "../../analysis/analysis";
import type { Op } from "../../analysis/code";
import type { EstimatedLoop } from "../../analysis/diagnosis";
import { isInLoop } from "../../analysis/flow/loops";
import type { Region, RegionLoop } from "../../api/caliper";
import type { ElfAddress } from "../../base/address";
import { getOrCreate, lazy } from "../../base/collections";
import { baseName } from "../../base/text";
import { type Annotation, annotate } from "../../profile/annotation";
import type { Profile } from "../../profile/profile";
import type { Binary } from "../../read/binary/binary";
import { caliperMarksOf } from "../../read/binary/caliperMarks";
import { analyze } from "../open/analyze";

/** The header's own functions. In C++ the name is mangled. */
const CALIPER_CODE = /asmheat_/;
const MAX_LOOPS = 8;

interface Analyzed {
  annotation: Annotation;
  analysis: Analysis;
}

export class RegionLoops {
  private readonly marks = lazy(() => caliperMarksOf(this.binary.code));
  private readonly functions = new Map<unknown, Promise<Analyzed>>();

  constructor(
    private readonly profile: Profile,
    private readonly binary: Binary,
  ) {}

  /** The loops of each copy of the region's code, without repeats. An unrolled sweep or a template has several copies. */
  async copiesOf({ file, line }: Region): Promise<RegionLoop[][]> {
    const marks = this.marks().filter((mark) => mark.line === line && this.mayBeIn(file, mark.address));
    const copies = new Map<string, RegionLoop[]>();
    for (const { address } of marks) {
      const loops = await this.around(address);
      copies.set(JSON.stringify(loops), loops);
    }
    return [...copies.values()];
  }

  /** `mark` is in the loop that repeats the region. */
  private async around(mark: ElfAddress): Promise<RegionLoop[]> {
    const host = await this.functionAt(mark);
    const repeat = host?.analysis.code.opAt(mark)?.block.loop;
    if (!host || !repeat) return [];
    const own = estimatedIn(host).filter(({ loop }) => loop !== repeat && isInLoop(loop.first, repeat));
    const callees = await this.calleesOf(repeat.ops());
    return [
      ...own.map((loop) => describe(host, loop)),
      ...callees.flatMap((callee) => estimatedIn(callee).map((loop) => describe(callee, loop))),
    ].slice(0, MAX_LOOPS);
  }

  /** With no debug info, the line alone tells regions apart. */
  private mayBeIn(file: string, address: ElfAddress): boolean {
    const frames = this.binary.framesAt(address).filter((frame) => frame.file);
    return frames.length === 0 || frames.some((frame) => baseName(frame.file) === baseName(file));
  }

  private async calleesOf(ops: Op[]): Promise<Analyzed[]> {
    const targets = ops.flatMap(
      ({ transfer, instruction }) => (transfer === "call" && instruction.target) || [],
    );
    const callees: Analyzed[] = [];
    for (const target of new Set(targets)) {
      const callee = await this.functionAt(target);
      if (callee && !CALIPER_CODE.test(callee.annotation.subject.label)) callees.push(callee);
    }
    return callees;
  }

  private async functionAt(address: ElfAddress): Promise<Analyzed | undefined> {
    const routine = this.binary.routineAt(address);
    if (!routine) return undefined;
    return getOrCreate(this.functions, routine, async () => {
      const annotation = await annotate(this.profile, this.profile.modules[0].functionOf(routine));
      return { annotation, analysis: await analyze(annotation) };
    });
  }
}

function estimatedIn({ analysis }: Analyzed): EstimatedLoop[] {
  return analysis.diagnoses().filter((diagnosis) => diagnosis.estimate !== undefined);
}

function describe({ annotation, analysis }: Analyzed, { loop, path, estimate }: EstimatedLoop): RegionLoop {
  const frame = annotation.subject.code?.binary.framesAt(loop.last.address).at(0);
  const walks = path
    .filter((op) => op.loads || op.stores)
    .map((op) => strideOf(analysis.code.patterns.of(op)) ?? 0);
  const { model, standIn } = analysis.core;
  return {
    function: annotation.subject.title,
    source: frame?.line ? { file: frame.file, line: frame.line } : null,
    cyclesPerIteration: estimate.cycles,
    bound: estimate.bound,
    bytesPerIteration: walks.reduce((most, bytes) => Math.max(most, Math.abs(bytes)), 0) || null,
    hasCalls: path.some(({ callsOut }) => callsOut),
    core: standIn ? `${model.name} (a stand-in)` : model.name,
  };
}
