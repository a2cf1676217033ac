// Goes over a recording again for its samples one at a time: for its loads and stores, or for their times. A profile keeps
// only their sums by instruction.

import type { Narrowing } from "../../api/opening";
import { UserError } from "../../base/errors";
import { InputFile } from "../../base/inputFile";
import type { Task } from "../../base/task";
import type { GeneratedCode } from "./addressSpaces";
import { DataSpaces } from "./dataSpaces";
import { readHeader } from "./header";
import type { Span } from "./lifetime";
import { PlaceFinder } from "./places";
import type { Recording } from "./recording";
import { type RecordVisitor, scanRecords, type Visitors } from "./records";
import { suitsLoops } from "./repeats/loop";
import { SampleReader, type SampleSink } from "./samples";
import { Sideband } from "./sideband";
import { narrowTime, spanOf } from "./span";
import { SpeReader } from "./spe/reader";
import { Operation } from "./spe/record";
import { Threads } from "./threads";

export type AccessVisitor = NonNullable<SampleSink["addSpe"]>;

/** How the recording was first read. With the same again, modules get the same indexes. */
interface Reading {
  recording: Recording;
  choice?: Narrowing;
  generated?: GeneratedCode;
}

export function reopen({ path, modifiedMs }: Pick<Recording, "path" | "modifiedMs">): InputFile {
  const file = InputFile.tryOpen(path);
  if (file?.stats.mtimeMs === modifiedMs) return file;
  file?.close();
  throw new UserError(`${path} has changed since it was opened. Open it again.`, { kind: "reopen" });
}

/** Damage ends each pass where it ended the first reading, which reported it. */
export class Rereader {
  private readonly header: ReturnType<typeof readHeader>;
  private readonly sideband: Sideband;

  static async use<T>(reading: Reading, task: Task, work: (reader: Rereader) => Promise<T>): Promise<T> {
    const file = reopen(reading.recording);
    try {
      const reader = new Rereader(file, reading, task);
      await reader.scan("Reading mappings", { visit: reader.sideband.visit });
      if (reading.choice?.time) narrowTime(reader.sideband, await reader.span());
      return await work(reader);
    } finally {
      file.close();
    }
  }

  private constructor(
    private readonly file: InputFile,
    private readonly reading: Reading,
    private readonly task: Task,
  ) {
    this.header = readHeader(file);
    this.sideband = new Sideband(this.header.metadata, new Threads(reading.choice));
  }

  async dataSpaces(): Promise<DataSpaces> {
    const spaces = new DataSpaces(this.sideband);
    await this.scan("Reading mappings", { visit: spaces.visit });
    return spaces;
  }

  span(): Promise<Span | undefined> {
    return spanOf(this.header.metadata, this.sideband, (visitors) => this.scan("Reading times", visitors));
  }

  /** `step` is what progress calls this pass. */
  forEach(step: string, visitAccess: AccessVisitor): Promise<void> {
    return this.readInto(step, {
      add: () => undefined,
      addSpe(module, offset, record, thread) {
        if (record.operation === Operation.Load || record.operation === Operation.Store)
          visitAccess(module, offset, record, thread);
      },
    });
  }

  async readInto(step: string, sink: SampleSink): Promise<void> {
    const { sideband } = this;
    const { metadata, data } = this.header;
    const sumsRepeats = suitsLoops(data);
    // Each access is put down to an instruction, even where no mapping says which code that is.
    const places = new PlaceFinder(sideband, this.reading.generated, true);
    const speEvent = metadata.attributes.findIndex(({ type }) => type === sideband.spe.pmuType);
    const spe =
      speEvent < 0 ? undefined : new SpeReader(speEvent, metadata, sideband, places, sink, sumsRepeats);
    const visit: RecordVisitor = (view, offset, type, size) => {
      places.recordsPassed++;
      spe?.visit(view, offset, type, size);
    };
    const samples = new SampleReader(metadata, sideband, places, sink, sumsRepeats);
    await this.scan(step, { visit, visitSamples: samples.visit, visitTrace: spe?.push });
  }

  private async scan(step: string, visitors: Visitors): Promise<void> {
    await scanRecords(this.file, this.header.data, visitors, (fraction) => {
      this.task.signal?.throwIfAborted();
      this.task.report?.(step, fraction);
    });
  }
}
