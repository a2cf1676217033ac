// The architecture lets a record's packets come in any order, but Arm's cores always use the same one, with padding
// for those that they leave out. Expecting each packet in turn is several times quicker than asking what comes next.

import type { RuntimeAddress } from "../../../base/address";
import { HALF_FIELD } from "../format";
import * as Header from "./headers";
import { operationOf } from "./packets";
import { exceptionLevelAt, physicalAddressAt, virtualAddressAt, wordAt } from "./payloads";
import { MISSING, type SpeRecord } from "./record";

/** The sizes of the packets whose payloads do not vary, with their headers. */
const enum Size {
  Address = 9,
  Timestamp = Address,
  Context = 5,
  Counter = 3,
  Operation = 2,
  /** Twice what the published records have at one place. */
  MostPadding = 32,
}
/** `readUsualRecord` looks no further than this. */
export const USUAL_REACH = 256;

/** Fills every field of `record`, and returns where it ends. 0 for any other record, which leaves `record` half filled. */
export function readUsualRecord(view: DataView, start: number, record: SpeRecord): number {
  if (view.getUint8(start) !== Header.PC) return 0;
  record.pc = virtualAddressAt(view, start + 1) as RuntimeAddress;
  record.exceptionLevel = exceptionLevelAt(view, start + 1);
  let at = afterPadding(view, start + Size.Address);

  record.context = MISSING;
  if ((view.getUint8(at) & Header.TWO_BIT_INDEX_MASK) === Header.CONTEXT) {
    record.context = view.getInt32(at + 1, true);
    at += Size.Context;
  }

  const operation = view.getUint8(at);
  if ((operation & Header.TWO_BIT_INDEX_MASK) !== Header.OPERATION) return 0;
  record.operation = operationOf(operation, view.getUint8(at + 1));
  at += Size.Operation;

  const events = view.getUint8(at);
  if ((events & Header.ANY_SIZE_MASK) !== Header.EVENTS) return 0;
  const eventsSize = Header.payloadSizeOf(events);
  record.events = wordAt(view, at + 1, eventsSize);
  at += 1 + eventsSize;

  if (view.getUint8(at) !== Header.ISSUE) return 0;
  record.issueLatency = view.getUint16(at + 1, true);
  if (view.getUint8(at + Size.Counter) !== Header.TOTAL) return 0;
  record.totalLatency = view.getUint16(at + Size.Counter + 1, true);
  at += 2 * Size.Counter;

  record.branchTarget = record.virtualAddress = record.physicalAddress = NaN;
  record.translationLatency = record.dataSource = MISSING;
  const detail = view.getUint8(at);
  if (detail === Header.VIRTUAL) at = readAccess(view, at, record);
  else if (detail === Header.BRANCH_TARGET) {
    record.branchTarget = virtualAddressAt(view, at + 1);
    at += Size.Address;
  }

  at = afterPadding(view, at);
  const last = view.getUint8(at);
  if (last !== Header.TIMESTAMP) {
    record.timestampHigh = MISSING;
    return last === Header.END ? at + 1 : 0;
  }
  record.timestampLow = view.getUint32(at + 1, true);
  record.timestampHigh = view.getUint32(at + 1 + HALF_FIELD, true);
  return at + Size.Timestamp;
}

function readAccess(view: DataView, start: number, record: SpeRecord): number {
  record.virtualAddress = virtualAddressAt(view, start + 1);
  let at = start + Size.Address;
  if (view.getUint8(at) === Header.TRANSLATION) {
    record.translationLatency = view.getUint16(at + 1, true);
    at += Size.Counter;
  }
  if (view.getUint8(at) === Header.PHYSICAL) {
    record.physicalAddress = physicalAddressAt(view, at + 1);
    at += Size.Address;
  }
  at = afterPadding(view, at);
  const source = view.getUint8(at);
  if ((source & Header.ANY_SIZE_MASK) !== Header.DATA_SOURCE) return at;
  const size = Header.payloadSizeOf(source);
  record.dataSource = wordAt(view, at + 1, size);
  return at + 1 + size;
}

/** Padding is zeros, so it is looked at four bytes at a time. */
function afterPadding(view: DataView, start: number): number {
  let at = start;
  let word;
  while ((word = view.getInt32(at, true)) === 0 && at < start + Size.MostPadding) at += HALF_FIELD;
  return word & 0xff ? at : word & 0xff00 ? at + 1 : word & 0xff0000 ? at + 2 : at + 3;
}
