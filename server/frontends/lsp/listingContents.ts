// A listing's rows as the editor takes them: the text, and each instruction's line, heat and sources.

import type { ListedInstruction, Listing, SourcePosition } from "../../api/requests/protocol";
import { formatAddress } from "../../base/address";
import { getOrCreate, maxBy } from "../../base/collections";
import type { Frame } from "../../model/frame";
import type { Annotation } from "../../profile/annotation";
import { sourceOf } from "../../profile/sourceCost";
import type { Row } from "../../report/listing";
import type { Mark } from "../../report/marks";
import type { ProfileView } from "./profileView";

/** What no event and no edit changes. Instructions with the same inline chain share one list of frames. */
interface Origins {
  addresses: string[];
  chains: Frame[][];
}

const known = new WeakMap<Annotation, Origins>();

export function listingContents(
  view: ProfileView,
  annotation: Annotation,
  rows: Row[],
  text = textOf(rows),
): Listing {
  const { subject, instructions, problems } = annotation;
  const event = view.event.index;
  const origins = getOrCreate(known, annotation, () => originsOf(annotation));
  const positions = new Map<Frame[], SourcePosition[]>();
  const positionsOf = (chain: Frame[]): SourcePosition[] =>
    getOrCreate(positions, chain, () => chain.flatMap((frame) => positionOf(view, annotation, frame) ?? []));
  const listed: ListedInstruction[] = [];
  rows.forEach((row, line) => {
    if (row.kind === "mark") listed[listed.length - 1].lastLine = line;
    if (row.kind !== "instruction") return;
    listed.push({
      line,
      lastLine: line,
      address: origins.addresses[row.index],
      share: row.shown.shareOf(subject.cost, event),
      heat: row.heat,
      sources: positionsOf(origins.chains[row.index]),
    });
  });
  const ownFrame = maxBy(instructions, ({ cost }) => cost.periods[event])?.frames.at(-1);
  return {
    text,
    instructions: listed,
    source: ownFrame && positionOf(view, annotation, ownFrame),
    problems,
  };
}

export function textOf(rows: Row[]): string {
  return `${rows.map(({ text }) => text).join("\n")}\n`;
}

function originsOf({ instructions }: Annotation): Origins {
  const distinct = new Map<string, Frame[]>();
  const keyOf = (frames: Frame[]): string => frames.map(({ file, line }) => `${line} ${file}`).join("\n");
  return {
    addresses: instructions.map(({ address }) => formatAddress(address)),
    chains: instructions.map(({ frames }) => getOrCreate(distinct, keyOf(frames), () => frames)),
  };
}

export function marksBelow(rows: Row[], line: number): Mark[] {
  const marks: Mark[] = [];
  for (let row = rows.at(line + 1); row?.kind === "mark"; row = rows.at(line + 1 + marks.length))
    marks.push(row.mark);
  return marks;
}

/** Whether the frame's line can be told in today's file, which takes the text that was compiled. */
export function hasCompiledText(
  view: ProfileView,
  { subject, sourceText }: Annotation,
  frame: Frame,
): boolean {
  const file = sourceOf(view.profile, subject, frame);
  return file !== undefined && (sourceText.standingOf(frame) === "compiled" || view.editor.hasOriginal(file));
}

/** Undefined in a file that is known to be another text, where the frame's line number would lead astray. */
export function positionOf(
  view: ProfileView,
  { subject, sourceText }: Annotation,
  frame: Frame,
): SourcePosition | undefined {
  const file = frame.line > 0 ? sourceOf(view.profile, subject, frame) : undefined;
  if (!file || (sourceText.standingOf(frame) === "differs" && !view.editor.hasOriginal(file)))
    return undefined;
  return view.editor.positionIn(file, frame.line);
}
