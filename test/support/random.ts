import fc from "fast-check";

/** Seeded, so that a failure repeats. FUZZ_RUNS, FUZZ_FACTOR and FUZZ_SEED search further. */
export function runs(count: number) {
  const { FUZZ_SEED = 1, FUZZ_FACTOR = 1, FUZZ_RUNS = count * Number(FUZZ_FACTOR) } = process.env;
  return { seed: Number(FUZZ_SEED), numRuns: Number(FUZZ_RUNS) };
}

/** Copies of `bytes` with a few of them overwritten, inside one of the given spans. */
export function damaged(bytes: Buffer, spans = [{ offset: 0, size: bytes.length }]) {
  const value = fc.oneof(fc.constantFrom(0, 1, 0x7f, 0x80, 0xff), fc.nat(255));
  const edits = fc.constantFrom(...spans).chain(({ offset, size }) =>
    fc.array(fc.tuple(fc.noBias(fc.integer({ min: offset, max: offset + size - 1 })), value), {
      minLength: 1,
      maxLength: 8,
    }),
  );
  return edits.map((list) => () => {
    const copy = Buffer.from(bytes);
    for (const [position, byte] of list) copy[position] = byte;
    return copy;
  });
}
