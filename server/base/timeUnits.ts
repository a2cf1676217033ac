// The units that times come in, and those that they are written in.

/** By perf's name for a unit. Any other is no time. */
export const NANOSECONDS: Partial<Record<string, number>> = { ns: 1, msec: 1e6 };

/** Largest first. */
export const TIME_UNITS: [nanoseconds: number, name: string][] = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
];
