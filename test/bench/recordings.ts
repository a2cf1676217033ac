// Makes large recordings out of a real one, without holding them in memory.

import fs from "node:fs";
import { joinFile, splitFile } from "../support/syntheticFile";
import { stretches, withSyntheticSpe } from "../support/syntheticSpe";
import { EVENT, speRecord } from "../support/syntheticSpePackets";

const TYPE = { sample: 9, exit: 4, finishedRound: 68 };
/** In a sample of one event: the header, the address, the process and thread, and the time. */
const SAMPLE = { address: 8, thread: 20, time: 24 };
const DATA_SECTION = 40;
const FEATURE_BITMAP = 72;
const CPU_ID = 9;
const RECORDS_PER_STRETCH = 10_000;

const typeOf = (record: Buffer) => record.readUInt32LE(0);

/** The run's samples over and over, each time later, until there are `count`. */
export function writeRepeated(real: string, count: number, output: string) {
  const parts = splitFile(fs.readFileSync(real));
  const stream = parts.records.filter((record) => [TYPE.sample, TYPE.finishedRound].includes(typeOf(record)));
  const times = stream
    .filter((record) => typeOf(record) === TYPE.sample)
    .map((record) => record.readBigUInt64LE(SAMPLE.time));
  const span = times.reduce((a, b) => (a > b ? a : b)) - times.reduce((a, b) => (a < b ? a : b)) + 1n;
  const setup = parts.records.filter(
    (record) => ![TYPE.sample, TYPE.finishedRound, TYPE.exit].includes(typeOf(record)),
  );
  function* copies() {
    for (let left = count; left > 0;) {
      const copy = stream.filter((record) => typeOf(record) !== TYPE.sample || left-- > 0);
      yield Buffer.concat(copy);
      for (const record of copy.filter((record) => typeOf(record) === TYPE.sample))
        record.writeBigUInt64LE(record.readBigUInt64LE(SAMPLE.time) + span, SAMPLE.time);
    }
  }
  return writeWithRecords(joinFile({ ...parts, records: setup }), copies(), output);
}

/** The run's mappings, with `count` synthetic SPE records at its sampled addresses in place of its samples. */
export function writeSyntheticSpe(real: string, count: number, output: string) {
  const parts = splitFile(fs.readFileSync(real));
  const samples = parts.records.filter((record) => typeOf(record) === TYPE.sample);
  const setup = parts.records.filter((record) => ![TYPE.sample, TYPE.exit].includes(typeOf(record)));
  const drawn = samples
    .filter((_, index) => index % 5 === 0)
    .map((sample, index) =>
      speRecord({
        ...operationFor(index),
        pc: sample.readBigUInt64LE(SAMPLE.address),
        context: sample.readUInt32LE(SAMPLE.thread),
        timestamp: 0,
        isFixedSize: true,
      }),
    );
  function* traces() {
    let [time, offset] = [samples.at(-1).readBigUInt64LE(SAMPLE.time), 0];
    for (let done = 0; done < count; done += RECORDS_PER_STRETCH) {
      const records = Array.from({ length: Math.min(RECORDS_PER_STRETCH, count - done) }, (_, index) => {
        const record = drawn[(done + index) % drawn.length];
        record.writeBigUInt64LE((time += 1000n), record.length - 8);
        return record;
      });
      const bytes = Buffer.concat(records);
      yield* stretches(bytes, { offset });
      offset += bytes.length;
    }
  }
  const spe = splitFile(withSyntheticSpe(joinFile({ ...parts, records: setup })));
  // perf will not annotate this machine's code under the id of an Arm core.
  spe.features.set(CPU_ID, parts.features.get(CPU_ID));
  return writeWithRecords(joinFile(spe), traces(), output);
}

/** About the mix of ordinary code: three in ten are loads, one a store and two branches. */
function operationFor(index: number) {
  const common = { issue: index % 13, total: (index % 13) + 1 + (index % 7) };
  const kind = index % 10;
  if (kind >= 6) return common;
  if (kind >= 4)
    return {
      ...common,
      operation: "branch" as const,
      target: 0x1000,
      events: EVENT.retired | (index % 90 === 4 ? EVENT.mispredict : 0),
    };
  const misses = index % 70 === 0;
  const events = EVENT.retired | EVENT.l1Access | EVENT.tlbAccess | (misses ? EVENT.l1Miss : 0);
  const access = { ...common, events, translation: 1, virtual: 0x7000_0000 + 8 * index };
  return kind === 3
    ? { ...access, operation: "store" as const }
    : { ...access, operation: "load" as const, source: misses ? 14 : 0 };
}

/** Writes `file` with more records after its own. What follows them moves, so its offsets do too. */
function writeWithRecords(file: Buffer, more: Iterable<Buffer>, output: string) {
  const [start, size] = [DATA_SECTION, DATA_SECTION + 8].map((offset) =>
    Number(file.readBigUInt64LE(offset)),
  );
  const descriptor = fs.openSync(output, "w");
  fs.writeFileSync(descriptor, file.subarray(0, start + size));
  let added = 0n;
  for (const bytes of more) {
    fs.writeFileSync(descriptor, bytes);
    added += BigInt(bytes.length);
  }
  const grow = (offset: number) => file.writeBigUInt64LE(file.readBigUInt64LE(offset) + added, offset);
  const features = file
    .subarray(FEATURE_BITMAP, FEATURE_BITMAP + 32)
    .reduce((total, byte) => total + byte.toString(2).replaceAll("0", "").length, 0);
  for (let index = 0; index < features; index++) grow(start + size + 16 * index);
  grow(DATA_SECTION + 8);
  fs.writeFileSync(descriptor, file.subarray(start + size));
  fs.writeSync(descriptor, file, 0, start, 0);
  fs.closeSync(descriptor);
  return output;
}
