// Rows that the cores of a family have in common. Each table names its own pipes, and may override any row.

export const NEOVERSE_TIMINGS = {
  nop: { latency: 0, pipes: {} },
  move: { latency: 1, pipes: { I: 1 } },
  vectorMove: { latency: 2, pipes: { V: 1 } },
  integer: { latency: 1, pipes: { I: 1 } },
  shiftedInteger: { latency: 2, pipes: { M: 1 } },
  bitInsert: { latency: 2, pipes: { M: 1 } },
  multiply: { latency: 2, pipes: { M: 1 } },
  branch: { latency: 1, pipes: { B: 1 } },
  load: { latency: 4, pipes: { L: 1 } },
  structureLoad: { latency: 8, pipes: { L: 1, V: 1 } },
  writeback: { latency: 1, pipes: { I: 1 } },
  prefetch: { latency: 4, pipes: { L: 1 } },
  floatAdd: { latency: 2, pipes: { V: 1 } },
  floatMultiply: { latency: 3, pipes: { V: 1 } },
  floatOther: { latency: 2, pipes: { V: 1 } },
  floatCompare: { latency: 2, pipes: { V0: 1 } },
  vectorInteger: { latency: 2, pipes: { V: 1 } },
  shuffle: { latency: 2, pipes: { V: 1 } },
};

/** These timings hold from the N2 and the V1 on. */
export const LATER_NEOVERSE_TIMINGS = {
  ...NEOVERSE_TIMINGS,
  multiplyHigh: { latency: 3, pipes: { M: 1 } },
  vectorLoad: { latency: 6, pipes: { L: 1 } },
  laneLoad: { latency: 8, pipes: { L: 1, V: 1 } },
  store: { latency: 1, pipes: { L01: 1, D: 1 } },
  insertFromGeneral: { latency: 5, pipes: { M0: 1, V: 1 } },
  crypto: { latency: 2, pipes: { V: 1 } },
  predicate: { latency: 1, pipes: { M0: 1 } },
  atomic: { latency: 20, pipes: { L01: 10 } },
  barrier: { latency: 20, pipes: { L01: 10 } },
  string: { latency: 20, pipes: { L01: 10 } },
  system: { latency: 20, pipes: { M0: 10 } },
};

/** The in-order A53 and A55. */
export const LITTLE_CORTEX_TIMINGS = {
  nop: { latency: 0, pipes: {} },
  move: { latency: 1, pipes: { I: 1 } },
  integer: { latency: 1, pipes: { I: 1 } },
  scaledInteger: { latency: 2, pipes: { I: 1 } },
  multiply: { latency: 3, pipes: { M: 1 } },
  multiplyAdd: { latency: 3, pipes: { M: 1 }, fromAddend: 2 },
  divide: { latency: 8, pipes: { Q: 8 } },
  crc: { latency: 1, pipes: { I: 1 } },
  branch: { latency: 1, pipes: { B: 1 } },
  structureLoad: { latency: 7, pipes: { L: 2 } },
  gather: { latency: 10, pipes: { L: 4 } },
  predicate: { latency: 2, pipes: { I: 1 } },
  atomic: { latency: 20, pipes: { L: 10 } },
  barrier: { latency: 20, pipes: { L: 10 } },
  string: { latency: 20, pipes: { L: 10 } },
  system: { latency: 20, pipes: { M: 10 } },
};
