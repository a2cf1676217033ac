import { tally } from "../oracle/compare";
import { sum } from "../support/tools";

export const countOf = ({ samples }) => sum(Object.values(samples));

export const namesIn = ({ functions }, module) =>
  tally(
    functions.filter((row) => row.module === module),
    ({ name }) => name,
    countOf,
  );

export const KERNEL = "[kernel.kallsyms]";
