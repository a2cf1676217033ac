// The parts of jStat that we use. It ships without types, and is loaded on first use so that other commands start sooner.

import { lazy } from "./collections";

interface Statistics {
  normal: { inv(quantile: number, mean: number, deviation: number): number };
  studentt: { inv(quantile: number, freedom: number): number; cdf(value: number, freedom: number): number };
  median(values: number[]): number;
  variance(values: number[], isSample: boolean): number;
}

// eslint-disable-next-line @typescript-eslint/no-require-imports
export const statistics = lazy(() => require("jstat") as Statistics);
