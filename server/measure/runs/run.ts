// One run, in the store or unpacked from an exported file. What the user can change is read afresh on each use.

import fs from "node:fs";
import path from "node:path";
import type * as v from "valibot";
import { MAX_NOTES_BYTES } from "../../api/constants";
import type { RunSummary } from "../../api/runs";
import { runTitle } from "../../api/runText";
import { lazy } from "../../base/collections";
import { UserError } from "../../base/errors";
import { unlessUnreadable } from "../../base/inputFile";
import type { Problem } from "../../base/problem";
import { countOf, formatSize, printable } from "../../base/text";
import { PRIVATE, writeWhole } from "../../base/wholeFile";
import { BinaryStore } from "../../read/locate/binaries/store";
import type { KeptSources } from "../../read/locate/source/finder";
import {
  type Contents,
  damaged,
  fingerprintAt,
  type Manifest,
  MAX_JSON_BYTES,
  readContents,
  readJson,
  readManifest,
  readText,
  RESULT_KIND,
  RunFile,
} from "./format";

export const MAX_NAME_LENGTH = 100;
export const PINNED_TEXT = "pinned\n";
/** The words that already mean a run. */
export const RESERVED_NAME = /^(?:baseline|last(?:~(\d+))?)$/;

export class Run {
  readonly manifest: Manifest;
  readonly contents = lazy<Contents>(() => readContents(this.folder, this.what));
  private readonly what: string;

  /** Throws if it is damaged or too new. `exportedFile` is where it was unpacked from, and makes it read-only. */
  constructor(
    readonly folder: string,
    readonly exportedFile?: string,
  ) {
    this.what = exportedFile ?? `Run ${path.basename(folder)}`;
    this.manifest = readManifest(folder, this.what);
  }

  /** In the store that is its folder's name, even if the user has copied the folder. */
  get id(): string {
    return this.exportedFile === undefined ? path.basename(this.folder) : this.manifest.id;
  }

  /** What `openProfile` takes to open it. */
  get path(): string {
    return this.exportedFile ?? this.folder;
  }

  get name(): string | undefined {
    return printable(readText(this.fileAt(RunFile.name), MAX_NOTES_BYTES)?.trim() ?? "") || undefined;
  }

  /** Something short to call it by. */
  get title(): string {
    const { command, target = null, time } = this.manifest;
    return runTitle({ name: this.name ?? null, command, target, time });
  }

  /** What to call it on the command line, where the user may have to name it again. */
  get reference(): string {
    return this.name ?? `run ${this.id}`;
  }

  get notes(): string {
    return readText(this.fileAt(RunFile.notes), MAX_NOTES_BYTES) ?? "";
  }

  get isPinned(): boolean {
    return fs.existsSync(this.fileAt(RunFile.pinned));
  }

  /** From the size cap: the user has pinned it, named it, or begun notes on it, which an editor may not have saved yet. */
  get isExempt(): boolean {
    return [RunFile.pinned, RunFile.name, RunFile.notes].some((file) => fs.existsSync(this.fileAt(file)));
  }

  get hasRecording(): boolean {
    return this.manifest.recording !== undefined;
  }

  get resultKinds(): string[] {
    const names = unlessUnreadable(() => fs.readdirSync(this.fileAt(RunFile.results))) ?? [];
    const kinds = names.filter((name) => name.endsWith(".json")).map((name) => path.basename(name, ".json"));
    return kinds.filter((kind) => RESULT_KIND.test(kind)).sort();
  }

  /** Undefined if none is attached. One that does not fit the schema is a `UserError`. */
  result<S extends v.GenericSchema>(kind: string, schema: S): v.InferOutput<S> | undefined {
    const file = this.fileAt(resultName(kind));
    return fs.existsSync(file) ? readJson(file, this.what, schema) : undefined;
  }

  /** Replaces an earlier result of the same kind. */
  attach(kind: string, result: unknown): void {
    this.write(resultName(kind), resultText(result));
  }

  rename(name: string): void {
    this.write(RunFile.name, checkedName(name));
  }

  setNotes(notes: string): void {
    if (Buffer.byteLength(notes) > MAX_NOTES_BYTES)
      throw new UserError(`Notes can hold ${formatSize(MAX_NOTES_BYTES)}. Shorten them.`);
    this.write(RunFile.notes, notes);
  }

  /** For an editor to change them in place. */
  notesFile(): string {
    const file = this.fileAt(RunFile.notes);
    fs.appendFileSync(file, "", { mode: 0o600 });
    return file;
  }

  setPinned(isPinned: boolean): void {
    this.write(RunFile.pinned, isPinned ? PINNED_TEXT : "");
  }

  summary(baselineId?: string): RunSummary {
    const { time, host, command, target, project, recording, outcome, bytes } = this.manifest;
    return {
      id: this.id,
      path: this.path,
      name: this.name ?? null,
      time,
      host,
      command,
      target: target ?? null,
      function: this.manifest.function ?? null,
      project,
      recording: recording ?? null,
      outcome: outcome ?? null,
      results: this.resultKinds,
      notes: this.notes,
      pinned: this.isPinned,
      baseline: this.id === baselineId,
      bytes,
    };
  }

  /** `name` has forward slashes. */
  fileAt(name: string): string {
    return path.join(this.folder, name);
  }

  /** The path of its perf.data. It is checked, since the user can reach the folder. */
  requireRecording(): string {
    if (!this.hasRecording) {
      const fix = this.exportedFile ? "Import it to see those." : "Name a run that was recorded.";
      const kinds = this.resultKinds.join(" and ") || "nothing";
      throw new UserError(`${this.what} has no recording: it holds ${kinds}. ${fix}`);
    }
    const file = this.fileAt(RunFile.recording);
    const fingerprint = fingerprintAt(file);
    if (fingerprint === this.contents().fingerprint) return file;
    throw damaged(this.what, `its recording ${fingerprint ? "was overwritten or cut short" : "is missing"}`);
  }

  /** Hottest first: each as the compiler named it, and the path of its copy. */
  sourceFiles(): { file: string; path: string }[] {
    const sources = this.hasRecording ? this.contents().sources : [];
    return sources.map(({ file, name }) => ({ file, path: this.fileAt(name) }));
  }

  /** Its own binaries, and then the cache's. */
  binaries(): BinaryStore {
    return new BinaryStore().behind(this.fileAt(RunFile.binaries));
  }

  sources(): KeptSources {
    return new Map(
      this.contents()
        .sources.filter((source) => this.isWhole(source))
        .map(({ name, isSuspect }) => [
          path.posix.relative(RunFile.sources, name),
          { path: this.fileAt(name), isSuspect },
        ]),
    );
  }

  /** Files that were removed or cut short since. The rest of the run still opens. */
  lossProblems(): Problem[] {
    const { binaries, sources } = this.contents();
    const lost = [...binaries, ...sources].filter((entry) => !this.isWhole(entry)).length;
    if (lost === 0) return [];
    const message =
      `${this.what} has lost ${countOf(lost, "kept file")}, ` +
      "so some code or source may be missing, or be today's. Record it again.";
    return [{ code: "run-incomplete", message }];
  }

  private isWhole({ name, bytes }: { name: string; bytes: number }): boolean {
    return unlessUnreadable(() => fs.statSync(this.fileAt(name)).size) === bytes;
  }

  /** Empty text removes the file. All writing passes through the store's own folder, which editors watch. */
  private write(name: string, text: string): void {
    if (this.exportedFile !== undefined)
      throw new UserError(
        `${this.exportedFile} is an exported run, which cannot be changed. Import it first.`,
      );
    if (!fs.existsSync(this.folder)) throw new UserError(`${this.what} has been deleted.`);
    const file = this.fileAt(name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    writeWhole(file, text, PRIVATE, path.dirname(this.folder));
    if (text === "") fs.rmSync(file, { force: true });
  }
}

export function checkedName(given: string): string {
  const name = given.trim().normalize();
  if (name.length > MAX_NAME_LENGTH || printable(name) !== name)
    throw new UserError(`A run's name is one line of at most ${MAX_NAME_LENGTH} characters.`);
  if (RESERVED_NAME.test(name)) throw new UserError(`"${name}" already means a run. Choose another name.`);
  return name;
}

export function resultName(kind: string): string {
  if (!RESULT_KIND.test(kind)) throw new Error(`"${kind}" cannot be a kind of result`);
  return `${RunFile.results}/${kind}.json`;
}

export function resultText(result: unknown): string {
  const text = JSON.stringify(result);
  if (Buffer.byteLength(text) <= MAX_JSON_BYTES) return text;
  throw new UserError(`The result is over ${formatSize(MAX_JSON_BYTES)}, which is too large to keep.`);
}
