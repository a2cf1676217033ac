// One struct's tally as a plain value: its fields' costs, what is fetched for nothing, and a better layout.

import { bytesIn, type Layout, linesFetched, sharesLine, suggestionFor } from "../../analysis/layout/packing";
import { holesIn, slotsOf } from "../../analysis/layout/slots";
import { memberType } from "../../analysis/names/spelling";
import type { FieldCost, TypeCost } from "../../api/fields";
import type { SourceLine } from "../../api/source";
import { groupBy, sumBy } from "../../base/collections";
import { printable } from "../../base/text";
import type { DataType, Declaration } from "../../model/dataType";
import { ownFrames } from "../../profile/sourceCost";
import type { TypeTally, Use } from "./tallies";

interface Setting {
  lineSize: number;
  hasMisses: boolean;
  lineOf: (declared: Declaration, name: string) => SourceLine;
}

/** A loop with less than this of a type's cost, such as the one that fills it in, does not decide its layout. */
const LEAST_LOOP_PART = 0.1;
/** The cheap loops count after all, if together they have more than this. */
const MOST_IGNORED_PART = 0.25;
/** Below this share of the run, or of its misses, no change of layout would be felt. */
const LEAST_SHARE_TO_SUGGEST = 0.03;

export function typeCostOf(tally: TypeTally, { lineSize, hasMisses, lineOf }: Setting): TypeCost {
  const { record, uses, isInArrays, language } = tally;
  const keyOf = ({ name, offset }: Pick<Use, "name" | "offset">): string => `${offset} ${name}`;
  const [byField, hot] = [groupBy(uses, keyOf), new Set(hotUses(uses).map(keyOf))];
  const slots = slotsOf(record).map((slot) => ({ ...slot, isUsed: hot.has(keyOf(slot)) }));
  const layout: Layout = { size: record.size, slots, isInArrays, lineSize };
  const fields = slots.map((slot): FieldCost => {
    const { name, offset, size, member, isUsed } = slot;
    const own = byField.get(keyOf(slot)) ?? [];
    return {
      name: printable(name),
      type: printable(memberType(member)),
      offset,
      size,
      share: sumBy(own, ({ share }) => share),
      misses: hasMisses ? sumBy(own, ({ misses }) => misses) : undefined,
      use: isUsed ? "used" : own.length > 0 ? "rare" : sharesLine(slot, layout) ? "fetched" : "untouched",
      declared: member.declared && lineOf(member.declared, name),
    };
  });
  const used = slots.filter(({ isUsed }) => isUsed);
  const isFelt = sumBy(uses, ({ share, misses }) => (hasMisses ? misses : share)) >= LEAST_SHARE_TO_SUGGEST;
  const suggestion = isFelt && isOwn(record) ? suggestionFor(layout, language !== "rust") : undefined;
  return {
    name: titleOf(record),
    size: record.size,
    share: sumBy(fields, ({ share }) => share),
    declared: record.declared && lineOf(record.declared, record.tag),
    isInArrays,
    fields,
    holes: holesIn(slots, record.size),
    lines: linesFetched(used, layout),
    usedBytes: bytesIn(used),
    suggestion: suggestion && { ...suggestion, fields: suggestion.fields.map(printable) },
  };
}

/** C's structs often have a tag that only their typedef mentions. */
export function titleOf({ tag, name }: DataType): string {
  return printable(/^[^_][\w:]*$/.test(tag) ? tag : name);
}

/** Code outside loops always counts: it may be called from the hot one, and be cheap only because that fetched the line. */
function hotUses(uses: Use[]): Use[] {
  const shareOf = (some: Use[]): number => sumBy(some, ({ share }) => share);
  const total = shareOf(uses);
  const groups = [...groupBy(uses, ({ loop }) => loop)];
  const hot = groups.flatMap(([loop, own]) => (!loop || shareOf(own) >= LEAST_LOOP_PART * total ? own : []));
  return shareOf(hot) >= (1 - MOST_IGNORED_PART) * total ? hot : uses;
}

/** Go and Rust do not say where a type is declared. */
function isOwn({ declared, tag }: DataType): boolean {
  return declared
    ? ownFrames([{ ...declared, symbol: "" }]).length > 0
    : !/^(runtime|sync|internal)[./]/.test(tag);
}
