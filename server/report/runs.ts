// Kept runs, as a table and one by one.

import type { RunSummary, SpeedChange } from "../api/runs";
import { factsOfRun, localTime, marksOf, measuredIn, speedText } from "../api/runText";
import { baseName, splitLines, truncate } from "../base/text";
import type { Block, Section } from "./page/model";

const MAX_CELL_LENGTH = 40;

type Changes = Record<string, SpeedChange | undefined>;

const COLUMNS: Record<string, (run: RunSummary, changes: Changes) => string> = {
  id: ({ id }) => id,
  time: ({ time }) => localTime(time),
  change: ({ id }, changes) => speedText(changes[id]),
  name: ({ name }) => name ?? "",
  kept: marksOf,
  host: ({ host }) => host,
  measured: measuredIn,
  function: (run) => run.function ?? run.recording?.hottest ?? "",
  command: ({ command: [program = "", ...args] }) => [baseName(program), ...args].join(" "),
  notes: ({ notes }) => splitLines(notes.trim())[0],
};

/** A column that no run fills is left out. */
export function runListSections(runs: RunSummary[], changes: Changes = {}): Section[] {
  const columns = Object.entries(COLUMNS).filter(([, cellOf]) => runs.some((run) => cellOf(run, changes)));
  const block: Block =
    runs.length === 0
      ? { kind: "paragraph", text: 'No runs are kept yet. Each "asmheat record" makes one.' }
      : {
          kind: "table",
          columns: columns.map(([title]) => ({ title })),
          rows: runs.map((run) =>
            columns.map(([, cellOf]) => truncate(cellOf(run, changes), MAX_CELL_LENGTH)),
          ),
        };
  return [{ title: "", blocks: [block] }];
}

export function runSections(run: RunSummary, sources: string[]): Section[] {
  const notes = splitLines(run.notes.trim()).map((text) => ({ text }));
  const sections: (Section | false)[] = [
    { title: "", blocks: [{ kind: "facts", rows: factsOfRun(run) }] },
    run.notes.trim() !== "" && { title: "Notes", blocks: [{ kind: "code", panes: [{ lines: notes }] }] },
    sources.length > 0 && { title: "Source files", blocks: [{ kind: "list", items: sources }] },
  ];
  return sections.filter((section) => section !== false);
}
