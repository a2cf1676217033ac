// The options that several commands share for reading a profile, and what they ask of the engine.

import { SYNTAXES } from "../../api/constants";
import type { OpenOptions, SearchPaths } from "../../api/opening";
import type { View } from "../../api/profile";
import { UserError } from "../../base/errors";
import { requireKnownCore, RULE_IDS, Session } from "../../engine/session";
import { flag, list, option, type Parse, UsageError, type Values } from "./command";
import { withProgress } from "./console";
import { byName, oneOf, pair, text, timeRange, trimmed, withCommas } from "./parsers";

const knownCore: Parse<string> = (name) => {
  try {
    requireKnownCore(name);
    return name;
  } catch (error) {
    throw error instanceof UserError ? new UsageError(error.message) : error;
  }
};

const rules: Parse<string[]> = (given, name) =>
  given
    .split(",")
    .filter((rule) => rule.trim())
    .map((rule) => oneOf(RULE_IDS)(rule, name));

export const JSON_OPTION = { json: flag("--json", "Print JSON, and nothing else, on stdout") };

export const SEARCH_OPTIONS = {
  binaries: list("--binaries <DIR>", "Search this folder for binaries and debug files (repeatable)", text),
  sources: list("--sources <DIR>", "Search this folder for sources that have moved (repeatable)", text),
  sourceMap: list(
    "--source-map <FROM=TO>",
    "Look for sources recorded under FROM in the folder TO (repeatable)",
    pair,
  ),
};

const NARROWING_OPTIONS = {
  pid: list(
    "--pid <ID|NAME>",
    "Count only these processes (repeatable, or with commas)",
    withCommas(trimmed),
  ),
  tid: list("--tid <ID|NAME>", "Count only these threads", withCommas(trimmed)),
  time: option(
    "--time <FROM-TO>",
    "Count only these seconds since the program started, such as 1.5-4, or 2- for the rest",
    timeRange,
  ),
};

/** The options of every command that reads a recording. */
export const RECORDING_OPTIONS = { ...NARROWING_OPTIONS, ...SEARCH_OPTIONS, ...JSON_OPTION };

export const EVENT_OPTION = {
  event: option("-e, --event <NAME>", "Sort and colour by this event (default: cycles, or the timer)", text),
};

export const FUNCTION_OPTION = {
  function: option(
    "-f, --function <F>",
    "A name as in the source, a mangled one, or an address (default: the hottest)",
    trimmed,
  ),
};

export const RULE_OPTIONS = {
  core: option("--core <NAME>", "Estimate for this core, by LLVM's name, such as neoverse-v1", knownCore),
  disable: list(
    "--disable <RULE>",
    'Turn off a rule, or skid flags with "skid" (repeatable, or with commas)',
    rules,
  ),
};

export const HEAT_OPTIONS = {
  measured: flag(
    "--measured",
    "Colour and rank as measured (default: by the skid estimate where it is confident)",
  ),
  corrected: flag("--corrected", "Colour by the estimate after skid correction, even where it is unsure"),
};

export const SYNTAX_OPTION = {
  syntax: option("--syntax <intel|att>", "How to write x86 code", oneOf(SYNTAXES), "intel"),
};

type ViewValues = Partial<
  Values<
    typeof EVENT_OPTION &
      typeof RULE_OPTIONS &
      typeof HEAT_OPTIONS &
      typeof SYNTAX_OPTION &
      typeof JSON_OPTION
  >
>;

export function viewOf({
  event,
  core,
  disable = [],
  measured,
  corrected,
  syntax = "intel",
  json,
}: ViewValues): View {
  if (corrected && measured) throw new UsageError("Give either --measured or --corrected.");
  return {
    event,
    core,
    disabledRules: disable,
    syntax,
    names: json ? "all" : "sampled",
    heat: corrected ? "corrected" : measured ? "measured" : "confident",
  };
}

export function searchPaths({
  binaries,
  sources = [],
  sourceMap,
}: Values<typeof SEARCH_OPTIONS>): SearchPaths {
  return { binaryPaths: binaries, sourceMap: byName(sourceMap), sourcePaths: [...sources, process.cwd()] };
}

export function openSession(
  path: string,
  values: Values<typeof RECORDING_OPTIONS>,
  needs: OpenOptions = {},
): Promise<Session> {
  const choice = { processes: values.pid, threads: values.tid, time: values.time };
  return withProgress((task) => Session.open({ path, choice, ...searchPaths(values), ...needs }, task));
}
