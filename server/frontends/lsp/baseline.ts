// Which run the open profile is compared with: the one that the user chose, or else the project's baseline.

import type { BaselineChoice } from "../../api/requests/comparison";
import { getOrCreate } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { baseName } from "../../base/text";
import { Comparison } from "../../engine/compare/comparison";
import { measureName, sharedMeasures } from "../../engine/compare/measure";
import { comparedRun } from "../../engine/compare/runs";
import type { Sides } from "../../engine/compare/sides";
import { openProfile, runOf } from "../../measure/runs/openProfile";
import type { Run } from "../../measure/runs/run";
import type { Profile } from "../../profile/profile";
import type { ProfileView } from "./profileView";
import type { Workspace } from "./workspace";

/** What a run was of. Runs that share any of these are worth comparing. */
interface Subject {
  target?: string;
  function?: string;
  program?: string;
}

interface Wanted {
  path: string;
  /** Its own, and that of the profile that was open when it was chosen. */
  subjects: Subject[];
}

const baselines = new WeakMap<Workspace, Baseline>();

export function baselineOf(workspace: Workspace): Baseline {
  return getOrCreate(baselines, workspace, () => new Baseline(workspace));
}

export class Baseline {
  /** In place of the default allowances. */
  allowance?: number;
  private wanted?: Wanted;
  /** The project's baseline when last seen. A change to it overrides a choice, and ends a stop. */
  private markedPath?: string;
  private opened?: { path: string; profile: Promise<Profile> };
  private last?: { view: ProfileView; profile: Profile; allowance?: number; comparison: Promise<Comparison> };

  constructor(private readonly workspace: Workspace) {}

  /** Undefined while no baseline applies. Throws if one does, but cannot be opened or shares no event. */
  async comparison(): Promise<Comparison | undefined> {
    this.followMark();
    const { wanted, workspace } = this;
    const { view } = workspace;
    if (!wanted || !view || view.profile.origin.path === wanted.path) return undefined;
    if (!wanted.subjects.some((subject) => kinship(subject, subjectOf(view.profile)) > 0)) return undefined;
    const profile = await this.open(wanted.path, view);
    const isCurrent = (): boolean => workspace.view === view && this.wanted === wanted;
    const comparison = isCurrent() ? await this.compare(profile, view) : undefined;
    return isCurrent() ? comparison : this.comparison();
  }

  /** The comparison that was shown stays unless the new one can be made. */
  async choose(path: string, task: Task): Promise<void> {
    const profile = await openLike(path, this.workspace.required, task);
    try {
      const view = this.workspace.required;
      if (profile.origin.path === view.profile.origin.path)
        throw new UserError("That is the open profile. Choose another run as its baseline.", {
          kind: "choose-baseline",
        });
      await this.compare(profile, view);
      this.followMark();
      this.want({ path: profile.origin.path, subjects: [subjectOf(profile), subjectOf(view.profile)] });
      this.opened = { path: profile.origin.path, profile: Promise.resolve(profile) };
    } catch (error) {
      profile.close();
      throw error;
    }
  }

  stop(): void {
    this.followMark();
    this.want(undefined);
  }

  choices(): BaselineChoice[] {
    const { runs: store, run: open, required } = this.workspace;
    const subject = subjectOf(required.profile);
    const others = store.list().runs.filter((run) => run.hasRecording && run.id !== open?.id);
    const summaries = store.summaries(others);
    const ranked = others.map((run, index) => {
      const isEarlier = !open || run.manifest.time <= open.manifest.time;
      const isHere = run.manifest.project === (open?.manifest.project ?? store.project);
      const kin = kinship(subjectOfRun(run), subject);
      return { run: summaries[index], kin, rank: [kin > 0 && isHere, isEarlier, kin].map(Number) };
    });
    ranked.sort((a, b) => b.rank.map((part, index) => part - a.rank[index]).find(Boolean) ?? 0);
    const previous = ranked.find(({ rank }) => rank[0] && rank[1]);
    const marked = ranked.find(({ run, kin }) => run.baseline && kin > 0);
    return [...new Set([marked, previous, ...ranked])].flatMap((entry) =>
      entry ? { run: entry.run, reason: entry === previous ? "previous run" : undefined } : [],
    );
  }

  private followMark(): void {
    const marked = this.workspace.runs.baseline();
    if (marked?.path === this.markedPath) return;
    if (marked?.hasRecording) this.want({ path: marked.path, subjects: [subjectOfRun(marked)] });
    else if (this.wanted?.path === this.markedPath) this.want(undefined);
    this.markedPath = marked?.path;
  }

  private want(wanted: Wanted | undefined): void {
    this.wanted = wanted;
    this.opened?.profile.then(
      (profile) => profile.close(),
      () => undefined,
    );
    this.opened = undefined;
    if (!wanted) this.last = undefined;
  }

  private open(path: string, view: ProfileView): Promise<Profile> {
    if (this.opened?.path !== path) this.opened = { path, profile: openLike(path, view, {}) };
    return this.opened.profile;
  }

  private compare(profile: Profile, view: ProfileView): Promise<Comparison> {
    const { last, allowance } = this;
    if (last?.view === view && last.profile === profile && last.allowance === allowance)
      return last.comparison;
    const sides = { before: [comparedRun(profile)], after: [comparedRun(view.profile)] };
    const { core, disabledRules, isCorrected } = view.display;
    const options = {
      event: eventOf(view, sides),
      allowance,
      core: core || undefined,
      disabledRules,
      isCorrected,
    };
    this.last = { view, profile, allowance, comparison: Comparison.of(sides, options) };
    return this.last.comparison;
  }
}

function openLike(path: string, { profile }: ProfileView, task: Task): Promise<Profile> {
  const { binaryPaths, sourcePaths, sourceMap } = profile.origin;
  return openProfile(path, { binaryPaths, sourcePaths, sourceMap }, task);
}

/** The event that the user switched the heat to, if the baseline has it too. */
function eventOf({ event, profile }: ProfileView, sides: Sides): string | undefined {
  if (event === profile.mainEvent) return undefined;
  return sharedMeasures(sides).find(({ name }) => name === measureName(event.label))?.name;
}

function subjectOf(profile: Profile): Subject {
  const { recording, sampledModules } = profile;
  const run = runOf(profile);
  const { command, isAttached } = recording.setup ?? {};
  const program = (isAttached ? undefined : command?.at(0)) ?? sampledModules.at(0)?.name;
  return { ...(run && subjectOfRun(run)), program: program && baseName(program) };
}

function subjectOfRun({ manifest }: Run): Subject {
  const program = manifest.command.at(0);
  return { target: manifest.target, function: manifest.function, program: program && baseName(program) };
}

/** 0 for runs of different things. The target counts for most: it decides the work. */
function kinship(a: Subject, b: Subject): number {
  if (a.target !== undefined && a.target === b.target) return 3;
  if (a.function !== undefined && a.function === b.function) return 2;
  return a.program !== undefined && a.program === b.program ? 1 : 0;
}
