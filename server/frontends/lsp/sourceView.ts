// A source file under a profile: hot lines, hovers, code lenses, and the way to a function's code.

import { type CodeLens, Range } from "vscode-languageserver";
import { type Counts, formatPart } from "../../api/counts";
import {
  type FoundCode,
  type HotLine,
  SHOW_ASSEMBLY_COMMAND,
  type SourcePosition,
} from "../../api/requests/protocol";
import type { SourceState } from "../../api/requests/sourceState";
import type { FoundPlaces, LineHeat, SourceFunctionCosts, SourceHeat } from "../../api/source";
import { formatAddress } from "../../base/address";
import { countOf, formatShare, listSome, printable } from "../../base/text";
import { heatBy, markEstimate } from "../../report/figures";
import { cursorAt, pathOf } from "./editorFiles";
import { costTable, escape, estimateLine, speSection } from "./markdown";
import type { ProfileView } from "./profileView";
import { summarize } from "./summary";

const DOUBTS = {
  newer:
    "This file is newer than the program, and may not be what was compiled, so heat may be on the wrong lines.",
  differs: "This file is not the one that was compiled, so its lines have no heat. Rebuild and record again.",
};
const EDITED_LINE = "**This line was edited since the profile.**";
const NO_PLACE_LEFT =
  "This file was edited since the profile, and the code that had samples is no longer in it.";

export async function sourceState(shown: ProfileView, uri: string): Promise<SourceState> {
  const heat = await shown.session.sourceHeat(pathOf(uri), shown.view);
  const staleLines = heat.editedLines
    .filter(({ counts }) => counts.samples[shown.info.event.index] > 0)
    .map(({ line, counts }) => ({
      line: line - 1,
      share: shown.figureOf(counts),
      heat: 0,
      isInlined: false,
    }));
  return {
    lines: hotLines(shown, heat),
    staleLines,
    isEdited: heat.isEdited,
    doubt: heat.doubt && DOUBTS[heat.doubt],
  };
}

/** Hottest first. A line whose samples all belong elsewhere is among them, so that its hover can be found. */
function hotLines(shown: ProfileView, { lines, estimates, editedLines }: SourceHeat): HotLine[] {
  const { event, total } = shown.info;
  const measured = new Map(lines.map(({ line, counts }) => [line, counts]));
  const hot = [...new Map([...lines, ...estimates].map((entry) => [entry.line, entry])).values()]
    .filter(({ line, counts }) => counts.samples[event.index] > 0 || measured.get(line)?.samples[event.index])
    .sort((a, b) => b.counts.periods[event.index] - a.counts.periods[event.index]);
  // An edit to the hottest line makes no other line hotter.
  const heatOf = heatBy(event, [...hot, ...editedLines]);
  const none = { samples: total.samples.map(() => 0), periods: total.periods.map(() => 0), sampleCount: 0 };
  return hot.map(({ line, counts, isInlined }) => {
    const [share, asMeasured] = [counts, measured.get(line) ?? none].map((each) => shown.figureOf(each));
    return { line: line - 1, share: markEstimate(share, asMeasured), heat: heatOf(counts), isInlined };
  });
}

export async function sourceHover(
  { session, view, info }: ProfileView,
  position: SourcePosition,
): Promise<string | undefined> {
  const { path, line } = cursorAt(position);
  const heat = await session.sourceHeat(path, view);
  const onLine = <T extends { line: number }>(entries: T[]): T | undefined =>
    entries.find((entry) => entry.line === line);
  const [corrected, edited] = [onLine(heat.estimates), onLine(heat.editedLines)];
  const estimate = corrected
    ? estimateLine(formatPart(corrected.counts, info.total, info.event.index), info.event)
    : "";
  const entry = onLine(heat.lines) ?? edited;
  if (!entry) return estimate ? `${estimate}\n\nNo samples.` : undefined;
  const wholes = [{ title: "program", counts: info.total }];
  if (entry.functionCounts) wholes.push({ title: "function", counts: entry.functionCounts });
  // What the line said before is quoted only if that is what was compiled.
  const quote =
    edited && !heat.doubt ? ` These figures are of what it said before: ${escape(edited.textBefore)}` : "";
  return [
    edited ? EDITED_LINE + quote : "",
    estimate,
    costTable(info.events, entry.counts, wholes),
    speSection(info, entry.counts),
    breakdown("Inlined here", entry.callees),
    breakdown("Compiled into", entry.hosts),
    heat.doubt ? DOUBTS[heat.doubt] : "",
  ].join("\n\n");
}

export async function fieldsHover(
  { session, view, info }: ProfileView,
  position: SourcePosition,
): Promise<string> {
  const fields = await session.fieldsDeclaredAt(cursorAt(position), view);
  const lines = fields.map(({ owner, name, offset, size, share, misses }) => {
    const ofMisses = misses === undefined ? "" : `, and ${formatShare(misses)} of its misses`;
    const cost = `an estimated ${formatShare(share)} of the program's ${escape(info.event.label)}${ofMisses}`;
    return `**${escape(`${owner}.${name}`)}**: loads and stores of it take ${cost}. It has ${countOf(size, "byte")}, at offset ${offset}.`;
  });
  return lines.join("\n\n");
}

function breakdown(title: string, parts: LineHeat["hosts"]): string {
  const items = parts.map(({ name, samples }) => `**${escape(name)}** (${countOf(samples, "sample")})`);
  return items.length > 0 ? `${title}: ${listSome(items)}` : "";
}

export async function functionLenses(shown: ProfileView, uri: string): Promise<CodeLens[]> {
  const { functionEstimates } = await shown.session.sourceHeat(pathOf(uri), shown.view);
  const estimates = new Map(functionEstimates.map(({ line, counts }) => [line, counts]));
  const file = shown.session.sourceFunctions(pathOf(uri), shown.view);
  const lenses = file.functions.map((source) =>
    lensAt(
      source.firstLine,
      lensTitle(shown, source, estimates.get(source.nameLine), file.isEdited),
      SHOW_ASSEMBLY_COMMAND,
      [{ uri, line: source.nameLine - 1 }],
    ),
  );
  const warning = file.doubt ? DOUBTS[file.doubt] : file.isLost ? NO_PLACE_LEFT : undefined;
  return warning ? [lensAt(1, warning, "", []), ...lenses] : lenses;
}

function lensTitle(
  shown: ProfileView,
  { counts, places, isEdited }: SourceFunctionCosts["functions"][number],
  estimate: Counts | undefined,
  isFileEdited: boolean,
): string {
  const { event } = shown.info;
  const hosts = places.filter(({ isInlined }) => isInlined).map((place) => place.function.shortName);
  const parts = [
    `${markEstimate(shown.shareOf(estimate ?? counts), shown.shareOf(counts))} of ${event.label}`,
    hosts.length > 0 &&
      `${hosts.length < places.length ? "partly " : ""}inlined into ${listSome([...new Set(hosts)], 2)}`,
    isFileEdited && (isEdited ? "edited since" : "file edited since"),
  ];
  return parts.filter(Boolean).join(" · ");
}

export async function findCode(
  shown: ProfileView,
  position: SourcePosition & { name?: string },
): Promise<FoundCode> {
  const cursor = cursorAt(position);
  const { name, places: sampled, message } = await shown.session.findPlaces(cursor, shown.view);
  const { firstLine, lastLine } = shown.editor.documents.at(cursor.path).requireFunction(cursor);
  const lines = { first: firstLine - 1, last: lastLine - 1 };
  const places = sampled.length > 0 ? sampled : await answeredPlaces(shown, position.uri, lines);
  const found = summarize(shown, places).map((summary, index) => ({
    ...summary,
    listing: summary.listing ?? "",
    isInlined: places[index].isInlined,
    address: formatAddress(places[index].address),
  }));
  return { name, lines, places: found, message: places.length > sampled.length ? undefined : message };
}

/** A function with no samples of its own may still make the call that the program's time goes to. */
async function answeredPlaces(
  shown: ProfileView,
  uri: string,
  { first, last }: FoundCode["lines"],
): Promise<FoundPlaces["places"]> {
  const places = (await shown.session.answers(shown.view)).flatMap((answer) => {
    const { function: host, at } = answer;
    const location = shown.sourceOf(answer);
    const line = location?.uri === uri ? location.range.start.line : -1;
    const isHere = host && at && first <= line && line <= last;
    // The host may be another function, so it opens at the call, as inlined code does.
    return isHere ? { ...shown.session.row(host.id), isInlined: true, address: at.address } : [];
  });
  return places.slice(0, 1);
}

/** `line` counts from 1. */
export function lensAt(line: number, title: string, command: string, args: unknown[]): CodeLens {
  return {
    range: Range.create(line - 1, 0, line - 1, 0),
    command: { title: printable(title), command, arguments: args },
  };
}
