// The hovers of a listing: an instruction's answer, meaning, cost and timing; a loop's figures; and the jumps to a label.

import type { Answer } from "../../api/explain";
import type { FunctionListing, InstructionInfo, InstructionTiming } from "../../api/listing";
import { hexDigits } from "../../base/address";
import { baseName, formatShare, listSome } from "../../base/text";
import { worthSaying } from "../../report/briefAnswers";
import { placedAnswers } from "../../report/listing/answers";
import { correctedBlame } from "../../report/listing/columns";
import { cyclesText, estimateFor, loopLines, loopName } from "../../report/listing/loops";
import { isAnswered, type Mark, marksByInstruction } from "../../report/listing/marks";
import { loopDetail } from "./listingOutline";
import type { ListingView } from "./listingView";
import {
  answerSection,
  callsSection,
  costTable,
  escape,
  estimateLine,
  literal,
  markSection,
  speSection,
} from "./markdown";

const MAX_JUMPS_NAMED = 12;

export async function listingHover(view: ListingView, line: number): Promise<string | undefined> {
  const row = view.document().rows.at(line);
  if (row?.kind === "mark") return markSection(row.mark);
  if (row?.kind === "answer") return answerHover(view.listing, row.answer);
  if (row?.kind === "loop") return loopSection(view.listing, row.loop);
  if (row?.kind === "label") return jumpsSection(view.listing, row.index);
  return row?.kind === "instruction" ? instructionHover(view, row.index) : undefined;
}

/** A row of the title speaks of all the answers. */
function answerHover(listing: FunctionListing, answer: Answer | undefined): string {
  const answers = answer ? [answer] : worthSaying(listing.answers);
  const marks = answer?.at
    ? marksAt(listing, answer.at.index).filter((mark) => isAnswered(mark, listing))
    : [];
  return [...answers.map((each) => answerSection(each, true)), ...marks.map(markSection)].join("\n\n");
}

function marksAt({ analysis }: FunctionListing, index: number): Mark[] {
  return marksByInstruction(analysis.findings).get(index) ?? [];
}

/** It begins with the cause and the fix, since the editor cuts a long hover short. */
async function instructionHover(view: ListingView, index: number): Promise<string | undefined> {
  const { mnemonic, frames, access } = view.listing.code.instructions[index];
  const { meaning, timing } = await view.shown.session.instruction(view.id, index, view.shown.view);
  const origins = frames.map(
    (frame, depth) =>
      `- ${depth > 0 ? "inlined into " : ""}**${escape(frame.function)}** at ${escape(baseName(frame.file))}:${frame.line}`,
  );
  const answers = placedAnswers(view.listing).filter((placed) => placed.index === index);
  const marks = marksAt(view.listing, index).filter((mark) => !isAnswered(mark, view.listing));
  const parts = [
    ...answers.map(({ answer }) => answerSection(answer)),
    ...marks.filter(({ role }) => role === "hazard").map(markSection),
    access && `Its operand is **${escape(access.expression)}**, of type ${escape(access.type)}.`,
    meaning && `**${mnemonic}**: ${meaning.replace(/[[\]_]/g, "\\$&")}`,
    ...(view.listing.profile.isRecorded ? costSections(view, index) : []),
    ...marks.filter(({ role }) => role !== "hazard").map(markSection),
    timing && timingSection(timing),
    origins.length > 0 && `Source:\n${origins.join("\n")}`,
  ];
  return parts.filter(Boolean).join("\n\n") || undefined;
}

/** Measured counts, whichever heat is showing. */
function costSections({ listing, shown }: ListingView, index: number): string[] {
  const { profile, code } = listing;
  const { counts } = code.instructions[index];
  const wholes = [
    { title: "program", counts: profile.total },
    { title: "function", counts: code.counts },
  ];
  const calls = listing.calls.find((each) => each.index === index);
  const stacks = calls && shown.session.stacks(shown.view);
  const blame = correctedBlame(listing)?.[index];
  const differs = blame !== undefined && blame !== counts.periods[profile.event.index];
  return [
    differs
      ? estimateLine(formatShare(blame / profile.total.periods[profile.event.index]), profile.event)
      : "",
    counts.sampleCount > 0
      ? costTable(profile.events, counts, wholes)
      : `No samples${calls ? " of its own" : ""}.`,
    speSection(profile, counts),
    calls && stacks ? callsSection(profile, stacks, calls, "Calls from here") : "",
  ];
}

function timingSection(timing: NonNullable<InstructionInfo["timing"]>): string {
  if (timing === "variable") return "No estimate: its time depends on memory or on the system.";
  const { core, latency } = timing;
  const latencies = latency && [
    cyclesText(latency.cycles),
    latency.fromAddress !== undefined && `or ${latency.fromAddress} from its address`,
    latency.fromAddend !== undefined && `or ${latency.fromAddend} from an addend that one of its kind made`,
    latency.assumesL1Hit && "if the load hits L1",
  ];
  return [
    `${estimateFor(core)}:`,
    ...(latencies ? [`- Latency: ${latencies.filter(Boolean).join(", ")}`] : []),
    ...pipeLines(timing),
  ].join("\n");
}

function pipeLines({ pipes, interval }: InstructionTiming): string[] {
  if (pipes.length === 0) return ["- Pipes: none"];
  const names = pipes.map(({ name, ports, cycles }) => {
    const pipe = ports === 1 ? `the ${name}` : `one of ${ports} ${name}s`;
    return cycles === 1 ? pipe : `${pipe} for ${cyclesText(cycles)}`;
  });
  const rate =
    interval <= 1 ? `${Number((1 / interval).toFixed(2))} a cycle` : `one every ${cyclesText(interval)}`;
  return [`- Pipes: ${names.join(", and ")}`, `- Throughput: at most ${rate}`];
}

/** A loop's estimate, and then its share and those of the loops around it, from the outermost in. */
function loopSection(listing: FunctionListing, innermost: number): string {
  const lines: string[] = [];
  for (let loop: number | undefined = innermost; loop !== undefined; loop = listing.code.loops[loop].parent)
    lines.unshift(`- **${loopName(listing.analysis.loops[loop])}**: ${escape(loopDetail(listing, loop))}`);
  const { loops, core } = listing.analysis;
  return [...loopLines(loops[innermost], core).map(literal), lines.join("\n")].join("\n\n");
}

function jumpsSection({ code: { instructions, jumps } }: FunctionListing, index: number): string | undefined {
  const places = jumps
    .filter(({ to }) => to === index)
    .map(({ from }) => hexDigits(instructions[from].address));
  return places.length > 0 ? `Jumped to from ${listSome(places, MAX_JUMPS_NAMED)}.` : undefined;
}
