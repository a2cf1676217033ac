// The script of every page. In the editor it passes on clicks. In a report it only draws the flame graph.

import { drawFlame } from "./flame";
import { followDrags } from "./timeline";

/** A page that is made again stays scrolled to where it was. */
interface Place {
  title: string;
  top: number;
}

declare const acquireVsCodeApi:
  | (() => {
      postMessage(link: number | [link: number, from: number, to: number]): void;
      getState(): Place | undefined;
      setState(place: Place): void;
    })
  | undefined;

const editor = typeof acquireVsCodeApi === "undefined" ? undefined : acquireVsCodeApi();

// It comes before the editor's own handler, which would scroll to the top.
document.addEventListener("click", followLink, { capture: true });
for (const figure of document.querySelectorAll<HTMLElement>(".flame"))
  drawFlame(figure, (link) => editor?.postMessage(link));
for (const figure of document.querySelectorAll<HTMLElement>(".timeline[data-narrow]"))
  followDrags(figure, (from, to) => editor?.postMessage([Number(figure.dataset.narrow), from, to]));
for (const rows of document.querySelectorAll<HTMLElement>(".rows")) walkWithArrows(rows);

if (editor) {
  const [place, title] = [editor.getState(), document.title];
  scrollTo(0, place?.title === title ? place.top : 0);
  addEventListener("scroll", () => editor.setState({ title, top: scrollY }));
}

function followLink(event: MouseEvent): void {
  const anchor = event.target instanceof Element && event.target.closest<HTMLElement>("[data-link]");
  if (!anchor) return;
  event.preventDefault();
  event.stopPropagation();
  editor?.postMessage(Number(anchor.dataset.link));
}

/** Makes a table or a pane of code one stop for Tab, and moves among its links with the arrow keys. */
function walkWithArrows(container: HTMLElement): void {
  const links = [...container.querySelectorAll("a")];
  for (const link of links.slice(1)) link.tabIndex = -1;
  container.addEventListener("keydown", (event) => {
    const at = links.findIndex((link) => link === event.target);
    const steps: Record<string, number> = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      Home: 0,
      End: links.length - 1,
    };
    const next = links[steps[event.key]];
    if (at < 0 || !next) return;
    event.preventDefault();
    links[at].tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  });
}
