// `top` and `annotate`: the commands that show a recording.

import { annotate } from "../profile/annotation";
import { chooseFunction, chooseHottest } from "../profile/lookup";
import { Profile, type ProfileEvent } from "../profile/profile";
import type { SearchPaths } from "../protocol";
import { annotateJson, topJson } from "../report/json";
import { renderAnnotation, renderTop } from "../report/terminal";
import {
  type Command,
  onlyFile,
  pairs,
  parse,
  VIEW_HELP,
  VIEW_OPTIONS,
  type ViewValues,
  wholeNumber,
} from "./arguments";
import { colorsFor, printJson, printProblems, ProgressLine } from "./console";

const DEFAULT_LIMIT = 30;

export const topCommand: Command = {
  summary: "List functions by cost",
  usage: `asmheat top FILE [options]

  --limit N            How many functions to list (default: ${DEFAULT_LIMIT}; JSON has all)
${VIEW_HELP}`,

  async run(args) {
    const { values, positionals } = parse(args, { ...VIEW_OPTIONS, limit: { type: "string" } });
    const limit = wholeNumber("--limit", values.limit) ?? DEFAULT_LIMIT;
    printTop(await open(onlyFile(positionals), values), values, limit);
  },
};

export const annotateCommand: Command = {
  summary: "Show a function's assembly and source, with heat",
  usage: `asmheat annotate FILE [options]

  -f, --function F     A mangled, demangled or short name, or an address (default: the hottest)
${VIEW_HELP}`,

  async run(args) {
    const { values, positionals } = parse(args, {
      ...VIEW_OPTIONS,
      function: { type: "string", short: "f" },
    });
    await printAnnotation(await open(onlyFile(positionals), values), values, values.function);
  },
};

export function searchPaths(values: ViewValues): SearchPaths {
  return {
    binaryPaths: values.binaries,
    sourceMap: pairs("--source-map", values["source-map"]),
    sourcePaths: [...(values.sources ?? []), process.cwd()],
  };
}

export function printTop(profile: Profile, values: ViewValues, limit: number): void {
  const event = chosenEvent(profile, values);
  if (values.json) return printJson(topJson(profile, event));
  process.stdout.write(renderTop(profile, event, limit, colorsFor(process.stdout)));
  printProblems(profile.problems);
}

export async function printAnnotation(
  profile: Profile,
  values: ViewValues,
  name: string | undefined,
): Promise<void> {
  const event = chosenEvent(profile, values);
  const choice =
    name === undefined ? chooseHottest(profile, event) : chooseFunction(profile, name.trim(), event);
  const annotation = await annotate(profile, choice.subject);
  const problems = [...choice.problems, ...annotation.problems, ...profile.problems];
  if (values.json) return printJson(annotateJson(annotation, problems));
  process.stdout.write(renderAnnotation(annotation, event, colorsFor(process.stdout)));
  printProblems(problems);
}

function chosenEvent(profile: Profile, values: ViewValues): ProfileEvent {
  return values.event === undefined ? profile.mainEvent : profile.eventNamed(values.event);
}

async function open(file: string, values: ViewValues): Promise<Profile> {
  const progress = new ProgressLine();
  return Profile.open(file, searchPaths(values), progress).finally(() => progress.clear());
}
