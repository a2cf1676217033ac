// Writes a recording again, in another form that perf also reads: the way in to this folder.

import fs from "node:fs";
import { UserError } from "../../../base/errors";
import { InputFile } from "../../../base/inputFile";
import type { Task } from "../../../base/task";
import type { PageFaults } from "../../../model/pageFaults";
import type { RegisterFindings } from "../../../model/registerFindings";
import type { Waits } from "../../../model/waits";
import { fingerprintOf } from "../fingerprint";
import { footerOf, readFooter } from "../footer";
import type { Recording } from "../recording";
import type { RuleFinder } from "../stacks/unwinder";
import { damageAmong, RecordingInput } from "./input";
import { NOTE_FEATURE, readRewriteNote, type RewriteNote } from "./note";
import type { RecordingOutput } from "./output";

export interface Rewriting {
  /** What progress calls it. */
  step: string;
  findRule: RuleFinder;
  /** Writes the events and the records, and gives the features that follow them. */
  write: (input: RecordingInput, descriptor: number) => Promise<Written>;
}

export interface Written {
  output: RecordingOutput;
  features: Map<number, Buffer>;
  registerFindings?: RegisterFindings;
  pageFaults?: PageFaults;
  /** In place of those that the file has. */
  waits?: Waits;
}

/** `destination` is an empty file. It gets the recording's date, by which binaries and sources are judged. */
export async function rewriteRecording(
  { path, modifiedMs, problems }: Recording,
  destination: string,
  { step, findRule, write }: Rewriting,
  task: Task,
): Promise<void> {
  const file = InputFile.tryOpen(path);
  let descriptor: number | undefined;
  try {
    if (file?.stats.mtimeMs !== modifiedMs) throw new UserError(`${path} has changed since it was read.`);
    descriptor = fs.openSync(destination, "r+");
    const { output, features, registerFindings, pageFaults, waits } = await write(
      await RecordingInput.open(file, findRule, step, task),
      descriptor,
    );
    const earlier = readRewriteNote(file);
    const note: RewriteNote = {
      registerFindings: registerFindings ?? earlier?.registerFindings,
      pageFaults: pageFaults ?? earlier?.pageFaults,
      fingerprint: earlier?.fingerprint ?? fingerprintOf(file)(),
      problems: damageAmong(problems),
    };
    const footer = readFooter(file);
    output.finish(
      features.set(NOTE_FEATURE, Buffer.from(JSON.stringify(note))),
      footer && footerOf({ ...footer, waits: waits ?? footer.waits }),
    );
    fs.futimesSync(descriptor, new Date(), modifiedMs / 1000);
  } finally {
    file?.close();
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}
