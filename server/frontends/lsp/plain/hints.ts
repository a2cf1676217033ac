// Heat as inlay hints. A hint has no colour, so a bar's length stands for the level.

import { type InlayHint, Position, type Range } from "vscode-languageserver/node";
import type { HotLine } from "../../../api/requests/protocol";
import { NO_HEAT, type SourceState } from "../../../api/requests/sourceState";
import { splitLines } from "../../../base/text";
import { sourceState } from "../sourceView";
import type { Workspace } from "../workspace";

/** They stand at the ends of lines, where they move no code. A listing has its shares in its text already. */
export async function heatHints(
  workspace: Workspace,
  uri: string,
  { start, end }: Range,
): Promise<InlayHint[]> {
  const listing = await workspace.listing(uri);
  const shown = workspace.forSource(uri);
  const labels = listing
    ? listing.contents().instructions.map(({ line, heat }) => ({ line, label: bar(heat) }))
    : sourceLabels(shown ? await sourceState(shown, uri) : NO_HEAT);
  const lines = splitLines(workspace.editor.textOf(uri));
  return labels
    .filter(({ line, label }) => label && start.line <= line && line <= end.line && line < lines.length)
    .map(({ line, label }) => ({
      position: Position.create(line, lines[line].length),
      label,
      paddingLeft: true,
    }));
}

function sourceLabels({ lines, staleLines, doubt }: SourceState): { line: number; label: string }[] {
  return [
    ...lines.map((hot) => ({ line: hot.line, label: `${labelOf(hot)}${doubt ? " ?" : ""}` })),
    ...staleLines.map(({ line, share }) => ({ line, label: `✎ was ${share}` })),
  ];
}

function labelOf({ heat, share, isInlined }: HotLine): string {
  return `${bar(heat)} ${share}${isInlined ? " ↳" : ""}`.trim();
}

function bar(heat: number): string {
  return "■".repeat(heat);
}
