import { HEAT_LEVELS } from "../api/constants";

/**
 * How strongly to colour a cost, next to the hottest one in view. The square root keeps the runners-up
 * visible beside one instruction that took nearly everything.
 */
function heatLevel(cost: number, hottest: number): number {
  return cost > 0 && hottest > 0
    ? Math.min(HEAT_LEVELS, Math.ceil(Math.sqrt(cost / hottest) * HEAT_LEVELS))
    : 0;
}

/** A function that gives the level of each of `costs`. */
export function heatScale(costs: number[]): (cost: number) => number {
  const hottest = costs.reduce((most, cost) => Math.max(most, cost), 0);
  return (cost) => heatLevel(cost, hottest);
}
