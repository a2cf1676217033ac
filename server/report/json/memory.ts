// What `sharing` and `tiers` print with `--json`.

import type { AccessorJson, SharingJson, TiersJson } from "../../api/json/memory";
import {
  type Accessor,
  fieldsIn,
  type LineAccess,
  type SharedLine,
  type Sharing,
  type Tiers,
} from "../../api/memory";
import { formatAddress } from "../../base/address";
import type { Problem } from "../../base/problem";
import { meanCycles } from "../memory/accessors";
import { adviceFor, summaryOf } from "../memory/advice";

type LineJson = SharingJson["lines"][number];

export function sharingJson(
  { lines, lineSize, samples, peerHits }: Sharing,
  problems: Problem[],
): SharingJson {
  return { lineSize, samples, peerHits, lines: lines.map((line) => lineJson(line, lineSize)), problems };
}

export function tiersJson(
  { scope, loads, buckets, tiers, costliest }: Tiers,
  problems: Problem[],
): TiersJson {
  return {
    scope: scope.kind,
    function: scope.function?.name ?? null,
    loads,
    buckets,
    tiers: tiers.map((tier) => ({
      source: tier.name,
      tlbMiss: tier.missedTlb,
      loads: tier.loads,
      share: tier.loads / loads,
      cycles: tier.cycles,
      median: tier.median ?? null,
      p90: tier.p90 ?? null,
      medianTotal: tier.medianTotal ?? null,
      histogram: tier.histogram,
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

function lineJson(line: SharedLine, lineSize: number): LineJson {
  const { kind, falseShare, variable, address, pid, home, region, samples, peerHits, fields, accesses } =
    line;
  return {
    kind,
    falseShare,
    variable: variable ?? null,
    dataAddress: formatAddress(address),
    pid,
    module: home?.module ?? null,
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

function accessJson(access: LineAccess, { fields }: SharedLine): LineJson["accesses"][number] {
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

function accessorJson({ module, address, fileOffset, function: host, text, frames }: Accessor): AccessorJson {
  return {
    address: formatAddress(address ?? fileOffset),
    module: module.name,
    function: host?.name ?? null,
    text: text ?? null,
    source: frames.map(({ file, line, function: name }) => ({ file, line, function: name })),
  };
}
