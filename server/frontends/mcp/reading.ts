// The tools that read a recording, and run nothing.

import * as v from "valibot";
import { shareOf } from "../../api/counts";
import type { Answer } from "../../api/explain";
import type { FunctionListing } from "../../api/listing";
import type { Narrowing } from "../../api/opening";
import { DEFAULT_VIEW, type ProfileInfo, type View, withoutHeadlines } from "../../api/profile";
import { parseAddress } from "../../base/address";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { countOf, formatShare, printable } from "../../base/text";
import { KeptRuns } from "../../engine/keptRuns";
import { Session } from "../../engine/session";
import { answerParagraph } from "../../report/briefAnswers";
import { answerJson } from "../../report/json/explain";
import { fieldsJson } from "../../report/json/fields";
import { type ListingRow, rowsOf, rowsOfLoop } from "../../report/listing/rows";
import { fieldsSummary } from "../../report/memory/fields";
import { described, notesOf, optional, type Reply, type Tool, tool, Words } from "./tool";

const VIEW: View = { ...DEFAULT_VIEW, names: "sampled" };
const DEFAULT_ROWS = 15;
const DEFAULT_TYPES = 3;

const Seconds = v.pipe(v.number(), v.minValue(0));
const Limit = v.pipe(v.number(), v.integer(), v.minValue(1));
const RECORDING = {
  recording: described(
    Words,
    'A run that "record" gave, "last", or the path of a perf.data or .asmheat file',
  ),
  from: optional(Seconds, "Leave out the samples before this many seconds, such as those of start-up"),
  to: optional(Seconds, "Leave out the samples after this many seconds"),
};
const FUNCTION = "A name as in the source, a mangled one, or an address";

/** Agents may be at work on several projects at once, so "last" is the last of this one. */
export function inProject(recording: string): string {
  const last = /^last(?:~(\d+))?$/.exec(recording);
  if (!last) return recording;
  const kept = new KeptRuns();
  const own = kept.list().runs.filter((run) => run.recording && run.project === kept.project);
  const run = own.at(Number(last.at(1) ?? 0));
  if (run) return run.id;
  const had = own.length === 0 ? "no recording yet" : `only ${countOf(own.length, "recording")}`;
  throw new UserError(`This project has ${had}. Make one with "record".`);
}

export async function withSession(
  { recording, from, to }: { recording: string; from?: number; to?: number },
  task: Task,
  read: (session: Session) => Reply | Promise<Reply>,
): Promise<Reply> {
  if (to !== undefined && to <= (from ?? 0)) throw new UserError('"to" must be later than "from".');
  const choice: Narrowing = { time: (from ?? to) === undefined ? undefined : { from: from ?? 0, to } };
  const session = await Session.open(
    { path: inProject(recording), choice, sourcePaths: [process.cwd()] },
    task,
  );
  try {
    return await read(session);
  } finally {
    session.close();
  }
}

/** A crash, or too few samples, must be known before any answer. */
function leadOf({ headlines }: ProfileInfo, text: string): string {
  return [...notesOf(headlines), text].filter(Boolean).join(" ");
}

export function answersReply(profile: ProfileInfo, answers: Answer[], problems: Problem[]): Reply {
  return {
    answer: leadOf(profile, answerParagraph(answers)),
    time: profile.outcome.time,
    answers: answers.map(answerJson),
    notes: notesOf(withoutHeadlines(problems, profile.headlines)),
  };
}

const explain = tool({
  title: "Explain what limits the program",
  description:
    "Says what limits the recorded program, or one function, with the evidence, a fix and an estimated gain. The answers are ranked by what can be saved.",
  input: { ...RECORDING, function: optional(Words, FUNCTION) },
  runsPrograms: false,
  run: (args, task) =>
    withSession(args, task, async (session) => {
      const chosen = args.function === undefined ? undefined : session.findFunction(args.function);
      const { profile, answers } = await session.explain(VIEW, chosen?.function.id, task);
      return answersReply(profile, answers, [...(chosen?.problems ?? []), ...session.problems()]);
    }),
});

const top = tool({
  title: "List the hot functions",
  description:
    "Lists functions by their own share of the run, and with all that they call where there are call stacks.",
  input: { ...RECORDING, limit: optional(Limit, `How many (default: ${DEFAULT_ROWS})`) },
  runsPrograms: false,
  run: (args, task) =>
    withSession(args, task, (session) => {
      const { profile, functions, rest, problems } = session.top(VIEW, { limit: args.limit ?? DEFAULT_ROWS });
      const { index, label } = profile.event;
      const rows = functions.map(({ function: { label, module }, counts, total }) => ({
        function: label,
        module: module.name,
        samples: counts.samples[index],
        share: shareOf(counts, profile.total, index),
        withCallees: total && shareOf(total, profile.total, index),
      }));
      const hottest = rows.at(0);
      return {
        answer: leadOf(
          profile,
          hottest ? `${functions[0].function.title} has ${formatShare(hottest.share)} of the ${label}.` : "",
        ),
        functions: rows,
        colderFunctions: rest.functions,
        notes: notesOf(withoutHeadlines(problems, profile.headlines)),
      };
    }),
});

const annotate = tool({
  title: "Read a function or a loop",
  description:
    "Gives a function's assembly under its source lines, with each instruction's cost, the variables that it touches, and its loops' trips and cycles. " +
    "Blocks with no samples are left out.",
  input: {
    ...RECORDING,
    function: optional(Words, `${FUNCTION} (default: the hottest)`),
    loop: optional(
      v.pipe(v.string(), v.regex(/^(0x)?[0-9a-fA-F]{1,16}$/)),
      'Only the innermost loop around this address, such as an answer\'s "address"',
    ),
  },
  runsPrograms: false,
  run: (args, task) =>
    withSession(args, task, async (session) => {
      const address = args.loop?.replace(/^(0x)?/, "0x");
      const chosen = session.findFunction(args.function ?? address, VIEW);
      const listing = await session.listing(chosen.function.id, VIEW);
      const { profile, code, answers, hotLines } = listing;
      const problems = [...chosen.problems, ...code.problems, ...session.problems()];
      return {
        answer: leadOf(profile, answerParagraph(answers)),
        notes: notesOf(withoutHeadlines(problems, profile.headlines)),
        hottestLines: hotLines.map(({ frame, counts, blame }) => ({
          file: frame.source?.path ?? frame.file,
          line: frame.line,
          text: frame.text,
          share: shareOf(counts, profile.total, profile.event.index),
          estimateAfterSkid: listing.followsEstimate
            ? blame / profile.total.periods[profile.event.index]
            : undefined,
        })),
        listing: listingRows(listing, address).map(({ text }) => printable(text)),
      };
    }),
});

/** The reply has begun with the answer, so its rows are left out. */
function listingRows(listing: FunctionListing, address: string | undefined): ListingRow[] {
  const rows = rowsOf(listing, { isReport: true, cold: "fold" }).filter(
    ({ kind, text }) => kind !== "answer" && text,
  );
  if (address === undefined) return rows;
  const at = parseAddress(address) ?? NaN;
  const { loops } = listing.analysis;
  const loop = loops.findLastIndex(({ first, last }) => first.address <= at && at <= last.address);
  if (loop >= 0) return [...rows.filter(({ kind }) => kind === "title"), ...rowsOfLoop(rows, listing, loop)];
  throw new UserError(
    `${address} is in no loop of ${listing.code.function.title}. Leave out "loop" to read the function.`,
  );
}

const fields = tool({
  title: "List struct fields by cost",
  description:
    "Lists struct types and their fields by the cost of the accesses to them, with offsets, holes and a better layout where there is one.",
  input: { ...RECORDING, limit: optional(Limit, `How many types (default: ${DEFAULT_TYPES})`) },
  runsPrograms: false,
  run: (args, task) =>
    withSession(args, task, async (session) => {
      const found = await session.fields(VIEW, task);
      const { types, problems, ...shares } = fieldsJson(found, session.problems());
      const shown = types.slice(0, args.limit ?? DEFAULT_TYPES);
      return {
        answer: leadOf(session.info(), fieldsSummary(found)),
        ...shares,
        types: shown.map((type) => ({ ...type, fields: undefined, holes: undefined })),
        fields: shown.flatMap(({ name, fields }) => fields.map((field) => ({ of: name, ...field }))),
        holes: shown.flatMap(({ name, holes }) => holes.map((hole) => ({ of: name, ...hole }))),
        notes: notesOf(withoutHeadlines(problems, session.info().headlines)),
      };
    }),
});

export const READING_TOOLS: Record<string, Tool> = { explain, annotate, top, fields };
