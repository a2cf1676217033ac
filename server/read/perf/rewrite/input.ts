// A recording that is about to be rewritten: its records in order, and each sample with its place and its stack.

import type { RuntimeAddress } from "../../../base/address";
import { int64At } from "../../../base/bits";
import { unlessDamaged } from "../../../base/errors";
import type { InputFile } from "../../../base/inputFile";
import type { Problem } from "../../../base/problem";
import type { Task } from "../../../base/task";
import { KERNEL_PID } from "../addressSpaces";
import { ABSENT } from "../attribute";
import {
  CpuMode,
  Feature,
  FIELD_SIZE,
  HALF_FIELD,
  Misc,
  RECORD_HEADER_SIZE,
  RECORD_MISC,
  RecordType,
} from "../format";
import { type Header, readHeader } from "../header";
import type { Metadata } from "../metadata";
import { PlaceFinder } from "../places";
import { recordBody, type RecordVisitor, sampleSizeAt, scanRecords, type Visitors } from "../records";
import { Sideband } from "../sideband";
import { StackReader } from "../stacks/reader";
import type { RuleFinder } from "../stacks/unwinder";
import { NO_ID, Threads } from "../threads";
import { featureSections } from "./features";

/** One object is filled again for each. */
export interface Sample {
  view: DataView;
  start: number;
  size: number;
  event: number;
  pid: number;
  tid: number;
  time: number;
  address: number;
  isInKernel: boolean;
}

interface InputVisitors extends Partial<Pick<Visitors, "visit" | "visitTrace">> {
  /** It gets no sample that is too short, or of no known event. */
  visitSample: (sample: Sample) => void;
}

/** The problems that come of how a file was cut or damaged. Its rewritten form is sound, and cannot show them. */
const DAMAGE = /^(unfinished|truncated|damaged.*|undecoded-trace)$/;

export function damageAmong(problems: Problem[]): Problem[] {
  return problems.filter(({ code }) => DAMAGE.test(code));
}

export class RecordingInput {
  readonly metadata: Metadata;
  readonly sideband: Sideband;
  /** By number, whether the file has them as sections or as records. */
  readonly features = new Map<number, Buffer>();
  private readonly header: Header;
  private readonly buildIds: Buffer[] = [];
  private places!: PlaceFinder;
  stacks!: StackReader;

  /** `step` is what progress calls the work. */
  static async open(
    file: InputFile,
    findRule: RuleFinder,
    step: string,
    task: Task,
  ): Promise<RecordingInput> {
    const input = new RecordingInput(file, step, task);
    const { metadata, sideband, features, buildIds } = input;
    await input.scan({ visit: input.learn });
    if (buildIds.length > 0) features.set(Feature.buildId, Buffer.concat(buildIds));
    input.places = new PlaceFinder(sideband);
    const { index } = sideband.modules.unknown;
    input.stacks = new StackReader(metadata.attributes, new PlaceFinder(sideband), index, findRule);
    return input;
  }

  private constructor(
    readonly file: InputFile,
    private readonly step: string,
    private readonly task: Task,
  ) {
    this.header = readHeader(file);
    this.metadata = this.header.metadata;
    this.sideband = new Sideband(this.metadata, new Threads());
    for (const [feature, { offset, size }] of featureSections(file))
      unlessDamaged<unknown>(() => this.features.set(feature, file.read(offset, size)), String);
  }

  /** Damage ends it where it ended the reading of the profile, which reported it. */
  async forEach({ visit, visitSample, visitTrace }: InputVisitors): Promise<void> {
    const { places } = this;
    const sample = {} as Sample;
    places.recordsPassed = 0;
    await this.scan({
      visit(view, offset, type, size) {
        places.recordsPassed++;
        visit?.(view, offset, type, size);
      },
      visitSamples: (view, start, end) => {
        let offset = start;
        for (let size; (size = sampleSizeAt(view, offset, end)) > 0; offset += size)
          if (this.read(view, offset, size, sample)) visitSample(sample);
        return offset;
      },
      visitTrace,
    });
  }

  /** Leaves the stack in `stacks`. False if the sample's event has none. */
  walk(sample: Sample): boolean {
    const { view, start, size, event, pid } = sample;
    return this.stacks.walk(view, start, size, event, pid, this.locate(sample));
  }

  /** The answer holds until the next sample is located. */
  locate({ pid, time, address, isInKernel }: Sample): PlaceFinder {
    this.places.find(isInKernel ? KERNEL_PID : pid, time, address as RuntimeAddress, isInKernel);
    return this.places;
  }

  private readonly learn: RecordVisitor = (view, offset, type, size) => {
    this.sideband.visit(view, offset, type, size);
    if (type !== RecordType.Feature && type !== RecordType.BuildId) return;
    const body = recordBody(view, offset, size);
    if (type === RecordType.BuildId) this.buildIds.push(Buffer.from(body.bytes));
    else this.features.set(body.i64(), Buffer.from(body.bytes.subarray(RECORD_HEADER_SIZE + FIELD_SIZE)));
  };

  private read(view: DataView, start: number, size: number, sample: Sample): boolean {
    const { metadata, sideband } = this;
    const event = this.eventOf(view, start, size);
    const layout = event === undefined ? undefined : metadata.attributes[event].sample;
    if (event === undefined || !layout || size < layout.fixedSize) return false;
    const isTimed = sideband.isTimed && layout.time !== ABSENT;
    sample.view = view;
    sample.start = start;
    sample.size = size;
    sample.event = event;
    sample.pid = layout.pid === ABSENT ? NO_ID : view.getInt32(start + layout.pid, true);
    sample.tid = layout.pid === ABSENT ? NO_ID : view.getInt32(start + layout.pid + HALF_FIELD, true);
    sample.time = isTimed ? sideband.clock.read(view, start + layout.time) : this.places.untimed();
    sample.address = layout.ip === ABSENT ? 0 : int64At(view, start + layout.ip);
    sample.isInKernel = (view.getUint16(start + RECORD_MISC, true) & Misc.cpuModeMask) === CpuMode.kernel;
    return true;
  }

  private eventOf(view: DataView, start: number, size: number): number | undefined {
    const { attributes } = this.metadata;
    if (attributes.length === 1) return 0;
    const { id } = attributes[0].sample;
    return id === ABSENT || id + FIELD_SIZE > size
      ? undefined
      : this.metadata.eventOf(int64At(view, start + id));
  }

  private async scan(visitors: Visitors): Promise<void> {
    await scanRecords(this.file, this.header.data, visitors, (fraction) => {
      this.task.signal?.throwIfAborted();
      this.task.report?.(this.step, fraction);
    });
  }
}
