// The stored form of a run: one folder, whose files docs/architecture.md describes. An exported file holds the same.

import path from "node:path";
import * as v from "valibot";
import { OutcomeSchema } from "../../api/outcome";
import { lazy } from "../../base/collections";
import { UserError } from "../../base/errors";
import { InputFile } from "../../base/inputFile";
import { readSnapshot } from "../../read/locate/runtime/files";
import { fingerprintOf } from "../../read/perf/fingerprint";

/** It goes up only when an older asmheat would misread a run. New fields and files leave it as it is. */
export const FORMAT = 1;

/** The files of a run. Those from `name` on can change. Each is a file of its own, so that two writers never undo each other. */
export const RunFile = {
  manifest: "run.json",
  contents: "contents.json",
  recording: "perf.data",
  binaries: "binaries",
  sources: "sources",
  name: "name.txt",
  notes: "notes.txt",
  pinned: "pinned",
  results: "results",
} as const;

export const ID_PATTERN = /^[0-9a-f]{8}$/;
export const RESULT_KIND = /^[a-z][a-z0-9-]{0,39}$/;
export const MAX_JSON_BYTES = 64 * 2 ** 20;

const count = (): v.GenericSchema<number> => v.pipe(v.number(), v.safeInteger(), v.minValue(0));

const manifestSchema = lazy(() =>
  v.object({
    format: v.literal(FORMAT),
    id: v.pipe(v.string(), v.regex(ID_PATTERN)),
    time: v.pipe(
      v.string(),
      v.isoTimestamp(),
      v.check((time) => !Number.isNaN(Date.parse(time))),
    ),
    /** The version that wrote it. */
    asmheat: v.string(),
    host: v.string(),
    command: v.array(v.string()),
    target: v.optional(v.string()),
    function: v.optional(v.string()),
    project: v.string(),
    /** `environment` is a short hash of the variables that were set. `isTimed`: the clock or the user ended it. */
    launch: v.optional(
      v.object({ environment: v.string(), cwd: v.optional(v.string()), isTimed: v.boolean() }),
    ),
    outcome: v.optional(OutcomeSchema),
    bytes: count(),
    /** It came in an exported file, so its binaries are only what they claim to be. */
    isImported: v.optional(v.boolean()),
    recording: v.optional(v.object({ event: v.string(), samples: count(), hottest: v.nullable(v.string()) })),
  }),
);

const contentsSchema = lazy(() => {
  const name = v.pipe(v.string(), v.check(isRunFileName));
  return v.object({
    /** See `fingerprintOf`. */
    fingerprint: v.string(),
    /** What the recorder had to say, which the recording does not tell. */
    problems: v.array(v.object({ code: v.string(), message: v.string() })),
    binaries: v.array(v.object({ name, bytes: count() })),
    /** `isSuspect`: the file was already newer than the build when it was kept. */
    sources: v.array(v.object({ name, bytes: count(), file: v.string(), isSuspect: v.boolean() })),
  });
});

export type Manifest = v.InferOutput<ReturnType<typeof manifestSchema>>;
export type Contents = v.InferOutput<ReturnType<typeof contentsSchema>>;

/** The run is sound, as far as we know, but is not ours to read or to trim. */
export class NewerFormatError extends UserError {}

/** `what` names the run at the start of a sentence. */
export function readManifest(folder: string, what: string): Manifest {
  const json = readJson(path.join(folder, RunFile.manifest), what, v.looseObject({ format: v.number() }));
  if (json.format > FORMAT) {
    throw new NewerFormatError(
      `${what} is in format ${json.format}, from a newer asmheat. This one reads format ${FORMAT}: update it.`,
    );
  }
  return checked(json, RunFile.manifest, what, manifestSchema());
}

export function readContents(folder: string, what: string): Contents {
  return readJson(path.join(folder, RunFile.contents), what, contentsSchema());
}

export function readJson<S extends v.GenericSchema>(file: string, what: string, schema: S): v.InferOutput<S> {
  const name = path.basename(file);
  const text = readText(file, MAX_JSON_BYTES);
  if (text === undefined) throw damaged(what, `its ${name} is missing or unreadable`);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw damaged(what, `its ${name} is not JSON`);
  }
  return checked(json, name, what, schema);
}

function checked<S extends v.GenericSchema>(
  json: unknown,
  name: string,
  what: string,
  schema: S,
): v.InferOutput<S> {
  const result = v.safeParse(schema, json, { abortEarly: true });
  if (result.success) return result.output;
  throw damaged(what, `its ${name} has no valid ${v.getDotPath(result.issues[0]) ?? "content"}`);
}

export function damaged(what: string, cause: string): UserError {
  return new UserError(`${what} is damaged: ${cause}. Delete it, and record or copy it again.`);
}

/** Without a byte order mark, and with plain line ends: people edit notes in place. */
export function readText(file: string, maxBytes: number): string | undefined {
  const bytes = readSnapshot(file, maxBytes)?.bytes;
  return bytes && new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
}

/** Undefined if it cannot be read. */
export function fingerprintAt(file: string): string | undefined {
  const input = InputFile.tryOpen(file);
  try {
    return input && fingerprintOf(input)();
  } finally {
    input?.close();
  }
}

export function toJson(value: unknown): string {
  return `${JSON.stringify(value, undefined, 2)}\n`;
}

/** Whether a path, with forward slashes, stays inside a run's folder on every system. */
export function isRunFileName(name: string): boolean {
  const parts = name.split("/");
  return parts.length <= 3 && parts.every((part) => !/^[. ]*$|[\\:\0]/.test(part));
}
