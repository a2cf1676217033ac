// What call stacks add to a source file: the cost of the calls on a line, and each function's total.

import type { CodeLens } from "vscode-languageserver";
import { SHOW_CALLERS_COMMAND } from "../../api/constants";
import { type Counts, shareOf } from "../../api/counts";
import type { CallersParams } from "../../api/requests/callers";
import type { SourcePosition } from "../../api/requests/protocol";
import { calleeNames } from "../../report/stacks";
import { pathOf } from "./editorFiles";
import { callsSection, DOUBTFUL_CUT_SHARE } from "./markdown";
import type { ProfileView } from "./profileView";
import { lensAt } from "./sourceView";

/** A lens takes a row of the editor, which a cheaper call is not worth. Its hover still tells. */
const LENS_SHARE = 0.01;

export function callsHover(
  { session, view, info }: ProfileView,
  { uri, line }: SourcePosition,
): string | undefined {
  const file = session.sourceCalls(pathOf(uri), view);
  const calls = file?.lines.find((each) => each.line === line + 1);
  return file && calls && callsSection(info, file.stacks, calls, "Calls on this line");
}

/** Only an editor that `showsPages` has anywhere for them to lead. */
export function callLenses(shown: ProfileView, uri: string, showsPages: boolean): CodeLens[] {
  const file = shown.session.sourceCalls(pathOf(uri), shown.view);
  if (!file) return [];
  const { total, event } = shown.info;
  const bound = file.stacks.estimate
    ? "about "
    : file.stacks.cutShare >= DOUBTFUL_CUT_SHARE
      ? "at least "
      : "";
  const figure = (counts: Counts): string => `${bound}${shown.shareOf(counts)}${file.doubt ? "?" : ""}`;
  const isWorthIt = ({ counts }: { counts: Counts }): boolean =>
    shareOf(counts, total, event.index) >= LENS_SHARE;
  const lensFor = (line: number, title: string, params: CallersParams): CodeLens =>
    lensAt(line, title, showsPages ? SHOW_CALLERS_COMMAND : "", [params]);
  const { functions } = shown.session.sourceFunctions(pathOf(uri), shown.view);
  const onFunctions = file.totals.filter(isWorthIt).map(({ firstLine, nameLine, counts }) => {
    const own = functions.find((each) => each.firstLine === firstLine)?.counts;
    const inCallees = shareOf(counts, total, event.index) - (own ? shareOf(own, total, event.index) : 0);
    // A total that is about the function's own share would only repeat the lens beside it.
    const title = inCallees >= LENS_SHARE ? `${figure(counts)} total · callers` : "callers";
    return lensFor(firstLine, title, { uri, line: nameLine - 1 });
  });
  const onCalls = file.lines.filter(isWorthIt).map((calls) => {
    const callee = calls.callees[0].function;
    const params = callee.address === null ? { uri, line: calls.line - 1 } : { uri: shown.uriOf(callee) };
    return lensFor(calls.line, `${figure(calls.counts)} in ${calleeNames(calls, event)}`, params);
  });
  return [...onFunctions, ...onCalls];
}
