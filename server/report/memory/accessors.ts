// An instruction that accesses memory, as cells of a table.

import type { Accessor, Timed } from "../../api/memory";
import { hexDigits } from "../../base/address";
import { sumBy } from "../../base/collections";
import { truncate } from "../../base/text";
import { formatCycles } from "../figures";
import { measure } from "../page/amounts";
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
  function: host,
  text = "",
  ownLine,
  frames,
}: Accessor): Cell[] {
  const line = ownLine ?? frames.at(0);
  return [
    line ? sourceSpan(line) : "",
    {
      text: `${fileOffset < 0 ? inPage(fileOffset) : hexDigits(address ?? fileOffset)} ${text}`.trimEnd(),
      style: "code",
      link: host && { function: host, address },
    },
    truncate(host?.label ?? module.name, MAX_NAME_LENGTH),
  ];
}

/** Pages end up in reports, and a whole address would tell where the kernel lies in memory. */
export function inPage(kernelAddress: number): string {
  return `…${hexDigits(kernelAddress).slice(-PAGE_DIGITS)}`;
}

export function meanCycles(items: Timed[]): number | null {
  const timed = sumBy(items, (item) => item.timed);
  return timed > 0 ? sumBy(items, ({ cycles }) => cycles) / timed : null;
}

export function meanCyclesCell(items: Timed[]): Cell {
  const mean = meanCycles(items);
  return mean === null ? "" : { content: formatCycles(mean), amount: measure(mean) };
}
