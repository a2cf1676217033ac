// The stretch of time that a recording covers, from which the seconds of `--time` and of the timeline are counted.

import { UserError } from "../../base/errors";
import { ABSENT } from "./attribute";
import { FIELD_SIZE } from "./format";
import type { Span } from "./lifetime";
import type { Metadata } from "./metadata";
import { sampleSizeAt, type Visitors } from "./records";
import type { Sideband } from "./sideband";
import { TimeWindow } from "./timeWindow";

const NANOSECONDS = 1e9;

/** `sideband` has been read. Unless it saw the program start and end, `scan` goes over the samples. Undefined if none has a time. */
export async function spanOf(
  { attributes }: Metadata,
  sideband: Sideband,
  scan: (visitors: Visitors) => Promise<unknown>,
): Promise<Span | undefined> {
  const { lifetime, clock, isTimed } = sideband;
  const [{ time: field }, window] = [attributes[0].sample, new TimeWindow(sideband)];
  if (!isTimed || attributes.some(({ sample }) => sample.time !== field) || field === ABSENT)
    return undefined;
  if (lifetime.span && window.strayRecords === 0) return lifetime.span;
  const span = { start: Infinity, end: -Infinity };
  await scan({
    visit: () => undefined,
    visitSamples(view, start, end) {
      let offset = start;
      for (let size; (size = sampleSizeAt(view, offset, end)) > 0; offset += size) {
        const time = size >= field + FIELD_SIZE ? clock.read(view, offset + field) : NaN;
        if (time >= window.from && time < window.until)
          [span.start, span.end] = [Math.min(span.start, time), Math.max(span.end, time + 1)];
      }
      return offset;
    },
  });
  return span.end > span.start ? { start: lifetime.startTime ?? span.start, end: span.end } : undefined;
}

/** Makes the readers of this sideband pass over samples outside the chosen time. It gives the seconds that are left. */
export function narrowTime(
  sideband: Sideband,
  span: Span | undefined,
): { from: number; to: number; of: number } | undefined {
  const { threads } = sideband;
  const { from, to = Infinity } = threads.choice.time ?? {};
  if (from === undefined) return undefined;
  if (!span)
    throw new UserError(
      'The samples of this recording have no times, so it cannot be narrowed to a stretch of time. One made by "asmheat record" has them.',
    );
  const whole = (span.end - span.start) / NANOSECONDS;
  if (from >= whole)
    throw new UserError(`The run took only ${whole.toFixed(2)} s, so it has nothing from ${from} s on.`);
  threads.times = { start: span.start + from * NANOSECONDS, end: span.start + to * NANOSECONDS };
  return { from, to: Math.min(to, whole), of: whole };
}
