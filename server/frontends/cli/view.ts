// `top`, `annotate` and `analyze`: the commands that show a recording or a binary.

import type { ProfileEvent } from "../../api/event";
import type { SearchPaths } from "../../api/opening";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import { examine } from "../../engine/examination";
import { preloadCapstone } from "../../isa/capstone";
import { openProfile } from "../../measure/runs/openProfile";
import { annotate } from "../../profile/annotation";
import { headlinesOf, tooFewSamples, withoutHeadlines } from "../../profile/headlines";
import { type Choice, chooseFunction, chooseHottest } from "../../profile/lookup";
import { Profile } from "../../profile/profile";
import { requireCallGraph } from "../../profile/stacks/choice";
import { stackProblems } from "../../profile/stacks/gaps";
import { spelledIn } from "../../profile/syntax";
import { chooseUnrecorded } from "../../profile/unrecorded";
import { callRemarks } from "../../report/callCosts";
import { annotateJson, topJson } from "../../report/json";
import { MAX_TEXT_WIDTH, renderAnnotation, renderTop } from "../../report/terminal";
import {
  ANALYSIS_HELP,
  ANALYSIS_OPTIONS,
  type AnalysisChoices,
  analysisChoices,
  LISTING_HELP,
  LISTING_OPTIONS,
} from "./analysisOptions";
import {
  type Command,
  oneOf,
  onlyFile,
  pairs,
  parse,
  type Parsed,
  PROGRAM_HELP,
  PROGRAM_OPTIONS,
  UsageError,
  VIEW_HELP,
  VIEW_OPTIONS,
  type ViewValues,
  wholeNumber,
} from "./arguments";
import { colorsFor, printJson, printProblems, ProgressLine } from "./console";
import { tuneForBriefWork, tuneForFunctionOf, tuneForOneListing } from "./tuning";

const DEFAULT_LIMIT = 30;
export const THREAD_OPTIONS = {
  pid: { type: "string", multiple: true },
  tid: { type: "string", multiple: true },
} as const;
export const THREAD_HELP = `  --pid ID|NAME        Count only these processes (repeatable, or with commas)
  --tid ID|NAME        Count only these threads`;
export const FUNCTION_OPTION = { function: { type: "string", short: "f" } } as const;

export const topCommand: Command = {
  summary: "List functions by cost",
  usage: `asmheat top FILE [options]

  --limit N            How many functions to list (default: ${DEFAULT_LIMIT}; JSON has all)
  --sort self|total    By a function's own cost (the default), or with all that it calls
${THREAD_HELP}
${VIEW_HELP}`,

  async run(args) {
    const { values, positionals } = parse(args, {
      ...VIEW_OPTIONS,
      ...THREAD_OPTIONS,
      limit: { type: "string" },
      sort: { type: "string", default: "self" },
    });
    const limit = wholeNumber("--limit", values.limit) ?? DEFAULT_LIMIT;
    const isByTotal = oneOf("--sort", values.sort, ["self", "total"]) === "total";
    printTop(await open(onlyFile(positionals), values), values, limit, isByTotal);
  },
};

export const annotateCommand: Command = {
  summary: "Show a function's assembly and source, with heat, skid and findings",
  usage: `asmheat annotate FILE [options]

  -f, --function F     A mangled, demangled or short name, or an address (default: the hottest)
${ANALYSIS_HELP}
${THREAD_HELP}
${VIEW_HELP}`,

  async run(args) {
    const { values, positionals } = parse(args, {
      ...VIEW_OPTIONS,
      ...THREAD_OPTIONS,
      ...ANALYSIS_OPTIONS,
      ...FUNCTION_OPTION,
    });
    const choices = analysisChoices(values);
    tuneForOneListing();
    preloadCapstone();
    await printAnnotation(await open(onlyFile(positionals), values), values, values.function, choices);
  },
};

export const analyzeCommand: Command = {
  summary: "Show a function's loops and findings, with no recording",
  usage: `asmheat analyze ELF --function F [options]

  -f, --function F     A mangled, demangled or short name, or an address
${LISTING_HELP}
${PROGRAM_HELP}`,

  async run(args) {
    const { values, positionals } = parse(args, {
      ...PROGRAM_OPTIONS,
      ...LISTING_OPTIONS,
      ...FUNCTION_OPTION,
    });
    const file = onlyFile(positionals, "binary");
    const name = values.function?.trim();
    if (!name) throw new UsageError("Name the function to analyze with --function.");
    const choices = analysisChoices(values);
    const profile = Profile.ofProgram(file, searchPaths(values));
    await printFunction(profile, chooseUnrecorded(profile, name), values, choices);
  },
};

export function searchPaths(values: ViewValues): SearchPaths {
  return {
    binaryPaths: values.binaries,
    sourceMap: pairs("--source-map", values["source-map"]),
    sourcePaths: [...(values.sources ?? []), process.cwd()],
  };
}

export function printTop(profile: Profile, values: ViewValues, limit: number, isByTotal = false): void {
  const event = chosenEvent(profile, values);
  const functions = isByTotal ? requireCallGraph(profile, event).byTotal(event) : profile.functions(event);
  if (values.json) return printJson(topJson(profile, event, functions));
  process.stdout.write(renderTop(profile, event, limit, colorsFor(process.stdout), functions));
  printNotes(profile, event, profile.problems, true);
}

export async function printAnnotation(
  profile: Profile,
  values: ViewValues,
  name: string | undefined,
  choices: AnalysisChoices,
): Promise<void> {
  const event = chosenEvent(profile, values);
  tuneForBriefWork();
  const choice =
    name === undefined ? chooseHottest(profile, event) : chooseFunction(profile, name.trim(), event);
  if (name === undefined && !values.json) requireHottest(profile, event);
  const { routine } = choice.subject;
  if (routine) tuneForFunctionOf(routine.end - routine.start);
  await printFunction(profile, choice, values, choices);
}

/** The first samples of any run are the loader's, and its code would be shown as the program's hot spot. */
function requireHottest(profile: Profile, event: ProfileEvent): void {
  if (!tooFewSamples(profile, event)) return;
  const messages = headlinesOf(profile, event).map(({ message }) => message);
  throw new UserError([...messages, "--function shows a function all the same."].join(" "));
}

async function printFunction(
  profile: Profile,
  choice: Choice,
  values: ViewValues,
  { core, disabled, syntax, ...layout }: AnalysisChoices,
): Promise<void> {
  const event = chosenEvent(profile, values);
  const examination = await spelledIn(await examine(await annotate(profile, choice.subject), core), syntax);
  const findings = examination.analysis.findings(event, disabled);
  const problems = [...choice.problems, ...examination.problems, ...profile.problems];
  if (values.json) return printJson(annotateJson(examination, findings, problems));
  const width = Math.min(process.stdout.columns || Infinity, MAX_TEXT_WIDTH);
  const options = { event, findings, ...layout };
  process.stdout.write(renderAnnotation(examination, options, width, colorsFor(process.stdout)));
  const hasCalls = callRemarks(examination, event).size > 0;
  printNotes(profile, event, problems, hasCalls);
}

/** The result has begun with the headlines. */
function printNotes(profile: Profile, event: ProfileEvent, problems: Problem[], showsCalls: boolean): void {
  const ofStacks = showsCalls && profile.total.hasEnough(event.index) ? stackProblems(profile, event) : [];
  printProblems([...withoutHeadlines(problems, headlinesOf(profile, event)), ...ofStacks]);
}

export function chosenEvent(profile: Profile, values: ViewValues): ProfileEvent {
  return values.event === undefined ? profile.mainEvent : profile.eventNamed(values.event);
}

export async function open(
  file: string,
  values: ViewValues & Parsed<typeof THREAD_OPTIONS>["values"],
): Promise<Profile> {
  const progress = new ProgressLine();
  const listed = (texts: string[] = []): string[] =>
    texts.flatMap((text) => text.split(",")).map((text) => text.trim());
  const choice = { processes: listed(values.pid), threads: listed(values.tid) };
  return openProfile(file, { ...searchPaths(values), choice }, progress).finally(() => progress.clear());
}
