// Measure Calls: the user right-clicks in a function, and we build the target, run it with probes on that
// function's entry and returns, and show a page with the cost of its calls.

import * as vscode from "vscode";
import { CallsRequest, KeptCallsRequest } from "../server/api/requests/measuring";
import type { SourcePosition } from "../server/api/requests/protocol";
import type { RunSummary } from "../server/api/runs";
import { announceDoubts } from "./countEvents";
import { command, requireTrust } from "./messages";
import type { Parts } from "./parts";
import { requireRepeatableInput } from "./runner";
import { functionAtCursor } from "./showAssembly";

const PAGE_ID = "calls";

export function registerMeasureCalls(parts: Parts): vscode.Disposable {
  const { session, pages } = parts;
  return vscode.Disposable.from(
    command("asmheat.measureCalls", async () => {
      requireTrust();
      await measure(parts, await functionAtCursor(session));
    }),
    command("asmheat.showCalls", async ({ id }: RunSummary) =>
      pages.show(PAGE_ID, await session.request(KeptCallsRequest, { run: id })),
    ),
  );
}

async function measure(parts: Parts, source: SourcePosition & { name: string }): Promise<void> {
  const { session, pages, targets, runner } = parts;
  const scope = vscode.Uri.parse(source.uri);
  const target = await targets.forRun(scope, source);
  if (!target) return;
  runner.repeatWith(() => measure(parts, source));
  requireRepeatableInput(target);
  const labels = { target: target.name, function: source.name };
  const { page, problems } = await runner.run(
    `Measuring calls to ${source.name}`,
    target,
    scope,
    ({ params, report, token }) =>
      session.longRequest(CallsRequest, { ...params, source, labels }, report, token),
  );
  pages.showAside(PAGE_ID, page);
  announceDoubts(problems);
}
