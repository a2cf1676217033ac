// What of a run may go to someone else: its recording rewritten, and no secret in the files that describe it.

import fs from "node:fs";
import path from "node:path";
import * as v from "valibot";
import { InputFile } from "../../base/inputFile";
import { withoutSecrets } from "../../base/secrets";
import type { Task } from "../../base/task";
import { Profile } from "../../profile/profile";
import { UnwindTables } from "../../profile/stacks/unwindTables";
import { moduleName } from "../../read/locate/runtime/kernel/kernelCode";
import { kernelBuildId } from "../../read/locate/runtime/kernel/thisMachine";
import { Feature } from "../../read/perf/format";
import { KERNEL_PATH, type RecordedModule } from "../../read/perf/modules";
import { KERNEL_BASE, KernelMover } from "../../read/perf/rewrite/kernel";
import { type Rewriting, rewriteRecording } from "../../read/perf/rewrite/rewrite";
import { kernelBuildIdEntry, scrub } from "../../read/perf/rewrite/scrub";
import { type Contents, fingerprintAt, RunFile, toJson } from "./format";
import { resultName, resultText, type Run } from "./run";

/** By name in the run: a file to copy, or the bytes themselves. */
export type Entries = Map<string, string | Buffer>;

/** The symbol that every list of the kernel's has, after at most some hundred others. */
const KERNEL_LIST = /^[0-9a-f]{8,16} [A-Za-z] _s?text$/m;
const KERNEL_LIST_HEAD_BYTES = 2 ** 16;

/** `scratch` is an empty file for the rewritten recording. Those that can change come last, where `fingerprintOf` sees it. */
export async function shareableEntries(
  run: Run,
  scratch: string,
  omitsSource: boolean,
  task: Task,
): Promise<Entries> {
  const manifest = { ...run.manifest, command: withoutSecrets(run.manifest.command) };
  const entries: Entries = new Map([[RunFile.manifest, Buffer.from(toJson(manifest))]]);
  if (run.hasRecording) await addRecording(entries, run, scratch, omitsSource, task);
  for (const kind of run.resultKinds) entries.set(resultName(kind), shareableResult(run, kind));
  for (const name of [RunFile.name, RunFile.notes]) entries.set(name, run.fileAt(name));
  return new Map([...entries].filter(([, content]) => typeof content !== "string" || fs.existsSync(content)));
}

async function addRecording(
  entries: Entries,
  run: Run,
  scratch: string,
  omitsSource: boolean,
  task: Task,
): Promise<void> {
  const { oldList, newList } = await scrubRecording(run, scratch, task);
  const kept = run.contents();
  const binaries = kept.binaries.filter(({ name }) => name !== oldList && !isKernelList(run.fileAt(name)));
  const sources = omitsSource ? [] : kept.sources;
  const contents: Contents = {
    ...kept,
    fingerprint: fingerprintAt(scratch) ?? "",
    binaries: [...binaries, ...(newList ? [{ name: newList.name, bytes: newList.text.length }] : [])],
    sources,
  };
  entries.set(RunFile.contents, Buffer.from(toJson(contents))).set(RunFile.recording, scratch);
  for (const { name } of [...binaries, ...sources]) entries.set(name, run.fileAt(name));
  if (newList) entries.set(newList.name, newList.text);
}

/** The list of the kernel's symbols that the run may have, by its name there, and the one that takes its place. */
interface KernelLists {
  oldList?: string;
  newList?: { name: string; text: Buffer };
}

async function scrubRecording(run: Run, destination: string, task: Task): Promise<KernelLists> {
  const profile = await Profile.read(run.requireRecording(), {}, task, run.binaries());
  const tables = new UnwindTables([], run.binaries());
  try {
    const modules = new Map(profile.modules.map((module) => [module.recorded.index, module]));
    const kernel = profile.recording.modules.find((module) => module.path === KERNEL_PATH);
    const lists: KernelLists = { oldList: kernel && listName(profile, kernel) };
    const write: Rewriting["write"] = async (input, descriptor) => {
      const mover = new KernelMover(input.sideband, (index) => modules.get(index)?.binary);
      const written = await scrub(input, descriptor, mover);
      if (kernel && mover.hasNames) lists.newList = nameKernel(profile, kernel, mover, written.features);
      return written;
    };
    const rewriting = { step: "Removing private data", findRule: tables.open(profile.recording), write };
    await rewriteRecording(profile.recording, destination, rewriting, task);
    return lists;
  } finally {
    tables.close();
    profile.close();
  }
}

/** A list is found by the kernel's build id. A recording with none has names only on its own boot, so that id is ours. */
function nameKernel(
  profile: Profile,
  kernel: RecordedModule,
  mover: KernelMover,
  features: Map<number, Buffer>,
): KernelLists["newList"] {
  const buildId = kernel.buildId ?? kernelBuildId();
  const symbol = kernel.placement?.symbol;
  const name = listName(profile, {
    ...kernel,
    buildId,
    placement: { start: KERNEL_BASE, offset: KERNEL_BASE },
  });
  if (!buildId || !symbol || !name) return undefined;
  if (!kernel.buildId) {
    const table = features.get(Feature.buildId) ?? Buffer.alloc(0);
    features.set(Feature.buildId, Buffer.concat([kernelBuildIdEntry(buildId), table]));
  }
  return {
    name,
    text: Buffer.from(
      mover.symbolList(symbol, (module) => moduleName(module.path)),
      "latin1",
    ),
  };
}

function listName({ runtime }: Profile, kernel: RecordedModule): string | undefined {
  const file = runtime?.kept.kallsyms(kernel);
  return file && `${RunFile.binaries}/${path.basename(file)}`;
}

/** A list under any other name is of no use, but would tell as much. */
function isKernelList(file: string): boolean {
  const input = InputFile.tryOpen(file);
  try {
    const head = input?.read(0, Math.min(input.size, KERNEL_LIST_HEAD_BYTES)).toString("latin1") ?? "";
    return /^[0-9a-f]{8}/.test(head) && KERNEL_LIST.test(head);
  } finally {
    input?.close();
  }
}

function shareableResult(run: Run, kind: string): Buffer {
  const result = run.result(kind, v.unknown());
  const hasCommand = v.is(v.looseObject({ command: v.array(v.string()) }), result);
  return Buffer.from(
    resultText(hasCommand ? { ...result, command: withoutSecrets(result.command) } : result),
  );
}
