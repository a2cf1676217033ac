// SPE records as `perf report -D` prints them, and ours in the same form.

import { SpeDecoder } from "../../server/read/perf/spe/decoder";
import { MISSING, Operation, type SpeRecord } from "../../server/read/perf/spe/record";

/** perf's names for the bits of the events packet, from bit 0 up. */
const EVENT_NAMES = [
  ...["EXCEPTION-GEN", "RETIRED", "L1D-ACCESS", "L1D-REFILL", "TLB-ACCESS", "TLB-REFILL", "NOT-TAKEN"],
  ...["MISPRED", "LLC-ACCESS", "LLC-REFILL", "REMOTE-ACCESS"],
];
const OPERATION_NAMES = {
  [Operation.Other]: "OTHER",
  [Operation.Load]: "LD",
  [Operation.Store]: "ST",
  [Operation.Branch]: "B",
};

/** Each record, as its fields by perf's names. The last need not be closed. */
export function parseDump(dump: string) {
  const records = [{}];
  for (const [, line] of dump.matchAll(/^\. {2}[0-9a-f]{8}: (?: [0-9a-f]{2})+ +([A-Z].*)$/gm)) {
    const [name, ...words] = line.trim().split(" ");
    const fields = records.at(-1);
    if (name === "LAT") fields[words[1]] = BigInt(words[0]);
    else if (name === "EV") fields[name] = words;
    else if (Object.values(OPERATION_NAMES).includes(name)) fields["OP"] = name;
    else if (name !== "PAD" && name !== "END") fields[name] = BigInt.asUintN(56, BigInt(words[0]));
    if (name === "PC") fields["EL"] = words[1];
    if (name === "TS" || name === "END") records.push({});
  }
  return records.filter((fields) => Object.keys(fields).length > 0);
}

export function asDumped(record: SpeRecord) {
  const addresses = {
    PC: record.pc,
    TGT: record.branchTarget,
    VA: record.virtualAddress,
    PA: record.physicalAddress,
  };
  const numbers = {
    TOT: record.totalLatency,
    ISSUE: record.issueLatency,
    XLAT: record.translationLatency,
    CONTEXT: record.context,
    "DATA-SOURCE": record.dataSource,
  };
  const present = [
    ...Object.entries(addresses).filter(([, value]) => !Number.isNaN(value)),
    ...Object.entries(numbers).filter(([, value]) => value !== MISSING),
  ];
  const { timestampHigh, timestampLow } = record;
  return {
    ...Object.fromEntries(present.map(([name, value]) => [name, BigInt.asUintN(56, BigInt(value))])),
    ...(timestampHigh !== MISSING && { TS: (BigInt(timestampHigh) << 32n) + BigInt(timestampLow) }),
    EL: `el${record.exceptionLevel}`,
    OP: OPERATION_NAMES[record.operation],
    EV: EVENT_NAMES.filter((_, bit) => record.events & (1 << bit)),
  };
}

/** Runs our decoder over the pieces of one buffer. */
export function decode(...pieces: Buffer[]) {
  const records = [];
  const decoder = new SpeDecoder({ add: (record) => records.push(asDumped(record)) });
  for (const piece of pieces) decoder.push(piece);
  decoder.interrupt();
  return { records, broken: decoder.brokenRecords, unknown: decoder.unknownPackets };
}
