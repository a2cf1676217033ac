// Reads a recording's call stacks in a pass of their own. They take longer than all the rest, and some questions need none.

import type { Task } from "../../base/task";
import { SampleField } from "./format";
import { PlaceFinder } from "./places";
import type { FirstPass } from "./recording";
import { type DataSection, scanRecords } from "./records";
import { suitsLoops } from "./repeats/loop";
import { reopen } from "./rereader";
import { SampleReader } from "./samples";
import { hasStacks, StackReader } from "./stacks/reader";
import type { StackTable } from "./stacks/table";

/** Copies of the stack need the binaries' tables, and callers in generated code can add to the recording's modules. */
export function canPutOffStacks(known: FirstPass): boolean {
  const { attributes } = known.metadata;
  return (
    attributes.some(hasStacks) &&
    attributes.every(({ sampleType }) => !(sampleType & SampleField.userStack)) &&
    !hasGeneratedCode(known)
  );
}

export function hasGeneratedCode({ sideband }: FirstPass): boolean {
  return sideband.modules.all.some(({ kind }) => kind === "anonymous" || kind === "jit");
}

/** Damage ends it where it ended the first reading, which reported that. */
export async function readStacksOf(known: FirstPass, data: DataSection, task: Task): Promise<StackTable> {
  const { metadata, sideband } = known;
  const places = new PlaceFinder(sideband);
  const unknown = sideband.modules.unknown.index;
  const stacks = new StackReader(metadata.attributes, new PlaceFinder(sideband), unknown, () => "missing");
  const samples = new SampleReader(
    metadata,
    sideband,
    places,
    { add: () => undefined },
    suitsLoops(data),
    stacks,
  );
  const visitors = {
    visit: (): void => void places.recordsPassed++,
    visitSamples: samples.visit,
    buffer: samples.buffer,
  };
  const file = reopen({ path: known.file.path, modifiedMs: known.file.stats.mtimeMs });
  try {
    await scanRecords(file, data, visitors, (fraction) => {
      task.signal?.throwIfAborted();
      task.report?.("Reading call stacks", fraction);
    });
  } finally {
    file.close();
  }
  samples.finish();
  return stacks.table;
}
