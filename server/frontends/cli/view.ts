// `top`, `annotate` and `analyze`: the commands that show a recording or a binary.

import { hasEnough } from "../../api/counts";
import type { Answer } from "../../api/explain";
import {
  type ChosenFunction,
  type ProfileInfo,
  type TopOptions,
  type View,
  withoutHeadlines,
} from "../../api/profile";
import type { Stacks } from "../../api/stacks";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import { preloadCounting, preloadDisassembler, Session } from "../../engine/session";
import { annotateJson, topJson } from "../../report/json/profile";
import { renderListing } from "../../report/listing/text";
import { remarksSection } from "../../report/remarks";
import { MAX_TEXT_WIDTH } from "../../report/terminal";
import { renderTop } from "../../report/top";
import { command, flag, option, UsageError, type Values } from "./command";
import { colorsFor, printJson, printPage, printProblems, withProgress } from "./console";
import {
  EVENT_OPTION,
  FUNCTION_OPTION,
  HEAT_OPTIONS,
  JSON_OPTION,
  openSession,
  RECORDING_OPTIONS,
  RULE_OPTIONS,
  SEARCH_OPTIONS,
  searchPaths,
  SYNTAX_OPTION,
  viewOf,
} from "./options";
import { oneOf, onlyFile, trimmed, wholeNumber } from "./parsers";
import { fetchRemarks, REMARKS_OPTION } from "./remarks";
import { tuneForBriefWork, tuneForFunctionOf, tuneForOneListing } from "./tuning";

const LISTING_OPTIONS = {
  ...RULE_OPTIONS,
  ...SYNTAX_OPTION,
  arrows: flag("--arrows", "Draw jumps and loops as arrows (default: on a terminal)"),
  noArrows: flag("--no-arrows", "Draw none"),
};

/** For the listing of a function that has samples. */
export const ANNOTATE_OPTIONS = {
  ...HEAT_OPTIONS,
  fold: flag("--fold", "Leave out the blocks that have no samples"),
  whole: flag("--whole", "Show all of a function of over 100,000 instructions, as --json does"),
  ...LISTING_OPTIONS,
};

export type ListingValues = Values<typeof LISTING_OPTIONS & typeof JSON_OPTION> & {
  fold?: boolean;
  remarks?: boolean;
};

export const topCommand = command({
  summary: "List functions or modules by cost",
  usage: ["FILE [options]"],
  options: {
    limit: option("--limit <N>", "How many rows to list. JSON has all", wholeNumber, 30),
    by: option(
      "--by <GROUP>",
      "function (as compiled), inlined (inlined functions get rows of their own) or module",
      oneOf(["function", "inlined", "module"]),
      "function",
    ),
    order: option(
      "--sort <self|total>",
      "By a function's own cost, or with all that it calls",
      oneOf(["self", "total"]),
      "self",
    ),
    ...EVENT_OPTION,
    ...RECORDING_OPTIONS,
  },
  async run(values, operands) {
    if (values.by !== "function" && values.order === "total")
      throw new UsageError("--sort total is only for --by function.");
    printTop(await openSession(onlyFile(operands), values), values);
  },
});

export const annotateCommand = command({
  summary: "Show a function's assembly and source, with heat, skid and findings",
  usage: ["FILE [options]"],
  options: {
    ...FUNCTION_OPTION,
    ...ANNOTATE_OPTIONS,
    ...REMARKS_OPTION,
    ...EVENT_OPTION,
    ...RECORDING_OPTIONS,
  },
  async run(values, operands) {
    const view = viewOf(values);
    preloadCounting();
    tuneForOneListing();
    preloadDisassembler();
    const needs = { ...excerptChoice(values), putsOffStacks: !values.json };
    const session = await openSession(onlyFile(operands), values, needs);
    await withProgress((task) => session.readStacksFor(values.function, view, task));
    await printAnnotation(session, values.function, view, values);
  },
});

export const analyzeCommand = command({
  summary: "Show a function's loops and findings, with no recording",
  usage: ["ELF --function F [options]"],
  options: {
    function: option("-f, --function <F>", "A name as in the source, a mangled one, or an address", trimmed),
    ...LISTING_OPTIONS,
    ...SEARCH_OPTIONS,
    ...JSON_OPTION,
  },
  async run(values, operands) {
    const file = onlyFile(operands, "binary");
    if (!values.function) throw new UsageError("Name the function to analyze with --function.");
    const session = Session.ofProgram(file, searchPaths(values));
    await printListing(session, session.findFunction(values.function), viewOf(values), values);
  },
});

export function excerptChoice({ json, whole }: { json: boolean; whole: boolean }): {
  allowsExcerpts: boolean;
} {
  return { allowsExcerpts: !json && !whole };
}

export function printTop(
  session: Session,
  { event, limit, order, by, json }: TopOptions & { event?: string; json: boolean },
  answers?: Answer[],
): void {
  if (json) return printJson(topJson(session.top({ event }, { order, by }), answers));
  const top = session.top({ event }, { order, by, limit });
  process.stdout.write(renderTop(top, colorsFor(process.stdout), answers));
  printNotes(top.profile, top.problems, top.groups ? undefined : top.stacks);
}

export async function printAnnotation(
  session: Session,
  name: string | undefined,
  view: View,
  values: ListingValues,
): Promise<void> {
  tuneForBriefWork();
  const chosen = session.findFunction(name, view);
  if (name === undefined && !values.json) requireEnoughSamples(session.info(view));
  tuneForFunctionOf(chosen.function.bytes);
  await printListing(session, chosen, view, values);
}

/** The first samples of any run are the loader's, and its code would be shown as the program's hot spot. */
function requireEnoughSamples({ headlines }: ProfileInfo): void {
  if (!headlines.some(({ code }) => code === "too-few-samples")) return;
  throw new UserError(
    [...headlines.map(({ message }) => message), "--function shows a function all the same."].join(" "),
  );
}

async function printListing(
  session: Session,
  chosen: ChosenFunction,
  view: View,
  values: ListingValues,
): Promise<void> {
  const { id } = chosen.function;
  const ofRemarks = values.remarks ? await fetchRemarks(session, chosen.function, view) : [];
  const listing = await session.listing(id, view);
  const problems = [...ofRemarks, ...chosen.problems, ...listing.code.problems, ...session.problems()];
  if (values.json) {
    const ofMainEvent =
      view.event === undefined ? listing : await session.listing(id, { ...view, event: undefined });
    const { findings } = listing.analysis;
    return printJson(
      annotateJson(ofMainEvent, { row: session.row(id), stacks: session.stacks(), findings, problems }),
    );
  }
  const hasArrows = !values.noArrows && (values.arrows || process.stdout.isTTY);
  const width = Math.min(process.stdout.columns || Infinity, MAX_TEXT_WIDTH);
  process.stdout.write(
    renderListing(
      listing,
      { hasArrows, cold: values.fold ? "fold" : undefined },
      width,
      colorsFor(process.stdout),
    ),
  );
  if (listing.remarks) {
    process.stdout.write("\n");
    printPage([remarksSection(listing.remarks)]);
  }
  printNotes(
    listing.profile,
    problems,
    listing.calls.some(({ isNotable }) => isNotable) ? session.stacks(view) : undefined,
  );
}

/** The result has begun with the headlines. `stacks` is given where it shows figures that come from them. */
function printNotes(
  { headlines, total, event }: ProfileInfo,
  problems: Problem[],
  stacks: Stacks | undefined,
): void {
  const ofStacks = stacks && hasEnough(total, event.index) ? stacks.problems : [];
  printProblems([...withoutHeadlines(problems, headlines), ...ofStacks]);
}
