// An instruction that accesses memory, as cells of a table and as JSON.

import { formatAddress, hexDigits } from "../../base/address";
import { sumBy } from "../../base/collections";
import { truncate } from "../../base/text";
import type { Accessor } from "../../engine/memory/accessors";
import { demangle } from "../../read/binary/demangle";
import { formatCycles } from "../figures";
import { sourceSpan } from "../page/content";
import type { Cell, Table } from "../page/model";

const MAX_NAME_LENGTH = 40;
const PAGE_DIGITS = 3;

export const ACCESSOR_COLUMNS: Table["columns"] = [
  { title: "Source" },
  { title: "Instruction" },
  { title: "Function", isMinor: true },
];

export function accessorCells({
  module,
  address,
  fileOffset,
  subject,
  text = "",
  source,
  frames,
}: Accessor): Cell[] {
  const frame = source?.frame ?? frames.at(0);
  return [
    frame ? sourceSpan(frame.file, frame.line, source?.file?.path) : "",
    {
      text: `${fileOffset < 0 ? inPage(fileOffset) : hexDigits(address ?? fileOffset)} ${text}`.trimEnd(),
      style: "code",
      link: subject && { subject, address },
    },
    truncate(subject?.label ?? module.name, MAX_NAME_LENGTH),
  ];
}

/** Pages end up in reports, and a whole address would tell where the kernel lies in memory. */
export function inPage(kernelAddress: number): string {
  return `…${hexDigits(kernelAddress).slice(-PAGE_DIGITS)}`;
}

export function accessorJson({ module, address, fileOffset, subject, text, frames }: Accessor): object {
  return {
    address: formatAddress(address ?? fileOffset),
    module: module.name,
    function: subject?.name ?? null,
    text: text ?? null,
    source: frames.map(({ file, line, symbol }) => ({ file, line, function: demangle(symbol) })),
  };
}

type Timed = { cycles: number; timed: number }[];

export function meanCycles(items: Timed): number | null {
  const timed = sumBy(items, (item) => item.timed);
  return timed > 0 ? sumBy(items, ({ cycles }) => cycles) / timed : null;
}

export function meanCyclesText(items: Timed): string {
  const mean = meanCycles(items);
  return mean === null ? "" : formatCycles(mean);
}
