// A timeline as HTML. src/webview/timeline.ts lets the user drag over it.

import { sumBy } from "../../base/collections";
import { clean } from "./content";
import { type Content, element, type Markup } from "./markup";
import type { TimelinePlot } from "./model";

/** Each lane is drawn in a box of this height and of one unit a slice, which the style sheet stretches. */
const HEIGHT = 100;
const TICKS = 5;
/** Of the colours in src/webview/styles/plots.css, the grey for all other functions. */
const OTHERS_CLASS = "series7";

/** `names` are the series' names, and `link` is the number of the command to run with a stretch. */
export function timelineFigure(plot: TimelinePlot, names: Content[], link: number | undefined): Markup {
  const { seconds, lanes } = plot;
  const classOf = (series: number): string =>
    series === names.length - 1 ? OTHERS_CLASS : `series${series}`;
  const tallest = lanes.map(({ costs }) =>
    Math.max(...costs[0].map((_, slice) => sumBy(costs, (row) => row[slice]))),
  );
  // The threads share one scale, so that they can be compared.
  const scaleOf = (lane: number): number =>
    HEIGHT / ((lane === 0 ? tallest[0] : Math.max(...tallest.slice(1))) || 1);
  const keys = names.map((name, series) =>
    element("span", {}, element("i", { class: classOf(series) }), name),
  );
  const sleeps = lanes.some(({ asleep }) => asleep?.some(Boolean));
  const ticks = Array.from({ length: TICKS }, (_, tick) =>
    element("span", {}, `${((seconds * tick) / (TICKS - 1)).toFixed(seconds < 10 ? 2 : 0)} s`),
  );
  return element(
    "figure",
    { class: "timeline", "data-seconds": seconds, "data-narrow": link },
    element(
      "div",
      { class: "legend" },
      keys,
      sleeps && element("span", {}, element("i", { class: "asleep" }), "asleep"),
    ),
    lanes.map((lane, index) => [
      lane.name && element("small", {}, clean(lane.name)),
      laneSvg(plot, lane, scaleOf(index), classOf),
    ]),
    element("figcaption", {}, ticks),
  );
}

function laneSvg(
  { seconds, chosen }: TimelinePlot,
  { name, costs, asleep = [] }: TimelinePlot["lanes"][number],
  scale: number,
  classOf: (series: number) => string,
): Markup {
  const slices = costs[0].length;
  const area = (kind: string, lower: number[], upper: number[]): Markup | false => {
    const steps = (heights: number[]): string[] =>
      heights.flatMap((height, slice) =>
        [slice, slice + 1].map((x) => `${x},${(HEIGHT - height).toFixed(1)}`),
      );
    const points = [...steps(upper), ...steps(lower).reverse()].join(" ");
    return (
      upper.some((height, slice) => height > lower[slice]) && element("polygon", { class: kind, points })
    );
  };
  const topOf = (count: number): number[] =>
    costs[0].map((_, slice) => scale * sumBy(costs.slice(0, count), (row) => row[slice]));
  const veil = (from: number, to: number): Markup =>
    element("rect", {
      class: "veil",
      x: (slices * from) / seconds,
      width: (slices * (to - from)) / seconds,
      height: HEIGHT,
    });
  return element(
    "svg",
    {
      viewBox: `0 0 ${slices} ${HEIGHT}`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": clean(`${name || "The program"} over time`),
    },
    area(
      "asleep",
      asleep.map((part) => HEIGHT * (1 - part)),
      asleep.map(() => HEIGHT),
    ),
    costs.map((_, series) => area(classOf(series), topOf(series), topOf(series + 1))),
    chosen && [veil(0, chosen.from), veil(chosen.to, seconds)],
  );
}
