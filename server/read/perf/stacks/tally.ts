// Sums repeated samples by their stacks, and hands the sums to the table now and then. The stacks are too many for the
// core's caches, so samples are summed in batches, where the misses overlap.

import type { StackTable } from "./table";

const enum Size {
  Batch = 1024,
  /** 8 MiB. */
  Bits = 18,
  /** An entry is seen as 8 integers and as 4 doubles. */
  Integers = 8,
  Doubles = 4,
  Mixer = 0x9e3779b1 | 0,
}
const enum Key {
  Place,
  Callers,
  Event,
  /** Only in the batch. */
  Period,
  Size,
}
const enum Value {
  Samples = 2,
  Period,
}

export class StackTally {
  private readonly batch = new Int32Array(Size.Batch * Key.Size);
  private filled = 0;
  private readonly values = new Float64Array(Size.Doubles << Size.Bits);
  private readonly keys = new Int32Array(this.values.buffer);
  /** The entries in use, in the order that they came. */
  private readonly entries: number[] = [];

  constructor(private readonly table: StackTable) {}

  /** One sample at a `place` of the table's, under the node of its `callers`. Its period has at most 31 bits. */
  add(event: number, place: number, callers: number, period: number): void {
    const { batch, filled } = this;
    batch[filled + Key.Place] = place;
    batch[filled + Key.Callers] = callers;
    batch[filled + Key.Event] = event;
    batch[filled + Key.Period] = period;
    this.filled += Key.Size;
    if (this.filled < batch.length) return;
    this.sumBatch();
    if (this.entries.length * 2 > 1 << Size.Bits) this.flush();
  }

  flush(): void {
    const { keys, values, table } = this;
    this.sumBatch();
    for (const entry of this.entries.splice(0)) {
      const [key, value] = [entry * Size.Integers, entry * Size.Doubles];
      const node = table.nodeUnder(keys[key + Key.Callers], keys[key + Key.Place]);
      table.add(keys[key + Key.Event], node, values[value + Value.Period], values[value + Value.Samples]);
      values[value + Value.Samples] = values[value + Value.Period] = 0;
    }
  }

  private sumBatch(): void {
    const { batch, filled, keys, values } = this;
    for (let at = 0; at < filled; at += Key.Size) {
      const place = batch[at + Key.Place];
      const callers = batch[at + Key.Callers];
      const event = batch[at + Key.Event];
      const mixed = place + Math.imul(callers + (event << 24), Size.Mixer);
      let entry = Math.imul(mixed ^ (mixed >>> 16), Size.Mixer) >>> (32 - Size.Bits);
      for (; ; entry = (entry + 1) & ((1 << Size.Bits) - 1)) {
        const key = entry * Size.Integers;
        if (values[entry * Size.Doubles + Value.Samples] === 0) {
          keys[key + Key.Place] = place;
          keys[key + Key.Callers] = callers;
          keys[key + Key.Event] = event;
          this.entries.push(entry);
          break;
        }
        if (
          ((keys[key + Key.Place] ^ place) |
            (keys[key + Key.Callers] ^ callers) |
            (keys[key + Key.Event] ^ event)) ===
          0
        )
          break;
      }
      values[entry * Size.Doubles + Value.Samples]++;
      values[entry * Size.Doubles + Value.Period] += batch[at + Key.Period];
    }
    this.filled = 0;
  }
}
