// `report`: a profile as a file to hand on.

import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import { MAX_NOTES_BYTES } from "../../api/constants";
import { isWorksheet, REPORT_ENDINGS, type ReportFormat } from "../../api/pages";
import { UserError } from "../../base/errors";
import { formatSize, printable } from "../../base/text";
import { makeReport, WORKSHEET_FUNCTIONS, WORKSHEET_LISTINGS } from "../../report/formats";
import { requireHarmless, writeReport } from "../../report/reportFile";
import { command, list, option, type Parse, UsageError, type Values } from "./command";
import { printJson, printProblems } from "./console";
import {
  EVENT_OPTION,
  HEAT_OPTIONS,
  openSession,
  RECORDING_OPTIONS,
  RULE_OPTIONS,
  SYNTAX_OPTION,
  viewOf,
} from "./options";
import { oneOf, onlyFile, text, trimmed, wholeNumber } from "./parsers";

const FORMATS = Object.keys(REPORT_ENDINGS) as ReportFormat[];
const BINARY_FORMATS: ReportFormat[] = ["docx", "xlsx", "pprof"];
const STDOUT = "-";

const formatName: Parse<ReportFormat> = (given, flag) => oneOf(FORMATS)(given.toLowerCase(), flag);

/** These are not for CSV and pprof. */
const WORKSHEET_OPTIONS = {
  baseline: option("--baseline <FILE>", "Compare with this recording or run", text),
  notes: list("--notes <TEXT>", "Add a note (repeatable)", text),
  notesFile: option("--notes-file <FILE>", "Add the notes in this text file", text),
  functions: list(
    "-f, --function <F>",
    `Give this function's listing (repeatable; default: the ${WORKSHEET_LISTINGS} hottest)`,
    trimmed,
  ),
  limit: option(
    "--limit <N>",
    `How many functions the table has (default: ${WORKSHEET_FUNCTIONS}; CSV has all)`,
    wholeNumber,
  ),
};

export const reportCommand = command({
  summary: "Write a report to share: HTML, Markdown, Word, Excel, CSV or pprof",
  usage: ["FILE --format html|md|docx|xlsx|csv|pprof -o OUT [options]"],
  options: {
    format: option(
      "--format <FORMAT>",
      "html, md, docx, xlsx, csv or pprof (default: by OUT's ending)",
      formatName,
    ),
    output: option("-o, --output <OUT>", "The file to write (default: stdout)", text),
    ...WORKSHEET_OPTIONS,
    ...HEAT_OPTIONS,
    ...RULE_OPTIONS,
    ...SYNTAX_OPTION,
    ...EVENT_OPTION,
    ...RECORDING_OPTIONS,
  },
  async run(values, operands) {
    const file = onlyFile(operands);
    const { output = STDOUT, notesFile, limit } = values;
    const format = values.format ?? formatOf(output);
    checkOutput(format, output, values.json);
    checkWorksheetOptions(format, values);
    const view = viewOf(values);
    const notes = [...(values.notes ?? []), ...(notesFile === undefined ? [] : [readNotes(notesFile)])].join(
      "\n",
    );

    const session = await openSession(file, values);
    const baseline = values.baseline === undefined ? undefined : await openSession(values.baseline, values);
    const inputs = [session, baseline].map((each) => each?.identity().origin.path);
    if (output !== STDOUT) requireHarmless(output, [...inputs, notesFile]);
    const chosen = values.functions?.map((name) => session.findFunction(name, view));
    const listed = chosen && [...new Set(chosen.map((each) => each.function.id))];
    // A baseline that cannot be compared is an error, and no report.
    const comparison =
      baseline &&
      (await session.compareWith(baseline, {
        core: view.core,
        disabledRules: view.disabledRules,
        isCorrected: values.corrected,
      }));
    const report = await makeReport(format, session, view, {
      limit,
      listed,
      notes,
      compared: () => comparison?.report({ hasListings: true }),
    });

    const problems = [...(chosen ?? []).flatMap((choice) => choice.problems), ...session.problems()];
    if (output === STDOUT) process.stdout.write(report);
    else writeReport(output, report);
    if (values.json) return printJson({ output, format, bytes: Buffer.byteLength(report), problems });
    printProblems(problems);
    if (output !== STDOUT) console.error(`Wrote ${printable(output)}.`);
  },
});

function formatOf(output: string): ReportFormat {
  const endsIn = (ending: string): boolean => output.toLowerCase().endsWith(`.${ending}`);
  const format = FORMATS.find((format) => REPORT_ENDINGS[format].some(endsIn));
  if (format) return format;
  throw new UsageError("Choose a format with --format: html, md, docx, xlsx, csv or pprof.");
}

function checkOutput(format: ReportFormat, output: string, isJson: boolean): void {
  const needsFile = isJson || (BINARY_FORMATS.includes(format) && process.stdout.isTTY);
  if (output === "" || (output === STDOUT && needsFile))
    throw new UsageError("Name the file to write with -o.");
}

function checkWorksheetOptions(format: ReportFormat, values: Values<typeof WORKSHEET_OPTIONS>): void {
  const given = (Object.keys(WORKSHEET_OPTIONS) as (keyof typeof values)[]).find(
    (key) => values[key] !== undefined,
  );
  if (given && !isWorksheet(format))
    throw new UsageError(
      `${WORKSHEET_OPTIONS[given].option.long} is for html, md, docx and xlsx. A ${format} report holds only the recording's own figures.`,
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
