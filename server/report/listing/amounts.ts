// A listing's figures as numbers, apart from its code, for a spreadsheet.

import { hasEnough } from "../../api/counts";
import type { FunctionListing } from "../../api/listing";
import { hexDigits } from "../../base/address";
import { count, quotient } from "../page/amounts";
import type { Amount, CodeLine } from "../page/model";
import type { ListingRow } from "./rows";

export function rowSplitter(listing: FunctionListing): {
  figures: string[];
  splitOf: (row: ListingRow) => CodeLine["split"];
} {
  const { code, profile, followsEstimate } = listing;
  const { label, index: event } = profile.event;
  const hasShares = hasEnough(code.counts, event);
  const blame = hasShares && followsEstimate ? listing.blame : undefined;
  const ofFunction = count(code.counts.periods[event], "Period of the function");
  const ofProgram = count(profile.total.periods[event], "Period of the program");
  const amountsAt = (index: number): (Amount | undefined)[] => {
    const { samples, periods } = code.instructions[index].counts;
    const period = count(periods[event], "Period");
    const shares = hasShares ? [quotient(period, ofFunction), quotient(period, ofProgram)] : [];
    const measured = [count(samples[event]), ...shares].map((amount) =>
      samples[event] > 0 ? amount : undefined,
    );
    if (!blame?.[index]) return measured;
    const blamed = count(Math.round(blame[index]), "Estimated period");
    return [...measured, { ...quotient(blamed, ofProgram), isEstimate: true }];
  };
  const splitOf = (row: ListingRow): CodeLine["split"] => {
    if (row.kind !== "instruction")
      return { amounts: [], code: row.kind === "columns" ? "" : row.text.trim() };
    const address = hexDigits(code.instructions[row.index].address);
    return { amounts: amountsAt(row.index), code: `  ${address}  ${row.text.slice(row.codeColumn)}` };
  };
  const shares = hasShares ? ["Of the function, as in perf", "Of the program"] : [];
  return { figures: [`Samples of ${label}`, ...shares, ...(blame ? ["Estimate after skid"] : [])], splitOf };
}
