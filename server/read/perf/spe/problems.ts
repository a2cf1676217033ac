// Says what biases a recording's SPE figures: its filters, the hardware's limits, and damage.

import { TWO_TO_32 } from "../../../base/bits";
import type { Problem } from "../../../base/problem";
import { countOf, formatCount } from "../../../base/text";
import type { EventAttribute } from "../attribute";
import { mayOverSampleBranchTargets } from "./cores";
import type { SpeFlaws } from "./reader";
import type { SpeTrace } from "./trace";

/** By their bits in the high half of `config`. */
const OPERATION_FILTERS = ["branches", "loads", "stores"];
const MIN_LATENCY_MASK = 0xffff;

const LONGER_PERIOD = "Record with a longer period (--spe-period, or the asmheat.spe.period setting).";

export function speProblems(
  attribute: EventAttribute,
  trace: SpeTrace,
  midrs: number[],
  flaws: SpeFlaws,
): Problem[] {
  const messages = {
    "spe-filtered": filterMessage(attribute),
    ...bufferMessages(trace),
    ...flawMessages(flaws),
    "spe-erratum":
      midrs.some(mayOverSampleBranchTargets) &&
      "Neoverse N1 cores before r4p1 sample the targets of branches too often (Arm erratum 1694299), and this may be one. " +
        "SPE counts on those instructions are then too high: compare rates and mean latencies instead.",
  };
  return Object.entries(messages).flatMap(([code, message]) => (message ? [{ code, message }] : []));
}

/** Whether records were kept for how they turned out, so that their rates and means are not the program's. */
export function filtersByOutcome(attribute: EventAttribute): boolean {
  return outcomeFilters(attribute).length > 0;
}

function outcomeFilters({ moreConfig: [required, latency, excluded] }: EventAttribute): string[] {
  const minLatency = latency & MIN_LATENCY_MASK;
  return [
    ...(minLatency > 0 ? [`took at least ${countOf(minLatency, "cycle")}`] : []),
    ...(required !== 0 || excluded !== 0 ? ["passed an event filter"] : []),
  ];
}

function filterMessage(attribute: EventAttribute): string | false {
  const bits = Math.floor(attribute.config / TWO_TO_32);
  const kinds = OPERATION_FILTERS.filter((_, bit) => bits & (1 << bit)).join(" and ");
  const outcomes = outcomeFilters(attribute).join(" and ");
  if (!outcomes)
    return kinds && `SPE kept only ${kinds}, so its shares are shares of those, not of all operations.`;
  return (
    `SPE kept only ${kinds || "operations"} that ${outcomes}. Its shares, rates and mean latencies describe those alone: ` +
    "the rates are not miss rates. Record without the filter to get them."
  );
}

function bufferMessages({ reports }: SpeTrace): Record<string, string | false> {
  const some = (count: number): string => `${formatCount(count)} of ${countOf(reports.all, "buffer")}`;
  return {
    "spe-collisions":
      reports.collisions > 0 &&
      `SPE had collisions in ${some(reports.collisions)}: it dropped samples that fell due while it still followed an earlier one. ` +
        `Code just after slow operations is under-counted. ${LONGER_PERIOD}`,
    "spe-truncated":
      reports.truncations > 0 &&
      `SPE data was truncated in ${some(reports.truncations)}, so parts of the run have no records. ` +
        LONGER_PERIOD,
  };
}

function flawMessages(flaws: SpeFlaws): Record<string, string | false> {
  const { brokenRecords, unknownPackets, orphans, saturated, unnamedSources } = flaws;
  return {
    "spe-saturated":
      saturated.records > 0 &&
      `The latency counter stopped at its limit of ${formatCount(saturated.limit)} cycles in ` +
        `${countOf(saturated.records, "SPE record")}, so latencies that include them are too low.`,
    "spe-damaged":
      brokenRecords > 0 && `Left out at least ${countOf(brokenRecords, "damaged or incomplete SPE record")}.`,
    "spe-unknown-packets":
      unknownPackets > 0 &&
      `Stepped over ${countOf(unknownPackets, "SPE packet")} of an unknown kind. ` +
        "The core is newer than asmheat, or the data is damaged.",
    "spe-no-process":
      orphans > 0 &&
      `Cannot tell which process ${countOf(orphans, "SPE record")} came from, so they count as unknown code. ` +
        'Use "asmheat record", or give the event ts_enable=1 and use "perf record --switch-events".',
    "spe-unnamed-sources":
      unnamedSources > 0 &&
      "The recording does not name a core whose data source codes asmheat knows, " +
        `so the source of ${countOf(unnamedSources, "load")} is left unnamed. ` +
        "Misses and latencies are not affected.",
  };
}
