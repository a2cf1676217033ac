// The hovers of a listing: an instruction's answer, meaning, cost and timing; a loop's figures; and the jumps to a label.

import type { FunctionListing, InstructionInfo, InstructionTiming } from "../../api/listing";
import { hexDigits } from "../../base/address";
import { baseName, listSome } from "../../base/text";
import { worthSaying } from "../../report/briefAnswers";
import { placedAnswers } from "../../report/listing/answers";
import { correctedBlame, formatBlame } from "../../report/listing/columns";
import { cyclesText, estimateFor, loopName } from "../../report/listing/loops";
import { loopDetail } from "./listingOutline";
import type { ListingView } from "./listingView";
import {
  answerSection,
  callsSection,
  costTable,
  escape,
  estimateLine,
  markSection,
  speSection,
} from "./markdown";

const MAX_JUMPS_NAMED = 12;

export async function listingHover(view: ListingView, line: number): Promise<string | undefined> {
  const row = view.document().rows.at(line);
  if (row?.kind === "mark") return markSection(row.mark);
  if (row?.kind === "answer") {
    const answers = row.answer ? [row.answer] : worthSaying(view.listing.answers);
    return answers.map((answer) => answerSection(answer, true)).join("\n\n");
  }
  if (row?.kind === "loop") return loopSection(view.listing, row.loop);
  if (row?.kind === "label") return jumpsSection(view.listing, row.index);
  return row?.kind === "instruction" ? instructionHover(view, row.index) : undefined;
}

async function instructionHover(view: ListingView, index: number): Promise<string | undefined> {
  const { mnemonic, frames } = view.listing.code.instructions[index];
  const { meaning, timing } = await view.shown.session.instruction(view.id, index, view.shown.view);
  const origins = frames.map(
    (frame, depth) =>
      `- ${depth > 0 ? "inlined into " : ""}**${escape(frame.function)}** at ${escape(baseName(frame.file))}:${frame.line}`,
  );
  const answers = placedAnswers(view.listing).filter((placed) => placed.index === index);
  const marks = view.document().marksOf(index);
  const parts = [
    ...answers.map(({ answer }) => answerSection(answer)),
    meaning && `**${mnemonic}**: ${meaning.replace(/[[\]_]/g, "\\$&")}`,
    ...(view.listing.profile.isRecorded ? costSections(view, index) : []),
    // A finding that only names the limit would repeat the answer. Its own row has it.
    ...marks.filter(({ finding }) => answers.length === 0 || !finding.limit?.isNamed).map(markSection),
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
    { title: "function", counts: code.counts },
    { title: "program", counts: profile.total },
  ];
  const calls = listing.calls.find((each) => each.index === index);
  const stacks = calls && shown.session.stacks(shown.view);
  const blame = correctedBlame(listing)?.[index];
  const differs = blame !== undefined && blame !== counts.periods[profile.event.index];
  return [
    counts.sampleCount > 0
      ? costTable(profile.events, counts, wholes)
      : `No samples${calls ? " of its own" : ""}.`,
    differs ? estimateLine(formatBlame(blame, code, profile.event), profile.event, "function") : "",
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

/** A loop and those around it, from the outermost in. */
function loopSection(listing: FunctionListing, innermost: number): string {
  const lines: string[] = [];
  for (let loop: number | undefined = innermost; loop !== undefined; loop = listing.code.loops[loop].parent)
    lines.unshift(`- **${loopName(listing.analysis.loops[loop])}**: ${escape(loopDetail(listing, loop))}`);
  return lines.join("\n");
}

function jumpsSection({ code: { instructions, jumps } }: FunctionListing, index: number): string | undefined {
  const places = jumps
    .filter(({ to }) => to === index)
    .map(({ from }) => hexDigits(instructions[from].address));
  return places.length > 0 ? `Jumped to from ${listSome(places, MAX_JUMPS_NAMED)}.` : undefined;
}
