// Functions as CSV that a spreadsheet opens with every name kept as text.

import { stringify } from "csv-stringify/sync";
import { shareOf } from "../api/counts";
import type { Top } from "../api/profile";
import { lazy } from "../base/collections";
import { printable, truncate } from "../base/text";

/** Excel's limit is 32,767. */
const MAX_CELL_LENGTH = 32_000;
const MONTHS =
  "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?" +
  // Other languages' short names, which their Excel reads as months too.
  "|mrz|mär|mai|okt|dez|janv|févr|mars|avr|juin|juil|déc|ene|abr|ago|dic|gen|mag|giu|lug|set|ott|out|fev|mei|mrt|maj";
/** What a spreadsheet would take for a formula, an error, a number, a date or a truth value. */
const notText = lazy(
  () =>
    new RegExp(
      String.raw`^\s*([=+\-@#'＝＋－＠]|[(.,\p{Sc}\s]*\p{Nd}|(${MONTHS})[-/., ]*\d[-/., \d]*$|(true|false)\s*$)`,
      "iu",
    ),
);

/** A row for each function. Each event's samples add up to its total. */
export function functionsCsv({ profile, functions }: Top): string {
  const events = profile.heatEvents.filter(({ ratio }) => !ratio);
  const head = [
    "function",
    "module",
    ...events.flatMap(({ name }) => [`${name} samples`, `${name} period`, `${name} percent`]),
  ];
  const rows = functions.map(({ function: { label, module }, counts }) => [
    asText(label),
    asText(module.name),
    ...events.flatMap(({ index }) => [
      counts.samples[index],
      counts.periods[index],
      Number((100 * shareOf(counts, profile.total, index)).toFixed(4)),
    ]),
  ]);
  // Without the byte order mark, Excel does not read UTF-8.
  return stringify([head.map(asText), ...rows], {
    bom: true,
    record_delimiter: "windows",
    quoted_match: ";",
  });
}

/** Quotes do not keep a cell as text, but a leading apostrophe does. */
export function asText(name: string): string {
  // Where the list separator is a semicolon, one starts a cell.
  const text = printable(truncate(name, MAX_CELL_LENGTH)).replace(/;(?=[\s"]*[=+\-@])/g, ";'");
  return notText().test(text) ? `'${text}` : text;
}
