// Turns a recording with stack copies beside its samples into an ordinary one. Each sample gets a whole call chain, and
// the events that took the copies are left out, so perf reads the same heat and totals from it as we do.

import { int64At } from "../../../base/bits";
import { InputFile } from "../../../base/inputFile";
import type { Task } from "../../../base/task";
import { Machine } from "../../binary/elf";
import { ABSENT, type EventAttribute } from "../attribute";
import { Feature, FIELD_SIZE, RECORD_HEADER_SIZE, RecordType, SampleField } from "../format";
import type { RecordVisitor } from "../records";
import { registerLayout } from "../stacks/unwinder";
import { Completer } from "./completer";
import { countsFaults, FaultSamples } from "./faults";
import { RecordingInput } from "./input";
import { RecordingOutput } from "./output";
import { type RegisterSample, RegisterSamples } from "./registers";
import type { Written } from "./rewrite";
import { rewrittenEvents, SAME_ADDRESSES, SampleWriter } from "./samples";

/** These describe the file as it was. */
const STALE_FEATURES = [Feature.groups, Feature.traceIndex, Feature.compression];
const STALE_RECORDS = [RecordType.IdIndex, RecordType.Compressed, RecordType.Compressed2];
/** Where an update names its event. */
const UPDATE_ID_OFFSET = RECORD_HEADER_SIZE + FIELD_SIZE;

/** Told by what its samples hold, since a file that perf did not finish has no names for its events. */
export function takesCopies({ sampleType }: EventAttribute): boolean {
  const both = SampleField.userStack | SampleField.interruptRegisters;
  return (sampleType & both) === both;
}

/** Writes all but the end of the file, and gives the features that belong there. `registers` gets those of the copies. */
export async function settle(
  input: RecordingInput,
  descriptor: number,
  registers?: RegisterSamples,
): Promise<Written> {
  const { attributes } = input.metadata;
  const isCopy = attributes.map(takesCopies);
  // AArch64's own chains are whole, and its copies are too small to improve on them.
  const completer = attributes.some(isAarch64) ? undefined : new Completer(input);
  const faults = new FaultSamples(input);
  await input.forEach({
    visitSample(sample) {
      if (!isCopy[sample.event]) return;
      // Faults say nothing of where the time goes.
      if (countsFaults(attributes[sample.event])) return faults.add(sample);
      completer?.learn(sample);
      registers?.add(sample);
    },
  });
  completer?.estimator.finish();

  const events = rewrittenEvents(attributes).filter((_, event) => !isCopy[event]);
  const output = new RecordingOutput(descriptor, events);
  const samples = new SampleWriter(output, attributes, input.stacks, SAME_ADDRESSES);
  await input.forEach({
    visit: recordCopier(input, output, isCopy),
    visitTrace: (bytes) => output.add(bytes),
    visitSample(sample) {
      if (!isCopy[sample.event])
        samples.write(sample, input.walk(sample) ? completer?.complete(sample) : undefined);
    },
  });
  const features = new Map(input.features);
  for (const feature of STALE_FEATURES) features.delete(feature);
  return { output, features, pageFaults: faults.summary() };
}

/** The same registers, from a recording that perf may still be writing. */
export async function readRegisterSamples(path: string, task: Task): Promise<RegisterSample[]> {
  const file = InputFile.tryOpen(path);
  if (!file) return [];
  try {
    const input = await RecordingInput.open(file, () => undefined, "Reading registers", task);
    const registers = new RegisterSamples(input);
    const hasThem = input.metadata.attributes.map((each) => takesCopies(each) && !countsFaults(each));
    await input.forEach({
      visitSample(sample) {
        if (hasThem[sample.event]) registers.add(sample);
      },
    });
    return registers.kept;
  } finally {
    file.close();
  }
}

function isAarch64(attribute: EventAttribute): boolean {
  return registerLayout(attribute)?.machine === Machine.aarch64;
}

/** Keeps every record but those about the copies. The count of lost records is of all events, whichever reports it. */
function recordCopier(
  { metadata }: RecordingInput,
  output: RecordingOutput,
  isCopy: boolean[],
): RecordVisitor {
  const [{ trailer }] = metadata.attributes;
  const [firstId = 0] = metadata.attributes[isCopy.indexOf(false)].ids;
  return (view, offset, type, size) => {
    const isOfCopies = (at: number): boolean =>
      at >= RECORD_HEADER_SIZE &&
      at + FIELD_SIZE <= size &&
      isCopy[metadata.eventOf(int64At(view, offset + at)) ?? 0];
    if (STALE_RECORDS.includes(type) || (type === RecordType.EventUpdate && isOfCopies(UPDATE_ID_OFFSET)))
      return;
    const isForeign = type < RecordType.Attribute && trailer.id !== ABSENT && isOfCopies(size - trailer.id);
    if (isForeign && type !== RecordType.Lost) return;
    output.makeRoom();
    const first = output.at;
    output.add(new Uint8Array(view.buffer, view.byteOffset + offset, size));
    if (isForeign)
      for (const at of [RECORD_HEADER_SIZE, size - trailer.id]) output.setField(first + at, firstId);
  };
}
