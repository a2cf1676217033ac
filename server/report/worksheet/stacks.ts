// The flame graph, with what to know before reading it.

import { callGraphOf } from "../../profile/stacks/callGraph";
import { estimateNote } from "../../profile/stacks/estimate";
import { stackProblems, whyNoStacks } from "../../profile/stacks/gaps";
import { flameTree } from "../flame";
import { note, warning } from "../page/content";
import type { Section } from "../page/model";
import type { Basis } from "./basis";

export function flameSection({ profile, event }: Basis): Section {
  const title = "Flame graph";
  if (!profile.total.hasEnough(event.index)) return { title, blocks: [] };
  const caveats = callGraphOf(profile, event)
    ? stackProblems(profile, event).map(({ message }) => warning(message))
    : [note(`By module and function. ${whyNoStacks(profile, event)}`)];
  const estimate = estimateNote(profile, event);
  return {
    title,
    blocks: [
      ...caveats,
      ...(estimate ? [note(estimate)] : []),
      { kind: "flame", root: flameTree(profile, event), event: event.label },
    ],
  };
}
