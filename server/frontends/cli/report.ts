// `report`: a profile as a file to hand on.

import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import { MAX_NOTES_BYTES } from "../../api/constants";
import type { ProfileEvent } from "../../api/event";
import { REPORT_ENDINGS, type ReportFormat } from "../../api/pages";
import { getOrCreate } from "../../base/collections";
import { UserError } from "../../base/errors";
import { formatSize, printable } from "../../base/text";
import { Comparison } from "../../engine/compare/comparison";
import { comparedRun } from "../../engine/compare/runs";
import { examine } from "../../engine/examination";
import { annotate } from "../../profile/annotation";
import { chooseFunction } from "../../profile/lookup";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { spelledIn } from "../../profile/syntax";
import { makeReport, requireHarmless, writeReport } from "../../report/export";
import type { Basis, Study } from "../../report/worksheet/basis";
import { WORKSHEET_FUNCTIONS, WORKSHEET_LISTINGS } from "../../report/worksheet/pages";
import {
  analysisChoices,
  type AnalysisChoices,
  HEAT_HELP,
  HEAT_OPTIONS,
  RULE_HELP,
  RULE_OPTIONS,
  SYNTAX_HELP,
  SYNTAX_OPTION,
} from "./analysisOptions";
import {
  type Command,
  oneOf,
  onlyFile,
  parse,
  type Parsed,
  UsageError,
  VIEW_HELP,
  VIEW_OPTIONS,
  wholeNumber,
} from "./arguments";
import { printJson, printProblems } from "./console";
import { chosenEvent, open, THREAD_HELP, THREAD_OPTIONS } from "./view";

const FORMATS = Object.keys(REPORT_ENDINGS) as ReportFormat[];
const STDOUT = "-";

const OPTIONS = {
  ...VIEW_OPTIONS,
  ...THREAD_OPTIONS,
  ...RULE_OPTIONS,
  ...SYNTAX_OPTION,
  ...HEAT_OPTIONS,
  format: { type: "string" },
  output: { type: "string", short: "o" },
  baseline: { type: "string" },
  notes: { type: "string", multiple: true },
  "notes-file": { type: "string" },
  function: { type: "string", short: "f", multiple: true },
  limit: { type: "string" },
} as const;

const WORKSHEET_OPTIONS = ["baseline", "notes", "notes-file", "function", "limit"] as const;

export const reportCommand: Command = {
  summary: "Write a report to share: HTML, Markdown, CSV or pprof",
  usage: `asmheat report FILE --format html|md|csv|pprof -o OUT [options]

  --format FORMAT      html, md, csv or pprof (default: by OUT's ending)
  -o, --output OUT     The file to write (default: stdout)
  --baseline FILE      Compare with this recording or run
  --notes TEXT         Add a note (repeatable)
  --notes-file FILE    Add the notes in this text file
  -f, --function F     Give this function's listing (repeatable; default: the ${WORKSHEET_LISTINGS} hottest)
  --limit N            How many functions the table has (default: ${WORKSHEET_FUNCTIONS}; CSV has all)
${HEAT_HELP}
${RULE_HELP}
${SYNTAX_HELP}
${THREAD_HELP}
${VIEW_HELP}`,

  async run(args) {
    const { values, positionals } = parse(args, OPTIONS);
    const file = onlyFile(positionals);
    const { output = STDOUT, "notes-file": notesFile } = values;
    const format = formatOf(values.format, output);
    checkOutput(format, output, values.json);
    checkWorksheetOptions(format, values);
    const choices = analysisChoices(values);
    const limit = wholeNumber("--limit", values.limit);
    const notes = [...(values.notes ?? []), ...(notesFile === undefined ? [] : [readNotes(notesFile)])].join(
      "\n",
    );

    const profile = await open(file, values);
    const event = chosenEvent(profile, values);
    const baseline = values.baseline === undefined ? undefined : await open(values.baseline, values);
    if (output !== STDOUT) requireHarmless(output, [profile.origin.path, baseline?.origin.path, notesFile]);
    const chosen = values.function?.map((name) => chooseFunction(profile, name.trim(), event));
    const listed = chosen && [...new Set(chosen.map(({ subject }) => subject))];
    const report = await makeReport(format, await basisOf(profile, baseline, event, choices), {
      limit,
      listed,
      notes,
    });

    const problems = [...(chosen ?? []).flatMap((choice) => choice.problems), ...profile.problems];
    if (output === STDOUT) process.stdout.write(report);
    else writeReport(output, report);
    if (values.json) return printJson({ output, format, bytes: Buffer.byteLength(report), problems });
    printProblems(problems);
    if (output !== STDOUT) console.error(`Wrote ${printable(output)}.`);
  },
};

function formatOf(given: string | undefined, output: string): ReportFormat {
  if (given !== undefined) return oneOf("--format", given.toLowerCase(), FORMATS);
  const endsIn = (ending: string): boolean => output.toLowerCase().endsWith(`.${ending}`);
  const format = FORMATS.find((format) => REPORT_ENDINGS[format].some(endsIn));
  if (format) return format;
  throw new UsageError("Choose a format with --format: html, md, csv or pprof.");
}

function checkOutput(format: ReportFormat, output: string, isJson = false): void {
  const needsFile = isJson || (format === "pprof" && process.stdout.isTTY);
  if (output === "" || (output === STDOUT && needsFile))
    throw new UsageError("Name the file to write with -o.");
}

function checkWorksheetOptions(format: ReportFormat, values: Parsed<typeof OPTIONS>["values"]): void {
  const given = WORKSHEET_OPTIONS.find((name) => values[name] !== undefined);
  if (given && format !== "html" && format !== "md")
    throw new UsageError(
      `--${given} is for html and md. A ${format} report holds only the recording's own figures.`,
    );
}

/** Windows PowerShell saves UTF-16, and older editors a code page. */
function readNotes(file: string): string {
  const stats = fs.statSync(file);
  if (!stats.isFile() || stats.size > MAX_NOTES_BYTES)
    throw new UserError(
      `--notes-file takes a text file of at most ${formatSize(MAX_NOTES_BYTES)}, and ${file} is not one.`,
    );
  const bytes = fs.readFileSync(file);
  const marked = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
  const text = new TextDecoder(marked ?? (isUtf8(bytes) ? "utf-8" : "windows-1252")).decode(bytes);
  if (text.includes("\0")) throw new UserError(`${file} is not a text file. Save the notes as plain text.`);
  return text;
}

async function basisOf(
  profile: Profile,
  baseline: Profile | undefined,
  event: ProfileEvent,
  { core, disabled, heat, isCorrected, syntax }: AnalysisChoices,
): Promise<Basis> {
  const studies = new Map<ProfiledFunction, Promise<Study>>();
  const study = (subject: ProfiledFunction): Promise<Study> =>
    getOrCreate(studies, subject, async () => {
      const examination = await spelledIn(await examine(await annotate(profile, subject), core), syntax);
      return { examination, findings: examination.analysis.findings(event, disabled) };
    });
  // Made here, so that a baseline that cannot be compared is an error, and no report.
  const comparison =
    baseline &&
    (await Comparison.of(
      { before: [comparedRun(baseline)], after: [comparedRun(profile)] },
      { core, disabledRules: disabled, isCorrected },
    ));
  return { profile, event, heat, study, comparison: () => Promise.resolve(comparison), task: {} };
}
