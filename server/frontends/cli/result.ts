// Shows what a new recording found. Text comes before the run is kept, which takes as long again for a large program.

import type { View } from "../../api/profile";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { Session } from "../../engine/session";
import { holdExit } from "./brokenOutput";
import { printProblems, type ProgressLine, withProgress } from "./console";
import { printSharing } from "./memory";
import { tuneForBriefWork } from "./tuning";
import { type ListingValues, printAnnotation, printTop } from "./view";

const SUMMARY_LIMIT = 10;

export class Result {
  /** Set once it has been printed, with the problems that were known then. */
  private early?: { problems: Problem[]; release: () => void };

  constructor(
    private readonly view: View,
    private readonly values: ListingValues & { function?: string; event?: string; output: string },
    private readonly isForSharing = false,
  ) {}

  /** JSON must tell whether keeping failed, so it waits. */
  async printEarly(session: Session, progress: ProgressLine): Promise<void> {
    if (this.values.json) return;
    progress.clear();
    const release = holdExit();
    try {
      await this.print(session);
      this.early = { problems: session.problems(), release };
    } catch {
      // The run must be kept first. `finish` then meets the failure again, and reports it.
      release();
    }
  }

  async finish(session: Session): Promise<void> {
    const { early, values } = this;
    try {
      early?.release();
      const isNew = ({ message }: Problem): boolean =>
        !early?.problems.some((told) => told.message === message);
      if (early) printProblems(session.problems().filter(isNew));
      else await this.print(session);
      const { run } = session.identity();
      if (run && !values.json) console.error(`Kept as run ${run.id}.`);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      printProblems(session.problems());
      throw new UserError(`${error.message} The recording is in ${values.output}.`);
    }
  }

  private async print(session: Session): Promise<void> {
    const { view, values } = this;
    if (values.function !== undefined) return printAnnotation(session, values.function, view, values);
    if (this.isForSharing && !values.json && session.info().operations) return printSharing(session);
    tuneForBriefWork();
    const answers = await withProgress((task) => session.answers(view, task));
    printTop(session, { ...values, limit: SUMMARY_LIMIT }, answers);
  }
}
