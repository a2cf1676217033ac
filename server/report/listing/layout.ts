// The text of a listing that no event changes. An editor keeps it for each function, so that switching events is quick.

import type { FunctionAnalysis } from "../../api/analysis";
import type { Disassembly } from "../../api/listing";
import { hexDigits } from "../../base/address";
import { getOrCreate, groupBy, lazy } from "../../base/collections";
import { printable, wrap } from "../../base/text";
import { type Gutter, guttersOf, plainGutter } from "./arrows";
import { briefCodeText, codeText } from "./codeText";
import { loopHeadline, loopLines } from "./loops";
import type { InstructionRow, ListingRow } from "./rows";
import { type SourceNote, sourceNotes } from "./sourceRows";
import { proseWidth } from "./title";

/** The rows of one instruction, as they are where it has no samples. */
interface BlankRows {
  /** Its loops, label and sources. */
  above: ListingRow[];
  own: InstructionRow;
  gutter: Gutter;
}

/** What stands left of the code. */
interface Framing {
  /** As wide as the columns. */
  margin: string;
  hasArrows: boolean;
}

const NO_ROWS: ListingRow[] = [];

export class Layout {
  /** By instruction. */
  private readonly sources: Map<number, SourceNote>;
  /** By the instruction that they start at, outermost first. */
  private readonly loops: Map<number, ListingRow[]>;
  private readonly gutters = lazy(() => guttersOf(this.code.instructions.length, this.code.jumps));
  /** By the width of the columns, of which a recording has few. */
  private readonly kept = new Map<string, BlankRows[]>();

  /** An editor's layout keeps its rows, and leaves a loop's details to its hover. A report's is used once, so its rows die young. */
  constructor(
    private readonly code: Disassembly,
    analysis: FunctionAnalysis | undefined,
    private readonly isReport: boolean,
  ) {
    this.sources = sourceNotes(code);
    // These rows start at the left edge, since the columns can take half of a pane.
    const rows = analysis?.loops.flatMap((diagnosis, loop) =>
      loopBox(isReport ? loopLines(diagnosis, analysis.core) : [loopHeadline(diagnosis)]).map((text) => ({
        kind: "loop" as const,
        loop,
        text,
        at: diagnosis.first.index,
      })),
    );
    this.loops = groupBy(rows ?? [], ({ at }) => at);
  }

  /** By instruction. */
  blankRows(framing: Framing): (index: number) => BlankRows {
    const rowsOf = this.rowMaker(framing);
    if (this.isReport) return rowsOf;
    const kept = getOrCreate(this.kept, `${framing.margin.length} ${framing.hasArrows}`, () =>
      this.code.instructions.map((_, index) => rowsOf(index)),
    );
    return (index) => kept[index];
  }

  private rowMaker({ margin, hasArrows }: Framing): (index: number) => BlankRows {
    const { instructions } = this.code;
    const [join, textOf] = this.isReport ? [joined, codeText] : [flat, briefCodeText];
    const addressWidth = hexDigits(instructions.at(-1)?.address ?? 0).length;
    const noGutter = plainGutter(margin && " ");
    const rowsAbove = (index: number, label: string | undefined, gutter: Gutter): ListingRow[] => {
      const heading = this.sources.get(index)?.heading;
      const sources: ListingRow[] = heading
        ? [{ kind: "source", frame: heading.frame, text: join(margin + gutter.between, heading.text) }]
        : [];
      const loops = this.loops.get(index);
      if (!label && !loops) return sources;
      const labels: ListingRow[] = label
        ? [{ kind: "label", index, text: `${margin}${gutter.label}${printable(label)}:` }]
        : [];
      return NO_ROWS.concat(loops ?? [], labels, sources);
    };
    return (index) => {
      const instruction = instructions[index];
      const { label, address } = instruction;
      const gutter = hasArrows ? this.gutters()[index] : noGutter;
      const { heading, remark } = this.sources.get(index) ?? {};
      const hasAbove = label !== undefined || heading !== undefined || this.loops.has(index);
      const lead = `${margin}${gutter.own}${hexDigits(address).padStart(addressWidth)}  `;
      const text = join(lead, textOf(instruction) + (remark ? `  ; ${remark}` : ""));
      return {
        above: hasAbove ? rowsAbove(index, label, gutter) : NO_ROWS,
        own: { kind: "instruction", index, period: 0, heat: 0, codeColumn: lead.length, text },
        gutter,
      };
    };
  }
}

/** `+` makes a tree of pieces, which every later listing would have to walk again. */
const flat = (lead: string, text: string): string => [lead, text].join("");
const joined = (lead: string, text: string): string => lead + text;

function loopBox([headline, ...details]: string[]): string[] {
  return [
    `; ┌ ${headline}`,
    ...details.flatMap((line) => wrap(line, proseWidth(true) - 2).map((part) => `; │ ${part}`)),
  ];
}
