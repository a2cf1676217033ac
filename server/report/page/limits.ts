// Keeps a page small enough to draw, whatever it was built from. What is left out is said.

import { countOf } from "../../base/text";
import { note } from "./content";
import type { Block, FlameNode, Paragraph } from "./model";

const MAX_ROWS = 5000;
const MAX_FRAMES = 10_000;
/** The kernel's own default is 127. */
const MAX_FLAME_DEPTH = 256;

export function withinLimits(block: Block): Block[] {
  switch (block.kind) {
    case "table":
      return [{ ...block, rows: block.rows.slice(0, MAX_ROWS) }, ...excess(block.rows.length, "row")];
    case "byteMap":
      return [{ ...block, rows: block.rows.slice(0, MAX_ROWS) }, ...excess(block.rows.length, "row")];
    case "list":
      return [{ ...block, items: block.items.slice(0, MAX_ROWS) }, ...excess(block.items.length, "item")];
    case "code": {
      const panes = block.panes.map((pane) => ({ ...pane, lines: pane.lines.slice(0, MAX_ROWS) }));
      return [
        { ...block, panes },
        ...excess(Math.max(...block.panes.map(({ lines }) => lines.length)), "line"),
      ];
    }
    case "flame": {
      const { root, dropped } = pruned(block.root);
      const why = `, the narrowest or those over ${MAX_FLAME_DEPTH} deep. Their cost counts in their callers`;
      return [{ ...block, root }, ...leftOut(dropped, "frame", why)];
    }
    default:
      return [block];
  }
}

function excess(count: number, noun: string): Paragraph[] {
  return leftOut(count - MAX_ROWS, `more ${noun}`);
}

function leftOut(count: number, noun: string, why = ""): Paragraph[] {
  return count > 0 ? [note(`Left out: ${countOf(count, noun)}${why}.`)] : [];
}

/** A copy with the widest frames. It does not recurse, since the tree may be of any depth. */
function pruned(root: FlameNode): { root: FlameNode; dropped: number } {
  interface Visit {
    node: FlameNode;
    depth: number;
    parent?: Visit;
    copy?: FlameNode;
  }
  const visits: Visit[] = [{ node: root, depth: 0 }];
  for (const parent of visits)
    for (const node of parent.node.children) visits.push({ node, depth: parent.depth + 1, parent });
  const kept = new Set(
    visits
      .filter(({ depth }) => depth <= MAX_FLAME_DEPTH)
      .sort((a, b) => b.node.value - a.node.value)
      .slice(0, MAX_FRAMES),
  );
  for (const visit of visits.filter((visit) => kept.has(visit))) {
    visit.copy = { ...visit.node, children: [] };
    visit.parent?.copy?.children.push(visit.copy);
  }
  return { root: visits[0].copy ?? { ...root, children: [] }, dropped: visits.length - kept.size };
}
