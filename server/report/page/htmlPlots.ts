// Histograms and byte maps as HTML.

import { sumBy } from "../../base/collections";
import { formatCount, formatShare } from "../../base/text";
import { clean } from "./content";
import { type Content, element, Markup } from "./markup";
import type { ByteMap, Histogram } from "./model";
import { bucketTotals, byteRange, type ByteUse, useOfBytes } from "./plotTables";

/** In pixels. */
const PLOT_HEIGHT = 150;
const LABEL_HEIGHT = 16;
/** As many as src/webview/styles/plots.css has. */
const SERIES_COLORS = 10;
const WORD_BYTES = 8;
const USES: Record<Exclude<ByteUse, "none">, { mark: string; name: string }> = {
  read: { mark: "R", name: "read" },
  write: { mark: "W", name: "written" },
  both: { mark: "RW", name: "read and written" },
};

export function histogramFigure(histogram: Histogram): Markup {
  const { axis, counted, buckets, series } = histogram;
  const totals = bucketTotals(histogram);
  const all = sumBy(totals, (total) => total);
  const scale = PLOT_HEIGHT / Math.max(...totals, 1);
  const keys = series.map(({ name, counts }, index) => {
    const share = formatShare(sumBy(counts, (count) => count) / (all || 1));
    return key(seriesClass(index), `${clean(name)} ${share}`);
  });
  const columns = buckets.map((label, bucket) =>
    element(
      "div",
      { "data-count": formatCount(totals[bucket]) },
      stack(histogram, bucket, scale),
      element("span", {}, clean(label)),
    ),
  );
  return element(
    "figure",
    { class: "histogram" },
    element("div", { class: "legend" }, `${formatCount(all)} ${clean(counted)}`, series.length > 1 && keys),
    element(
      "div",
      { class: "scroll columns", role: "img", "aria-label": clean(`${counted} by ${axis}`) },
      columns,
    ),
    element("figcaption", {}, clean(axis)),
  );
}

/** One bucket's bar, with its count on top. */
function stack({ series, buckets, counted }: Histogram, bucket: number, scale: number): Markup {
  const bottom = LABEL_HEIGHT + PLOT_HEIGHT;
  let total = 0;
  const pieces = series.map(({ name, counts }, index) => {
    const count = counts[bucket] ?? 0;
    total += count;
    const height = Math.max(1, count * scale);
    const y = Math.min(bottom - total * scale, bottom - height);
    const tip = element("title", {}, clean(`${name}, ${buckets[bucket]}: ${formatCount(count)} ${counted}`));
    return (
      count > 0 &&
      element(
        "rect",
        { class: seriesClass(index), y: y.toFixed(1), width: "100%", height: height.toFixed(1) },
        tip,
      )
    );
  });
  const label = element("text", { x: "50%", y: (bottom - total * scale - 4).toFixed(1) }, formatCount(total));
  return element("svg", { height: bottom }, pieces, total > 0 && label);
}

function seriesClass(index: number): string {
  return `series${index % SERIES_COLORS}`;
}

function key(kind: string, text: string): Markup {
  return element("span", {}, element("i", { class: kind }), text);
}

export function byteMapFigure({ size, fields, rows }: ByteMap): Markup {
  const bytes = Array.from({ length: size }, (_, byte) => byte);
  const row = (name: string, cells: Content): Markup =>
    element("tr", {}, element("th", { scope: "row", title: clean(name) }, clean(name)), cells);
  const ruler = runs(
    bytes,
    (byte) => byte - (byte % WORD_BYTES),
    (start) => ({ kind: "ruler", text: String(start) }),
  );
  const named = runs(
    bytes,
    (byte) => fields.find(({ start, end }) => start <= byte && byte < end),
    (field) => field && { kind: "field", text: field.name, tip: `${field.name}, bytes ${byteRange(field)}` },
  );
  const touched = rows.map(({ name, spans }) => {
    const uses = useOfBytes(size, spans);
    const tipAt = (byte: number): string =>
      spans
        .filter(({ start, end }) => start <= byte && byte < end)
        .map((span) => `${span.access} of bytes ${byteRange(span)}: ${span.detail}`)
        .join("; ");
    return row(
      name,
      runs(bytes, tipAt, (tip, byte) => {
        const use = uses[byte];
        return use === "none" ? undefined : { kind: use, text: USES[use].mark, tip };
      }),
    );
  });
  const columns = new Markup(`<colgroup><col class="who"><col span="${bytes.length}"></colgroup>`);
  const keys = Object.entries(USES).map(([use, { mark, name }]) => key(use, `${mark} ${name}`));
  return element(
    "figure",
    { class: "bytes" },
    element(
      "div",
      { class: "scroll" },
      element("table", {}, columns, row("Byte", ruler), fields.length > 0 && row("Field", named), touched),
    ),
    element("div", { class: "legend" }, keys),
  );
}

/** A cell for each run of bytes with one key. */
function runs<K>(
  bytes: number[],
  keyOf: (byte: number) => K,
  describe: (key: K, byte: number) => { kind: string; text: string; tip?: string } | undefined,
): Markup[] {
  const keys = bytes.map(keyOf);
  const starts = bytes.filter((byte) => byte === 0 || keys[byte] !== keys[byte - 1]);
  return starts.map((start, index) => {
    const { kind, text = "", tip } = describe(keys[start], start) ?? {};
    const colspan = (starts[index + 1] ?? bytes.length) - start;
    return element("td", { colspan, class: kind, title: tip && clean(tip) }, element("bdi", {}, clean(text)));
  });
}
