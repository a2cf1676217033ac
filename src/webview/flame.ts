// A flame graph that zooms, searches and leads to code, by mouse or keyboard.

import flamegraph, { type FlameNode } from "d3-flame-graph";
import { select } from "d3-selection";
import type { FlameFrame } from "../../server/api/pages";

type Frame = FlameNode<FlameFrame>;

const ROW_PIXELS = 20;
/** Narrower frames appear on zooming in. */
const MIN_FRAME_PIXELS = 1;
/** As many as styles/base.css has. */
const FRAME_COLORS = 5;

export function drawFlame(figure: HTMLElement, open: (link: number) => void): void {
  const data = JSON.parse(figure.dataset.frames ?? "") as FlameFrame;
  const shareOf = (value: number): string => {
    const percent = (100 * value) / (data.value || 1);
    return `${percent > 0 && percent < 0.005 ? "<0.01" : percent.toFixed(2)}%`;
  };
  const describe = ({ name, value }: FlameFrame): string =>
    `${shareOf(value)} of ${figure.dataset.event}: ${name}`;
  const { search, reset, show, matches, canvas, status } = addControls(figure, hasLinks(data));

  const chart = flamegraph<FlameFrame>()
    .width(canvas.clientWidth)
    .cellHeight(ROW_PIXELS)
    .minFrameSize(MIN_FRAME_PIXELS)
    .inverted(true)
    .resetHeightOnZoom(true)
    .transitionDuration(0)
    .label((frame) => describe(frame.data))
    .color(({ highlight, data }) => (highlight ? "var(--match)" : `var(--flame${colorOf(data.name)})`))
    .setSearchMatch(
      ({ data, parent }, term) => !!parent && term !== "" && data.name.toLowerCase().includes(term),
    )
    .setSearchHandler((found, sum) => {
      matches.textContent = search.value && (found.length > 0 ? `Matches: ${shareOf(sum)}` : "No match");
    });
  select(canvas).datum(data).call(chart);
  const root = select<HTMLElement, Frame>(canvas).datum();
  let chosen = root;

  const choose = (frame: Frame): void => {
    chosen = frame;
    status.textContent = describe(frame.data);
    show.disabled = frame.data.link === undefined;
    select(canvas)
      .selectAll<SVGGElement, Frame>("g")
      .classed("chosen", (drawn) => drawn === frame);
    // Lets the graph shrink to the paper when it is printed.
    const svg = select(canvas).select("svg");
    svg.attr("viewBox", `0 0 ${svg.attr("width")} ${svg.attr("height")}`);
  };
  const showCode = (): void => void (chosen.data.link !== undefined && open(chosen.data.link));
  const moveTo = (frame: Frame | null | undefined): void => {
    if (!frame) return;
    choose(frame);
    if (!canvas.querySelector(".chosen")) chart.zoomTo(frame);
    canvas.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  };
  const sibling = (step: number): Frame | undefined => {
    const row = chosen.parent?.children ?? [];
    return row[row.indexOf(chosen) + step];
  };
  const keys: Record<string, () => void> = {
    ArrowUp: () => moveTo(chosen.parent),
    ArrowDown: () => moveTo(chosen.children?.reduce((a, b) => (b.data.value > a.data.value ? b : a))),
    ArrowLeft: () => moveTo(sibling(-1)),
    ArrowRight: () => moveTo(sibling(1)),
    " ": () => chart.zoomTo(chosen),
    Escape: () => chart.zoomTo(root),
    Enter: showCode,
    "/": () => search.focus(),
  };

  chart.onClick(choose).onHover((frame) => (status.textContent = describe(frame.data)));
  canvas.addEventListener("mouseleave", () => choose(chosen));
  canvas.addEventListener("click", ({ ctrlKey, metaKey }) => (ctrlKey || metaKey) && showCode());
  canvas.addEventListener("dblclick", showCode);
  canvas.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  search.addEventListener("input", () => {
    chart.search(search.value.toLowerCase());
    choose(chosen);
  });
  reset.addEventListener("click", keys.Escape);
  show.addEventListener("click", showCode);
  new ResizeObserver(() => {
    if (canvas.clientWidth === 0) return;
    chart.width(canvas.clientWidth).update();
    choose(chosen);
  }).observe(figure);
  choose(root);
}

interface Controls {
  search: HTMLInputElement;
  reset: HTMLButtonElement;
  show: HTMLButtonElement;
  matches: HTMLElement;
  canvas: HTMLElement;
  status: HTMLElement;
}

function addControls(figure: HTMLElement, leadsToCode: boolean): Controls {
  const add = <K extends keyof HTMLElementTagNameMap>(
    parent: HTMLElement,
    tag: K,
    properties: Partial<HTMLElementTagNameMap[K]>,
  ): HTMLElementTagNameMap[K] => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const bar = add(figure, "div", { className: "controls" });
  const controls = {
    search: add(bar, "input", {
      type: "search",
      placeholder: "Search functions",
      ariaLabel: "Search functions",
    }),
    reset: add(bar, "button", { textContent: "Reset zoom" }),
    show: add(bar, "button", { textContent: "Show code", hidden: !leadsToCode }),
    matches: add(bar, "span", { className: "matches", role: "status" }),
    status: add(figure, "div", { className: "status", role: "status" }),
    canvas: add(figure, "div", {
      className: "canvas",
      tabIndex: 0,
      role: "application",
      ariaLabel: "Flame graph",
    }),
  };
  const toCode = leadsToCode ? " Double-click or Enter shows the code." : "";
  add(figure, "figcaption", {
    textContent: `Each box includes those below it. Click or Space zooms, the arrow keys move, and Esc resets.${toCode}`,
  });
  return controls;
}

function hasLinks({ link, children }: FlameFrame): boolean {
  return link !== undefined || children.some(hasLinks);
}

/** A function keeps its colour wherever it appears. */
function colorOf(name: string): number {
  return (
    [...name].reduce((hash, character) => (hash * 31 + character.charCodeAt(0)) % 65521, 0) % FRAME_COLORS
  );
}
