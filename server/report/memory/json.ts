// What `sharing --json` and `tiers --json` print.

import { bucketsFor } from "../../analysis/distribution";
import { formatAddress } from "../../base/address";
import type { Problem } from "../../base/problem";
import { fieldsIn, type LineAccess, type SharedLine, type Sharing } from "../../engine/memory/sharing";
import type { Tiers } from "../../engine/memory/tiers";
import { accessorJson, meanCycles } from "./accessors";
import { adviceFor, summaryOf } from "./advice";
import { MEDIAN, TAIL } from "./tiers";

export function sharingJson({ lines, lineSize, totals }: Sharing, problems: Problem[]): object {
  const { samples, peerHits } = totals;
  return { lineSize, samples, peerHits, lines: lines.map((line) => lineJson(line, lineSize)), problems };
}

function lineJson(line: SharedLine, lineSize: number): object {
  const { kind, falseShare, variable, address, pid, home, region, samples, peerHits, fields, accesses } =
    line;
  return {
    kind,
    falseShare,
    variable: variable ?? null,
    dataAddress: formatAddress(address),
    pid,
    module: home?.module.name ?? null,
    mapping: region?.name ?? null,
    samples,
    peerHits,
    meanLatency: meanCycles(accesses),
    summary: summaryOf(line),
    advice: adviceFor(line, lineSize),
    fields: fields.map(({ name, start, end }) => ({ name, offset: start, size: end - start })),
    accesses: accesses.map((access) => accessJson(access, line)),
  };
}

function accessJson(access: LineAccess, { fields }: SharedLine): object {
  const { offset, bytes, thread, cpu, isStore, writes, samples, peerHits, accessor } = access;
  return {
    offset,
    size: bytes ?? null,
    field: fieldsIn(fields, access).at(0)?.name ?? null,
    pid: thread.pid,
    tid: thread.tid < 0 ? null : thread.tid,
    cpu: cpu ?? null,
    operation: isStore ? "store" : "load",
    writes,
    samples,
    peerHits,
    meanLatency: meanCycles([access]),
    ...accessorJson(accessor),
  };
}

export function tiersJson({ scope, loads, tiers, costliest }: Tiers, problems: Problem[]): object {
  const buckets = bucketsFor(tiers.map(({ latency }) => latency));
  return {
    scope: scope.kind,
    function: scope.subject?.name ?? null,
    loads,
    buckets,
    tiers: tiers.map((tier) => ({
      source: tier.name,
      tlbMiss: tier.missedTlb,
      loads: tier.loads,
      share: tier.loads / loads,
      cycles: tier.latency.sum,
      median: tier.latency.quantile(MEDIAN) ?? null,
      p90: tier.latency.quantile(TAIL) ?? null,
      medianTotal: tier.total.quantile(MEDIAN) ?? null,
      histogram: buckets.map(({ from, to }) => tier.latency.countBetween(from, to)),
    })),
    costliest: costliest.map(({ accessor, loads, cycles, mainTier }) => ({
      ...accessorJson(accessor),
      loads,
      cycles,
      mainSource: mainTier,
    })),
    problems,
  };
}
