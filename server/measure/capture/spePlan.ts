// The arguments for Arm SPE: its event, and a buffer that is large enough for it.

import { DEFAULT_SPE_PERIOD } from "../../api/constants";
import type { SpeSettings } from "../../api/measuring";
import { type Capacity, PAGE_KIBIBYTES } from "./capacity";

/** The hardware ignores the low 8 bits of the period, which jitter fills in. */
const SPE_PERIOD_STEP = 256;

/** In KiB for each CPU, best first: the buffer for ordinary records, and that for SPE's. The last fits Linux's defaults. */
const BUFFERS = [
  [512, 4096],
  [512, 2048],
  [256, 1024],
  [128, 512],
  [256, 256],
];
/** What perf takes for SPE's without privilege. With it, perf takes 4 MiB. */
const UNPRIVILEGED_KIBIBYTES = 128;
/** At the default period, a busy core is estimated to fill this in 25 ms. A smaller buffer gets a longer period. */
const ENOUGH_KIBIBYTES = 512;

/** Each is a way to ask for SPE, best first. The last leaves the buffers to perf. */
export function speChoices(
  device: string,
  minInterval: number,
  settings: SpeSettings,
  capacity: Capacity,
): string[][] {
  const { period = DEFAULT_SPE_PERIOD } = settings;
  const event = (kibibytes: number): string[] => {
    const stretch = period === DEFAULT_SPE_PERIOD ? Math.max(1, ENOUGH_KIBIBYTES / kibibytes) : 1;
    return ["-e", speEvent(device, Math.max(period * stretch, minInterval), settings)];
  };
  if (capacity.isRoot) return [event(Infinity)];
  const room = capacity.ownKibibytes + capacity.sharedKibibytes - PAGE_KIBIBYTES;
  const fitting = BUFFERS.filter(([data, trace]) => data + trace <= room);
  return [
    ...fitting.map(([data, trace]) => ["-m", `${data}K,${trace}K`, ...event(trace)]),
    event(UNPRIVILEGED_KIBIBYTES),
  ];
}

/** Timestamps tie records to threads. Without jitter, sampling can lock onto one instruction of a loop. */
function speEvent(device: string, period: number, { filters = [], minLatency }: SpeSettings): string {
  const terms = [
    "ts_enable=1",
    "jitter=1",
    `period=${Math.ceil(period / SPE_PERIOD_STEP) * SPE_PERIOD_STEP}`,
    ...filters.map((kind) => `${kind}_filter=1`),
  ];
  if (minLatency) terms.push(`min_latency=${minLatency}`);
  return `${device}/${terms.join(",")}/u`;
}
