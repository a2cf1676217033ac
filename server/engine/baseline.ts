// Which run the open profile is compared with: the one that the user chose, or else the project's baseline.

import type { View, Work } from "../api/profile";
import type { BaselineChoice, RunSummary } from "../api/runs";
import { UserError } from "../base/errors";
import type { Task } from "../base/task";
import { baseName } from "../base/text";
import type { KeptRuns } from "./keptRuns";
import { type ProfileComparison, Session } from "./session";

/** The profile that is open, as the user sees it. It is another object whenever either part changes. */
interface Shown {
  session: Session;
  view: View;
}

interface Wanted {
  path: string;
  /** Its own, and that of the profile that was open when it was chosen. */
  works: Work[];
}

export class Baseline {
  /** In place of the default allowances. */
  allowance?: number;
  private wanted?: Wanted;
  /** The project's baseline when last seen. A change to it overrides a choice, and ends a stop. */
  private markedPath?: string;
  private opened?: { path: string; session: Promise<Session> };
  private last?: {
    shown: Shown;
    baseline: Session;
    allowance?: number;
    comparison: Promise<ProfileComparison>;
  };

  /** Both are read on each use, since the user may open another profile or folder while a comparison is being made. */
  constructor(private readonly now: { readonly shown: Shown | undefined; readonly runs: KeptRuns }) {}

  /** What `choose` takes to compare with the same run again. */
  get path(): string | undefined {
    return this.wanted?.path;
  }

  /** Undefined while no baseline applies. Throws if one does, but cannot be opened or shares no event. */
  async comparison(): Promise<ProfileComparison | undefined> {
    this.followMark();
    const [{ wanted }, { shown }] = [this, this.now];
    if (!wanted || !shown) return undefined;
    const { origin, work } = shown.session.identity();
    if (origin.path === wanted.path || !wanted.works.some((each) => kinship(each, work) > 0))
      return undefined;
    const baseline = await this.open(wanted.path, shown);
    const isCurrent = (): boolean => this.now.shown === shown && this.wanted === wanted;
    const comparison = isCurrent() ? await this.compare(baseline, shown) : undefined;
    return isCurrent() ? comparison : this.comparison();
  }

  /** The comparison that was shown stays unless the new one can be made. */
  async choose(path: string, shownAtFirst: Shown, task: Task): Promise<void> {
    const baseline = await openLike(path, shownAtFirst, task);
    try {
      const shown = this.now.shown ?? shownAtFirst;
      const [theirs, ours] = [baseline.identity(), shown.session.identity()];
      if (theirs.origin.path === ours.origin.path)
        throw new UserError("That is the open profile. Choose another run as its baseline.", {
          kind: "choose-baseline",
        });
      await this.compare(baseline, shown);
      this.followMark();
      this.want({ path: theirs.origin.path, works: [theirs.work, ours.work] });
      this.opened = { path: theirs.origin.path, session: Promise.resolve(baseline) };
    } catch (error) {
      baseline.close();
      throw error;
    }
  }

  stop(): void {
    this.followMark();
    this.want(undefined);
  }

  /** The likeliest first. */
  choices({ session }: Shown): BaselineChoice[] {
    const { run, work } = session.identity();
    const { runs } = this.now.runs.list();
    const open = runs.find(({ id }) => id === run?.id);
    const ranked = runs
      .filter((other) => other.recording && other !== open)
      .map((other) => {
        const isEarlier = !open || other.time <= open.time;
        const isHere = other.project === (open?.project ?? this.now.runs.project);
        const kin = kinship(workOf(other), work);
        return { run: other, kin, rank: [kin > 0 && isHere, isEarlier, kin].map(Number) };
      });
    ranked.sort((a, b) => b.rank.map((part, index) => part - a.rank[index]).find(Boolean) ?? 0);
    const previous = ranked.find(({ rank }) => rank[0] && rank[1]);
    const marked = ranked.find(({ run, kin }) => run.baseline && kin > 0);
    return [...new Set([marked, previous, ...ranked])].flatMap((entry) =>
      entry ? { run: entry.run, reason: entry === previous ? "previous run" : undefined } : [],
    );
  }

  private followMark(): void {
    const marked = this.now.runs.baseline();
    if (marked?.path === this.markedPath) return;
    if (marked?.recording) this.want({ path: marked.path, works: [workOf(marked)] });
    else if (this.wanted?.path === this.markedPath) this.want(undefined);
    this.markedPath = marked?.path;
  }

  private want(wanted: Wanted | undefined): void {
    this.wanted = wanted;
    this.opened?.session.then(
      (session) => session.close(),
      () => undefined,
    );
    this.opened = undefined;
    if (!wanted) this.last = undefined;
  }

  private open(path: string, shown: Shown): Promise<Session> {
    if (this.opened?.path !== path) this.opened = { path, session: openLike(path, shown, {}) };
    return this.opened.session;
  }

  private compare(baseline: Session, shown: Shown): Promise<ProfileComparison> {
    const { last, allowance } = this;
    if (last?.shown === shown && last.baseline === baseline && last.allowance === allowance)
      return last.comparison;
    const { event, core, disabledRules, heat } = shown.view;
    const options = {
      preferredEvent: event,
      allowance,
      core,
      disabledRules,
      isCorrected: heat !== "measured",
    };
    this.last = { shown, baseline, allowance, comparison: shown.session.compareWith(baseline, options) };
    return this.last.comparison;
  }
}

function openLike(path: string, { session }: Shown, task: Task): Promise<Session> {
  const { binaryPaths, sourcePaths, sourceMap } = session.identity().origin;
  return Session.open({ path, binaryPaths, sourcePaths, sourceMap }, task);
}

function workOf({ target, function: name, command }: RunSummary): Work {
  const program = command.at(0);
  return { target: target ?? undefined, function: name ?? undefined, program: program && baseName(program) };
}

/** 0 for runs of different things. The target counts for most: it decides the work. */
function kinship(a: Work, b: Work): number {
  if (a.target !== undefined && a.target === b.target) return 3;
  if (a.function !== undefined && a.function === b.function) return 2;
  return a.program !== undefined && a.program === b.program ? 1 : 0;
}
