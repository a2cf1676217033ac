// The values in SPE packets.

import { TWO_TO_32 } from "../../../base/bits";
import { HALF_FIELD } from "../format";

/** The top byte of an address packet holds flags or a tag. */
const enum TopByte {
  Bits = 8,
  Offset = 7,
  ExceptionLevelShift = 5,
}

/** Bit 55 tells the kernel's half of the address space from the user's. */
export function virtualAddressAt(view: DataView, start: number): number {
  return (
    ((view.getInt32(start + HALF_FIELD, true) << TopByte.Bits) >> TopByte.Bits) * TWO_TO_32 +
    view.getUint32(start, true)
  );
}

export function physicalAddressAt(view: DataView, start: number): number {
  return (
    ((view.getInt32(start + HALF_FIELD, true) << TopByte.Bits) >>> TopByte.Bits) * TWO_TO_32 +
    view.getUint32(start, true)
  );
}

export function exceptionLevelAt(view: DataView, start: number): number {
  return (view.getUint8(start + TopByte.Offset) >> TopByte.ExceptionLevelShift) & 3;
}

/** The first four bytes, at most, of a little-endian payload. */
export function wordAt(view: DataView, start: number, size: number): number {
  if (size === 1) return view.getUint8(start);
  return size === 2 ? view.getUint16(start, true) : view.getUint32(start, true);
}
