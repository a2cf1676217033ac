// Cells that carry their numbers, so that a spreadsheet can calculate with them.

import { formatCount, formatShare } from "../../base/text";
import type { Amount, Cell } from "./model";

export function count(value: number, name?: string): Amount {
  return { value, format: "count", name };
}

/** Large amounts are shown whole. */
export function measure(value: number, unit?: string): Amount {
  return { value, format: Number.isInteger(value) || Math.abs(value) >= 1000 ? "count" : "decimal", unit };
}

export function quotient(part: Amount, whole: Amount, format: Amount["format"] = "share"): Amount {
  return whole.value === 0
    ? { value: 0, format }
    : { value: part.value / whole.value, format, formula: [part, "/", whole] };
}

export function countCell(amount: number | Amount): Cell {
  const its = typeof amount === "number" ? count(amount) : amount;
  return { content: formatCount(its.value), amount: its };
}

export function shareCell(share: number | Amount): Cell {
  const amount: Amount = typeof share === "number" ? { value: share, format: "share" } : share;
  return { content: formatShare(amount.value), bar: amount.value, amount };
}
