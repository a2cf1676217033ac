// The requests of the tuning loop, and the lenses that offer to try a fix.

import { type CodeLens, type Connection, Range } from "vscode-languageserver";
import { type Ab, abText } from "../../api/ab";
import { buildFixOf, changesResults } from "../../api/buildFix";
import { TRY_FIX_COMMAND } from "../../api/constants";
import type { Answer } from "../../api/explain";
import * as protocol from "../../api/requests/tuning";
import type { Measurer } from "../../engine/measurer";
import { listTargets, testsIn } from "../../engine/targets";
import { abNotes, abSections } from "../../report/ab";
import { note } from "../../report/page/content";
import { changeLine, triedLine } from "../../report/verdict";
import { cursorAt } from "./editorFiles";
import type { ListingView } from "./listingView";
import { relayingOutput } from "./output";
import type { ProfileView } from "./profileView";
import { renderedPage } from "./renderedPage";
import { answering, asTask } from "./requests";
import type { Workspace } from "./workspace";

/** Someone who is waiting wants an answer sooner than a CI job does. */
const MAX_PAIR_SECONDS = 45;

export function handleTargets(connection: Connection, workspace: Workspace, measurer: Measurer): void {
  connection.onRequest(protocol.TargetsRequest, ({ folder, subject }, cancellation) =>
    asTask(connection, undefined, cancellation, (task) => {
      const cursor = subject && cursorAt(subject);
      return listTargets(
        folder,
        subject && cursor && { file: cursor.path, line: cursor.line, name: subject.name },
        task,
      );
    }),
  );
  connection.onRequest(protocol.BuildTargetRequest, (params, cancellation) =>
    asTask(connection, params.workDoneToken, cancellation, (task) =>
      relayingOutput(connection, (onOutput) => measurer.buildTarget({ ...params, onOutput }, task)),
    ),
  );
  connection.onRequest(
    protocol.TestsRequest,
    answering(({ uri }) => {
      const { path, text } = workspace.editor.documents.at(cursorAt({ uri, line: 0 }).path);
      return testsIn(path, text).map(({ name, line }) => ({ name, line: line - 1 }));
    }),
  );
}

export function handleVerdicts(connection: Connection, workspace: Workspace, measurer: Measurer): void {
  const optionsOf = <P extends protocol.RepeatParams>(
    params: P,
  ): P & { project?: string; maxSeconds: number } => ({
    ...params,
    project: workspace.project,
    maxSeconds: MAX_PAIR_SECONDS,
  });
  connection.onRequest(protocol.ProspectRequest, (params, cancellation) =>
    asTask(connection, params.workDoneToken, cancellation, async (task) => {
      const { session, view } = workspace.required;
      const answers = await session.answers(view);
      const prospect = await measurer.prospectOf(session, optionsOf(params), task);
      if (prospect.kind === "none") return null;
      const pairSeconds = prospect.kind === "pairs" ? prospect.seconds : undefined;
      return { line: changeLine(prospect, answers), pairSeconds, isUnchanged: prospect.kind === "unchanged" };
    }),
  );
  connection.onRequest(protocol.VerdictRequest, (params, cancellation) =>
    asTask(connection, params.workDoneToken, cancellation, async (task) => {
      const { session, view } = workspace.required;
      // The user may open another profile while the pairs run.
      const answers = await session.answers(view);
      const verdict = await measurer.verdictOf(session, optionsOf(params), task);
      if (!verdict) return null;
      const line = changeLine(verdict, answers);
      return verdict.kind === "timed"
        ? told("The old build (A) and the new (B)", line, verdict.result)
        : { line };
    }),
  );
  connection.onRequest(
    protocol.FixesRequest,
    answering(async () => {
      const { session, view } = workspace.required;
      const answers = await session.answers(view);
      const first = answers.find((answer) => answer.function);
      const fixes = new Map(
        answers
          .flatMap((answer) => buildFixOf(answer) ?? [])
          .toReversed()
          .map((fix) => [fix.label, fix]),
      );
      return {
        fixes: [...fixes.values()].toReversed(),
        language: first?.language ?? "c",
        file: first?.source?.source?.path,
      };
    }),
  );
  connection.onRequest(protocol.TryFixRequest, (params, cancellation) =>
    asTask(connection, params.workDoneToken, cancellation, async (task) => {
      const { session } = workspace.required;
      const tried = await relayingOutput(connection, (onOutput) =>
        measurer.tryFix(session, { ...optionsOf(params), onOutput }, task),
      );
      return told(`Without (A) and with (B) ${params.fix.label}`, triedLine(tried), tried.result);
    }),
  );
}

function told(title: string, line: string, result: Ab): protocol.Told {
  const sections = [
    ...abSections(result, line),
    { title: "", blocks: abNotes(result).map(({ message }) => note(message)) },
  ];
  const brief = result.verdict === "inconclusive" ? "No verdict" : abText(result).replace(/ \(time.*/, "");
  return { line, brief, page: renderedPage({ title, sections }) };
}

/** In a source file, they stand at the lines of the program's answers. */
export async function fixLenses(shown: ProfileView, uri: string): Promise<CodeLens[]> {
  const answers = await shown.session.answers(shown.view);
  return answers.flatMap((answer) => {
    const location = shown.sourceOf(answer);
    return location?.uri === uri ? lensesFor(answer, location.range, answers) : [];
  });
}

/** In a listing, they stand above the answers that are below an instruction. */
export async function listingFixLenses({ shown, document }: ListingView): Promise<CodeLens[]> {
  const placed = document().rows.flatMap((row, line) =>
    row.kind === "answer" && row.answer ? { answer: row.answer, line } : [],
  );
  const firsts = placed.filter(
    ({ answer }, index) => placed[index - 1]?.answer !== answer && buildFixOf(answer),
  );
  if (firsts.length === 0 || !shown.info.isRecorded) return [];
  const answers = await shown.session.answers(shown.view);
  return firsts.flatMap(({ answer, line }) => lensesFor(answer, Range.create(line, 0, line, 0), answers));
}

/** A flag changes the whole program, so the estimate to hold it against is that of the program's own answer, if it has one. */
function lensesFor(answer: Answer, range: Range, ofProgram: Answer[]): CodeLens[] {
  const own = buildFixOf(answer);
  if (!own) return [];
  const fix = ofProgram.map(buildFixOf).find((each) => each?.label === own.label) ?? own;
  const title = `Try this fix${changesResults(fix) ? ", which changes results" : ""}: time a copy with ${fix.label}`;
  return [{ range, command: { title, command: TRY_FIX_COMMAND, arguments: [fix] } }];
}
