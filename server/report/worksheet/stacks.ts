// The flame graph, with what to know before reading it.

import type { QuickOverview } from "../../api/overview";
import type { FlameTree } from "../../api/stacks";
import { note, warning } from "../page/content";
import type { Block, FlameNode, Section } from "../page/model";
import { estimateNote, placedLabel } from "../stacks";

export function flameSection({ flame, top: { profile, stacks } }: QuickOverview): Section {
  const title = "Flame graph";
  if (!flame) return { title, blocks: [] };
  const estimate = estimateNote(stacks?.estimate);
  const blocks: Block[] = [
    ...(stacks
      ? stacks.problems.map(({ message }) => warning(message))
      : [note(`By module and function. ${flame.whyNoStacks}`)]),
    ...(estimate ? [note(estimate)] : []),
    { kind: "flame", root: flameNode(flame.root), event: profile.event.label },
  ];
  return { title, blocks };
}

function flameNode({ of, period, children }: FlameTree): FlameNode {
  const box = { value: period, children: children.map(flameNode) };
  if (typeof of === "string") return { ...box, name: of === "cut" ? "(callers unknown)" : of };
  return "id" in of
    ? { ...box, name: placedLabel(of), link: of.hasCode ? { function: of } : undefined }
    : { ...box, name: of.module };
}
