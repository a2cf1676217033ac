// For how long any thread at all was getting samples. CPU time cannot tell: four threads that work for a second
// and then sleep for three have as much of it as one that never stops.

/** A slot is about 8 ms. */
export const SLOT_BITS = 23;
const SLOT_NANOSECONDS = 2 ** SLOT_BITS;
/** Over two hours. Later slots fall on earlier ones, so the count says nothing about a longer run. */
const SLOT_COUNT = 2 ** 20;

export const SLOT_SECONDS = SLOT_NANOSECONDS / 1e9;
export const MAX_ACTIVITY_SECONDS = SLOT_COUNT * SLOT_SECONDS;

export class Activity {
  private readonly slots = new Uint8Array(SLOT_COUNT);
  private count = 0;

  /** The length of the slots that have a sample. Undefined if no sample had a time. */
  get seconds(): number | undefined {
    return this.count > 0 ? this.count * SLOT_SECONDS : undefined;
  }

  /** Samples may come in any order. */
  note(nanoseconds: number): void {
    const slot = Math.floor(nanoseconds / SLOT_NANOSECONDS) & (SLOT_COUNT - 1);
    if (this.slots[slot] !== 0) return;
    this.slots[slot] = 1;
    this.count++;
  }
}
