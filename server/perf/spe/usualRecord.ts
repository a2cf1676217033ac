// The architecture lets a record's packets come in any order, but Arm's cores always use the same one, with padding
// for those that they leave out. Expecting each packet in turn is several times quicker than asking what comes next.

import type { RuntimeAddress } from "../../support/address";
import { HALF_FIELD } from "../format";
import { Header, operationOf, Size } from "./packets";
import { exceptionLevelAt, physicalAddressAt, virtualAddressAt, wordAt } from "./payloads";
import { MISSING, type SpeRecord } from "./record";

/** No core pads a record by more than this at one place. */
const MAX_PADDING = 32;
/** `readUsualRecord` looks no further than this. */
export const USUAL_REACH = 256;

/** Fills every field of `record`, and returns where it ends. 0 for any other record, which leaves `record` half filled. */
export function readUsualRecord(view: DataView, start: number, record: SpeRecord): number {
  if (view.getUint8(start) !== (Header.Pc as number)) return 0;
  record.pc = virtualAddressAt(view, start + 1) as RuntimeAddress;
  record.exceptionLevel = exceptionLevelAt(view, start + 1);
  let at = afterPadding(view, start + Size.Address);

  record.context = MISSING;
  if ((view.getUint8(at) & Header.TwoBitIndexMask) === (Header.Context as number)) {
    record.context = view.getInt32(at + 1, true);
    at += Size.Context;
  }

  const operation = view.getUint8(at);
  if ((operation & Header.TwoBitIndexMask) !== (Header.Operation as number)) return 0;
  record.operation = operationOf(operation, view.getUint8(at + 1));
  at += Size.Operation;

  const events = view.getUint8(at);
  if ((events & Header.AnySizeMask) !== (Header.Events as number)) return 0;
  const eventsSize = 1 << ((events >> Header.SizeShift) & 3);
  record.events = wordAt(view, at + 1, eventsSize);
  at += 1 + eventsSize;

  if (view.getUint8(at) !== (Header.Issue as number)) return 0;
  record.issueLatency = view.getUint16(at + 1, true);
  if (view.getUint8(at + Size.Counter) !== (Header.Total as number)) return 0;
  record.totalLatency = view.getUint16(at + Size.Counter + 1, true);
  at += 2 * Size.Counter;

  record.branchTarget = record.virtualAddress = record.physicalAddress = NaN;
  record.translationLatency = record.dataSource = MISSING;
  const detail: Header = view.getUint8(at);
  if (detail === Header.Virtual) at = readAccess(view, at, record);
  else if (detail === Header.BranchTarget) {
    record.branchTarget = virtualAddressAt(view, at + 1);
    at += Size.Address;
  }

  at = afterPadding(view, at);
  const last: Header = view.getUint8(at);
  if (last !== Header.Timestamp) {
    record.timestampHigh = MISSING;
    return last === Header.End ? at + 1 : 0;
  }
  record.timestampLow = view.getUint32(at + 1, true);
  record.timestampHigh = view.getUint32(at + 1 + HALF_FIELD, true);
  return at + Size.Timestamp;
}

function readAccess(view: DataView, start: number, record: SpeRecord): number {
  record.virtualAddress = virtualAddressAt(view, start + 1);
  let at = start + Size.Address;
  if (view.getUint8(at) === (Header.Translation as number)) {
    record.translationLatency = view.getUint16(at + 1, true);
    at += Size.Counter;
  }
  if (view.getUint8(at) === (Header.Physical as number)) {
    record.physicalAddress = physicalAddressAt(view, at + 1);
    at += Size.Address;
  }
  at = afterPadding(view, at);
  const source = view.getUint8(at);
  if ((source & Header.AnySizeMask) !== (Header.DataSource as number)) return at;
  const size = 1 << ((source >> Header.SizeShift) & 3);
  record.dataSource = wordAt(view, at + 1, size);
  return at + 1 + size;
}

function afterPadding(view: DataView, start: number): number {
  if (view.getUint8(start) !== 0) return start;
  let at = start;
  while (at < start + MAX_PADDING && view.getInt32(at, true) === 0) at += HALF_FIELD;
  while (at < start + MAX_PADDING && view.getUint8(at) === 0) at++;
  return at;
}
