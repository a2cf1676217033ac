// Writes synthetic perf.data files, for situations that cannot be recorded at will.

const SAMPLE_TYPE = 0b1_0000_0001_0000_0111; // Identifier, period, time, tid and ip.
const SAMPLE_ID_ALL = 1 << 18;
const USER_MODE = 2;
const HEADER_SIZE = 104;
const ATTRIBUTE_SIZE = 128;

interface SyntheticEvent {
  type: number;
  config: number;
  moreFields?: number;
  tail?: number[];
}

export const CYCLES = { type: 0, config: 0 };
export const CACHE_MISSES = { type: 0, config: 3 };

export function u64(...values: (number | bigint)[]) {
  return Buffer.from(BigUint64Array.from(values, (value) => BigInt(value)).buffer);
}

export function u32(...values: number[]) {
  return Buffer.from(Uint32Array.from(values).buffer);
}

export function record(type: number, misc: number, ...parts: Buffer[]) {
  const size = 8 + parts.reduce((total, part) => total + part.length, 0);
  return Buffer.concat([u32(type, misc + size * 2 ** 16), ...parts]);
}

function padded(text: string) {
  const bytes = Buffer.from(text);
  return Buffer.concat([bytes, Buffer.alloc(8 - (bytes.length % 8))]);
}

const idOf = (event: number) => 100 + event;
const trailer = (pid, time) => Buffer.concat([u32(pid, pid), u64(time, idOf(0))]);

export function mmap({ pid = 1, time = 1, start, size, offset = 0, path, buildId = undefined }) {
  const identity = Buffer.alloc(24);
  if (buildId) identity[0] = identity.write(buildId, 4, "hex");
  const misc = USER_MODE | (buildId ? 1 << 14 : 0);
  return record(
    10,
    misc,
    u32(pid, pid),
    u64(start, size, offset),
    identity,
    u32(5, 2),
    padded(path),
    trailer(pid, time),
  );
}

export function fork({ pid, parent, time }) {
  return record(7, 0, u32(pid, parent, pid, parent), u64(time), trailer(pid, time));
}

export function exec({ pid, time }) {
  return record(3, 1 << 13, u32(pid, pid), padded("next"), trailer(pid, time));
}

export function lost(count: number) {
  return record(2, 0, u64(idOf(0), count), trailer(1, 1));
}

/** `rest` holds the fields that its event's `moreFields` add. */
export function sample({
  pid = 1,
  tid = pid,
  time = 2,
  address,
  period = 1,
  event = 0,
  exact = false,
  rest = [],
}) {
  return record(
    9,
    USER_MODE | (exact ? 1 << 14 : 0),
    u64(idOf(event), address),
    u32(pid, tid),
    u64(time, period),
    ...rest,
  );
}

/** An event's `tail` is its attribute from `config1` on. */
export function syntheticRecording(records: Buffer[], events: SyntheticEvent[] = [CYCLES]) {
  const ids = u64(...events.map((_, event) => idOf(event)));
  const attributes = events.map(({ type, config, moreFields = 0, tail = [] }, event) => {
    const fields = Buffer.concat(
      [
        u32(type, ATTRIBUTE_SIZE),
        u64(config, 1, SAMPLE_TYPE | moreFields, 0, SAMPLE_ID_ALL | (1 << 20), 0, ...tail),
      ],
      ATTRIBUTE_SIZE,
    );
    return Buffer.concat([fields, u64(HEADER_SIZE + 8 * event, 8)]);
  });
  const [table, data] = [Buffer.concat(attributes), Buffer.concat(records)];
  const tableStart = HEADER_SIZE + ids.length;
  const sections = u64(
    HEADER_SIZE,
    ATTRIBUTE_SIZE + 16,
    tableStart,
    table.length,
    tableStart + table.length,
    data.length,
  );
  return Buffer.concat([Buffer.concat([Buffer.from("PERFILE2"), sections], HEADER_SIZE), ids, table, data]);
}
