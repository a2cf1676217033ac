// Writes a recording again for someone else to have. Only the records, fields and features that are listed here go into
// it, so it holds no stack bytes, register values or kernel addresses, whatever perf was asked to record.

import { int64At } from "../../../base/bits";
import { Cursor } from "../../../base/cursor";
import { withoutKernelAddresses, withoutSecrets } from "../../../base/secrets";
import { MORE_CONFIG_OFFSETS } from "../attribute";
import { BUILD_ID_BYTES, CpuMode, Feature, FIELD_SIZE, Misc, RECORD_MISC, RecordType } from "../format";
import { KERNEL_PATH } from "../modules";
import { recordBody, type RecordVisitor } from "../records";
import { readStretch } from "../spe/trace";
import { padded, sizedString, u32 } from "./features";
import type { RecordingInput } from "./input";
import { type KernelMover, MAPPING_SIZE } from "./kernel";
import { type OutputEvent, RecordingOutput } from "./output";
import type { Written } from "./rewrite";
import { rewrittenEvents, SampleWriter } from "./samples";
import { SpeWriter } from "./spe";

/** They hold only ids, names of threads, times and counts. */
const PLAIN_RECORDS = new Set([
  ...[RecordType.Comm, RecordType.Fork, RecordType.Exit, RecordType.Switch, RecordType.SwitchCpuWide],
  ...[RecordType.Lost, RecordType.LostSamples, RecordType.Throttle, RecordType.Unthrottle],
  ...[RecordType.Aux, RecordType.TraceStart, RecordType.FinishedRound],
]);
const SPE_RECORDS = [RecordType.AuxTraceInfo, RecordType.AuxTrace, RecordType.TimeConversion];
const PLAIN_FEATURES: number[] = [
  ...[Feature.buildId, Feature.hostName, Feature.kernelRelease, Feature.perfVersion, Feature.architecture],
  ...[Feature.cpuCounts, Feature.cpuName, Feature.cpuId, Feature.memorySize, Feature.pmuNames],
];

/** Offsets in a mapping's record. */
const enum Mapping {
  Start = 16,
  Length = 24,
  FileOffset = 32,
  Path = 40,
  PathAfterIdentity = 72,
}
const NO_PID = 0xffffffff;
const BUILD_ID_FIELD_SIZE = 24;

export async function scrub(input: RecordingInput, descriptor: number, mover: KernelMover): Promise<Written> {
  const { attributes, perfArguments } = input.metadata;
  const events = rewrittenEvents(attributes).map((event) => scrubbedEvent(event, mover));
  const output = new RecordingOutput(descriptor, events);
  const samples = new SampleWriter(output, attributes, input.stacks, mover);
  const { spe: trace } = input.sideband;
  // Any other kind of trace is not decoded, and so cannot be cleaned.
  const spe = trace.pmuType === undefined ? undefined : new SpeWriter(output, trace, mover);
  await input.forEach({
    visit: recordWriter(output, mover, spe),
    visitTrace: spe && ((bytes): void => spe.push(bytes)),
    visitSample(sample) {
      input.walk(sample);
      samples.write(sample);
    },
  });
  const features = new Map([...input.features].filter(([feature]) => PLAIN_FEATURES.includes(feature)));
  if (perfArguments) {
    const words = withoutSecrets(perfArguments).map(sizedString);
    features.set(Feature.commandLine, Buffer.concat([u32(words.length), ...words]));
  }
  return { output, features };
}

/** For the table of build ids. */
export function kernelBuildIdEntry(buildId: string): Buffer {
  const field = Buffer.alloc(BUILD_ID_FIELD_SIZE);
  field[BUILD_ID_BYTES] = field.write(buildId, 0, BUILD_ID_BYTES, "hex");
  const body = Buffer.concat([u32(NO_PID), field, padded(KERNEL_PATH)]);
  const miscAndSize = (CpuMode.kernel | Misc.buildIdSize) + (body.length + FIELD_SIZE) * 2 ** 16;
  return Buffer.concat([u32(RecordType.BuildId), u32(miscAndSize), body]);
}

/** A breakpoint or a probe has its address in one of the further settings, and may have it in its name. */
function scrubbedEvent({ bytes, ids, name }: OutputEvent, mover: KernelMover): OutputEvent {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  for (const offset of MORE_CONFIG_OFFSETS.filter((at) => at + FIELD_SIZE <= bytes.length)) {
    const setting = int64At(view, offset);
    if (mover.data(setting) !== setting) bytes.fill(0, offset, offset + FIELD_SIZE);
  }
  return { bytes, ids, name: withoutKernelAddresses(name) };
}

function recordWriter(
  output: RecordingOutput,
  mover: KernelMover,
  spe: SpeWriter | undefined,
): RecordVisitor {
  return (view, offset, type, size) => {
    const record = Buffer.from(view.buffer, view.byteOffset + offset, size);
    if (PLAIN_RECORDS.has(type)) output.add(record);
    else if (type === RecordType.Mmap || type === RecordType.Mmap2) writeMapping(output, mover, type, record);
    else if (spe && SPE_RECORDS.includes(type)) output.add(record);
    if (type === RecordType.AuxTrace) spe?.begin(readStretch(recordBody(view, offset, size)));
  };
}

/** A guest's mappings are left out, and so is what a process has of the kernel's, such as the vsyscall page. */
function writeMapping(output: RecordingOutput, mover: KernelMover, type: RecordType, record: Buffer): void {
  const pathStart = type === RecordType.Mmap ? Mapping.Path : Mapping.PathAfterIdentity;
  if (record.length <= (pathStart as number)) return;
  const view = new DataView(record.buffer, record.byteOffset, record.length);
  const misc = view.getUint16(RECORD_MISC, true);
  const [start, length] = [int64At(view, Mapping.Start), int64At(view, Mapping.Length)];
  if ((misc & Misc.cpuModeMask) !== CpuMode.kernel) {
    if ((misc & Misc.cpuModeMask) <= CpuMode.user && mover.data(start) === start) output.add(record);
    return;
  }
  const path = new Cursor(record, pathStart).string();
  const isKernel = path.startsWith(KERNEL_PATH);
  if (misc & Misc.mmapData || !(isKernel || length > 0)) return;
  const base = mover.baseOf(path);
  output.makeRoom();
  const first = output.at;
  output.add(record);
  output.setField(first + Mapping.Start, base);
  output.setField(first + Mapping.Length, MAPPING_SIZE);
  // The kernel's own mapping has the address of a symbol here, or 0 if that was hidden from perf.
  output.setField(first + Mapping.FileOffset, isKernel && int64At(view, Mapping.FileOffset) !== 0 ? base : 0);
}
