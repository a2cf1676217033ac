// Dragging over a timeline chooses a stretch of the run. A click alone chooses nothing.

const LEAST_DRAG_PIXELS = 4;

export function followDrags(figure: HTMLElement, choose: (from: number, to: number) => void): void {
  const seconds = Number(figure.dataset.seconds);
  const band = figure.appendChild(
    Object.assign(document.createElement("div"), { className: "band", hidden: true }),
  );
  const offsetOf = ({ clientX }: PointerEvent): number =>
    Math.min(Math.max(clientX - figure.getBoundingClientRect().left, 0), figure.clientWidth);
  let start: number | undefined;
  const endsWith = (event: PointerEvent): number[] => [start ?? 0, offsetOf(event)].sort((a, b) => a - b);
  figure.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !(event.target instanceof SVGElement)) return;
    start = offsetOf(event);
    figure.setPointerCapture(event.pointerId);
  });
  figure.addEventListener("pointermove", (event) => {
    if (start === undefined) return;
    const [left, right] = endsWith(event);
    band.hidden = false;
    Object.assign(band.style, { left: `${left}px`, width: `${right - left}px` });
  });
  for (const type of ["pointerup", "pointercancel"] as const) {
    figure.addEventListener(type, (event) => {
      const [left, right] = endsWith(event);
      if (type === "pointerup" && start !== undefined && right - left >= LEAST_DRAG_PIXELS)
        choose((seconds * left) / figure.clientWidth, (seconds * right) / figure.clientWidth);
      [start, band.hidden] = [undefined, true];
    });
  }
}
