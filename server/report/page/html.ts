// A page's body as HTML, for the editor and for reports. src/webview/page.css styles it. It has no inline style
// or script, so a strict content policy can forbid both.

import { HEAT_LEVELS } from "../../api/constants";
import type { FlameFrame } from "../../api/pages";
import { clamp, clean, fullCell, spansOf } from "./content";
import { byteMapFigure, histogramFigure } from "./htmlPlots";
import { withinLimits } from "./limits";
import { type Content, element, type Markup, percent, sourceOf } from "./markup";
import { timelineFigure } from "./htmlTimeline";
import type { Block, Cell, Code, Flame, FlameNode, Link, Page, Section, Table, Text } from "./model";
import { byteMapTable, flameTable, histogramTable, timelineTable } from "./plotTables";

/** Gives a link's number among the page's, or undefined if it leads nowhere. */
type LinkNumbering = (link: Link) => number | undefined;

/** With fewer sections, a page needs no table of contents. */
const MIN_SECTIONS_FOR_CONTENTS = 4;

export function renderHtml(page: Page, numberOf: LinkNumbering = () => undefined): string {
  return sourceOf(new HtmlWriter(numberOf).page(page));
}

class HtmlWriter {
  constructor(private readonly numberOf: LinkNumbering) {}

  page({ title, sections }: Page): Content {
    const contents = sections.flatMap((section, index) =>
      section.title ? element("a", { href: `#section-${index}` }, clean(section.title)) : [],
    );
    return [
      element("h1", {}, clean(title)),
      contents.length >= MIN_SECTIONS_FOR_CONTENTS && element("nav", { "aria-label": "Sections" }, contents),
      sections.map((section, index) => this.section(section, index)),
    ];
  }

  private section({ title, blocks }: Section, index: number): Markup {
    return element(
      "section",
      { id: `section-${index}` },
      title && element("h2", {}, clean(title)),
      blocks.flatMap(withinLimits).map((block) => [this.block(block), "\n"]),
    );
  }

  private block(block: Block): Content {
    switch (block.kind) {
      case "paragraph":
        return element("p", { class: block.tone }, this.text(block.text));
      case "subheading":
        return element("h3", {}, this.text(block.text));
      case "list":
        return element(
          "ul",
          {},
          block.items.map((item) => element("li", {}, this.text(item))),
        );
      case "facts":
        return element(
          "dl",
          {},
          block.rows.map(({ name, value }) => [
            element("dt", {}, clean(name)),
            element("dd", {}, this.text(value)),
          ]),
        );
      case "table":
        return this.table(block);
      case "code":
        return element(
          "div",
          { class: "panes" },
          block.panes.map((pane) => this.pane(pane)),
        );
      case "histogram":
        return [histogramFigure(block), this.numbers(histogramTable(block))];
      case "byteMap":
        return [byteMapFigure(block), this.numbers(byteMapTable(block))];
      case "flame":
        return [this.flame(block), this.numbers(flameTable(block))];
      case "timeline": {
        const link = block.command === undefined ? undefined : this.numberOf({ command: block.command });
        return [
          timelineFigure(
            block,
            block.series.map((name) => this.text(name)),
            link,
          ),
          this.numbers(timelineTable(block)),
        ];
      }
    }
  }

  private text(text: Text): Content {
    return spansOf(text).map(({ text, style, link }) => {
      const tag = style === "code" || style === "strong" ? style : "span";
      return this.linked(
        link,
        style ? element(tag, { class: tag === "span" ? style : undefined }, text) : text,
      );
    });
  }

  private linked(link: Link | undefined, content: Content): Content {
    const number = link && this.numberOf(link);
    const kind = link && "command" in link && !("function" in link) ? "action" : undefined;
    return number === undefined
      ? content
      : element("a", { href: "#", class: kind, "data-link": number }, content);
  }

  private table({ columns, rows }: Table): Markup {
    const classes = columns.map(
      ({ isNumeric, isMinor }) =>
        [isNumeric && "number", isMinor && "minor"].filter(Boolean).join(" ") || undefined,
    );
    const hasBars = columns.map((_, column) => rows.some((row) => fullCell(row[column]).bar !== undefined));
    const head = columns.map(({ title }, column) => [
      element("th", { scope: "col", class: classes[column] }, unbrokenWords(clean(title))),
      hasBars[column] && element("td", {}),
    ]);
    const body = rows.map((row) =>
      element(
        "tr",
        {},
        columns.map((_, column) => this.cell(row[column], classes[column], hasBars[column])),
      ),
    );
    const table = element(
      "table",
      {},
      element("thead", {}, element("tr", {}, head)),
      element("tbody", {}, body),
    );
    return element("div", { class: "scroll rows" }, table);
  }

  private cell(cell: Cell, kind: string | undefined, hasBar: boolean): Content {
    const { content, bar, depth } = fullCell(cell);
    const indent = depth > 0 && element("span", { class: "indent" }, "\u2003".repeat(depth));
    const drawn =
      bar !== undefined &&
      element(
        "svg",
        { "aria-hidden": "true" },
        element("rect", { width: percent(bar), height: "100%", rx: 2 }),
      );
    return [
      element("td", { class: kind }, indent, this.text(content)),
      hasBar && element("td", { class: "bar" }, drawn),
    ];
  }

  private pane({ title, lines }: Code["panes"][number]): Markup {
    const rows = lines.map(({ text, heat = 0, link }) => {
      const level = Math.ceil(clamp(heat, HEAT_LEVELS));
      return element(
        "span",
        { class: level ? `heat${level}` : undefined },
        this.linked(link, clean(text)),
        "\n",
      );
    });
    return element(
      "figure",
      {},
      title && element("figcaption", {}, clean(title)),
      element("pre", { class: "scroll rows" }, rows),
    );
  }

  /** src/webview/flame.ts draws it. */
  private flame({ root, event }: Flame): Markup {
    const frameOf = ({ name, value, link, children }: FlameNode): FlameFrame => ({
      name: clean(name),
      value,
      link: link && this.numberOf(link),
      children: children.map(frameOf),
    });
    return element("figure", {
      class: "flame",
      "data-event": clean(event),
      "data-frames": JSON.stringify(frameOf(root)),
    });
  }

  private numbers(table: Table): Markup {
    return element("details", {}, element("summary", {}, "As a table"), this.table(table));
  }
}

/** A browser would break an event's name at its hyphen. */
function unbrokenWords(text: string): Content {
  return text
    .split(/(\S+-\S+)/)
    .map((part, index) => (index % 2 === 0 ? part : element("span", { class: "word" }, part)));
}
