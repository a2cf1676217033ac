// The runs that are kept: the way in to this folder. They are the user's data, and so are not in the cache.
// A run appears and goes by one rename, so there are no locks, and a kill leaves only a `.partial` folder.

import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { version } from "../../../package.json";
import type { RunChanges, RunSummary, UnreadableRun } from "../../api/runs";
import { copyOpenFile } from "../../base/copyFile";
import { UserError } from "../../base/errors";
import { InputFile, realPath, unlessUnreadable } from "../../base/inputFile";
import { folderBytes, removeFolder } from "../../base/partialFolder";
import { listSome } from "../../base/text";
import { walkFiles } from "../../base/walk";
import { partialPathIn, PRIVATE, removeAbandoned, writeWhole } from "../../base/wholeFile";
import { runsOverCap } from "./cap";
import { FORMAT, ID_PATTERN, type Manifest, NewerFormatError, readText, RunFile, toJson } from "./format";
import { factsOf, type RunFacts, type RunOrigin } from "./origin";
import { checkedName, PINNED_TEXT, RESERVED_NAME, resultName, resultText, Run } from "./run";

/** package.json makes the editor open the sources below it read-only. */
const LAYOUT = "runs-v1";
const BASELINES = "baselines";
const LIMIT = "limit.txt";
const MAX_SETTING_BYTES = 64;
const DEFAULT_LIMIT_MEBIBYTES = 10 * 1024;
const MIN_ID_PREFIX = 4;

export interface RunMarks {
  name?: string;
  isPinned?: boolean;
}

function runsFolder(): string {
  const base = process.env.XDG_DATA_HOME;
  const data = base && path.isAbsolute(base) ? base : path.join(os.homedir(), ".local", "share");
  return path.join(data, "asmheat", LAYOUT);
}

export class RunStore {
  /** `project` is the folder that the user works in. New runs belong to it, and it has its own baseline. */
  constructor(
    readonly project = process.cwd(),
    readonly folder = runsFolder(),
  ) {}

  /** Newest first. */
  list(): { runs: Run[]; unreadable: UnreadableRun[] } {
    const runs: Run[] = [];
    const unreadable: UnreadableRun[] = [];
    for (const id of this.ids()) {
      try {
        runs.push(this.get(id));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        const code = error instanceof NewerFormatError ? "run-too-new" : "run-damaged";
        // Another process may have just deleted it.
        if (this.has(id)) unreadable.push({ id, code, message: error.message });
      }
    }
    runs.sort((a, b) => Date.parse(b.manifest.time) - Date.parse(a.manifest.time));
    return { runs, unreadable };
  }

  summaries(runs = this.list().runs): RunSummary[] {
    const baselineId = this.baselineId();
    return runs.map((run) => run.summary(baselineId));
  }

  get(id: string): Run {
    if (this.has(id)) return new Run(path.join(this.folder, id));
    throw new UserError(`There is no run "${id}". It may have been deleted. "asmheat runs" lists them.`);
  }

  /**
   * The ids of the runs that a word means, newest first: `last`, `last~N`, `baseline`, an id, a name, or the start of
   * an id. Only the runs that are `isWanted` count towards `last`.
   */
  idsFor(text: string, isWanted: (run: Run) => boolean = () => true): string[] {
    if (this.has(text)) return [text];
    if (text === "baseline") return [this.requireBaseline().id];
    const { runs } = this.list();
    const last = RESERVED_NAME.exec(text);
    if (last) return [nthLast(runs.filter(isWanted), Number(last[1] ?? 0), text).id];
    const named = runs.filter(({ name }) => name === text.trim().normalize()).map(({ id }) => id);
    if (named.length > 0 || text.length < MIN_ID_PREFIX) return named;
    const ids = this.ids().filter((id) => id.startsWith(text));
    if (ids.length <= 1) return ids;
    throw new UserError(`"${text}" starts the ids of several runs: ${listSome(ids)}. Give more of it.`);
  }

  /** As `idsFor` reads the word. Of several runs with one name, it means the newest. */
  resolve(text: string): Run {
    return this.get(this.idsFor(text).at(0) ?? text);
  }

  /** The baseline of the project, or else of the nearest folder above it that has one. */
  baseline(): Run | undefined {
    const id = this.baselineId();
    return id === undefined ? undefined : this.get(id);
  }

  change(run: Run, { name, notes, pinned, baseline }: RunChanges): void {
    if (name !== undefined) run.rename(name);
    if (notes !== undefined) run.setNotes(notes);
    if (pinned !== undefined) run.setPinned(pinned);
    if (baseline !== undefined) this.setBaseline(run, baseline);
  }

  async delete(id: string): Promise<void> {
    if (this.has(id)) await removeFolder(path.join(this.folder, id));
  }

  /** It also answers for a run that cannot be read. */
  isPinned(id: string): boolean {
    return fs.existsSync(path.join(this.folder, id, RunFile.pinned));
  }

  /** A run with no recording. `results` are plain JSON, by kind. */
  async addResults(origin: RunOrigin, results: Record<string, unknown>): Promise<Run> {
    return this.add(origin, async (folder) => {
      await fs.promises.mkdir(path.join(folder, RunFile.results));
      for (const [kind, result] of Object.entries(results))
        writeWhole(path.join(folder, resultName(kind)), resultText(result));
      return factsOf(origin);
    });
  }

  /** `fill` writes the run's files into a folder that nobody sees until it is whole. Then old runs make room. */
  async add({ name, isPinned }: RunMarks, fill: (folder: string) => Promise<RunFacts>): Promise<Run> {
    const partial = partialPathIn(this.folder);
    const id = randomBytes(4).toString("hex");
    await fs.promises.mkdir(partial, { recursive: true, mode: 0o700 });
    try {
      const facts = await fill(partial);
      if (name) writeWhole(path.join(partial, RunFile.name), checkedName(name));
      if (isPinned) writeWhole(path.join(partial, RunFile.pinned), PINNED_TEXT);
      const bytes = folderBytes(partial);
      const manifest: Manifest = {
        ...facts,
        format: FORMAT,
        id,
        asmheat: version,
        project: this.project,
        bytes,
      };
      writeWhole(path.join(partial, RunFile.manifest), toJson(manifest));
      await fs.promises.rename(partial, path.join(this.folder, id));
    } finally {
      await fs.promises.rm(partial, { recursive: true, force: true });
    }
    const run = this.get(id);
    await this.trim(id);
    await this.unshareRecordings();
    return run;
  }

  /** Gives each run its own copy of its recording. A copy that does not fit on the disk is tried again the next time. */
  async unshareRecordings(): Promise<void> {
    for (const id of this.ids())
      await unshare(path.join(this.folder, id, RunFile.recording)).catch(() => undefined);
  }

  get limitMebibytes(): number {
    const limit = Number(readText(path.join(this.folder, LIMIT), MAX_SETTING_BYTES));
    return limit >= 1 ? limit : DEFAULT_LIMIT_MEBIBYTES;
  }

  /** It is kept with the runs, so that the editor and the command line cannot disagree. It deletes nothing yet. */
  setLimit(mebibytes: number): void {
    if (!Number.isSafeInteger(mebibytes) || mebibytes < 1)
      throw new UserError("The limit is a whole number of MiB above 0.");
    this.write(path.join(this.folder, LIMIT), `${mebibytes}\n`);
  }

  private async trim(newId: string): Promise<void> {
    removeAbandoned(this.folder);
    const baselines = new Set([...walkFiles(path.join(this.folder, BASELINES))].map(readId));
    const loose = this.list().runs.filter((run) => !run.isExempt && !baselines.has(run.id));
    for (const run of runsOverCap(loose, this.limitMebibytes * 2 ** 20))
      if (run.id !== newId && !run.isExempt) await this.delete(run.id);
  }

  private requireBaseline(): Run {
    const run = this.baseline();
    if (run) return run;
    throw new UserError(`${this.project} has no baseline. Set one with "asmheat runs baseline RUN".`);
  }

  private baselineId(): string | undefined {
    return this.baselineFiles()
      .map(readId)
      .find((id) => this.has(id));
  }

  private setBaseline(run: Run, isBaseline: boolean): void {
    const files = this.baselineFiles();
    if (run.exportedFile !== undefined)
      throw new UserError(`${run.exportedFile} is an exported run. Import it to make it the baseline.`);
    if (isBaseline) this.write(files[0], `${run.id}\n`);
    else for (const file of files) if (readId(file) === run.id) this.write(file, "");
  }

  /** The project's own, and then those of the folders above it. */
  private baselineFiles(): string[] {
    const folders = [realPath(this.project)];
    while (path.dirname(folders[0]) !== folders[0]) folders.unshift(path.dirname(folders[0]));
    return folders
      .reverse()
      .map((folder) => path.join(this.folder, BASELINES, createHash("sha256").update(folder).digest("hex")));
  }

  private write(file: string, text: string): void {
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    writeWhole(file, text, PRIVATE, this.folder);
  }

  private ids(): string[] {
    return (unlessUnreadable(() => fs.readdirSync(this.folder)) ?? []).filter((name) =>
      ID_PATTERN.test(name),
    );
  }

  private has(id: string): boolean {
    return ID_PATTERN.test(id) && fs.existsSync(path.join(this.folder, id));
  }
}

/** Format 1 allows a recording to be a hard link to the user's `perf.data`. Writing over that would destroy the run. */
async function unshare(recording: string): Promise<void> {
  const file = InputFile.tryOpen(recording);
  try {
    if (file && file.stats.nlink > 1) await copyOpenFile(file, file.path);
  } finally {
    file?.close();
  }
}

function nthLast(runs: Run[], back: number, text: string): Run {
  const run = runs.at(back);
  if (run) return run;
  const kept = runs.length === 0 ? "none is kept" : `the oldest is last~${runs.length - 1}`;
  throw new UserError(`There is no run "${text}": ${kept}. Each recording becomes a run.`);
}

function readId(file: string): string {
  return readText(file, MAX_SETTING_BYTES)?.trim() ?? "";
}
