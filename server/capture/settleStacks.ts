// The last step of taking whole stacks: the copies are unwound, and the recording is replaced by one without them.

import { BinaryStore } from "../binary/store";
import { readHeader } from "../perf/header";
import { rewriteRecording } from "../perf/rewrite/rewrite";
import { settle, takesCopies } from "../perf/rewrite/settle";
import type { Profile } from "../profile/profile";
import { UnwindTables } from "../profile/stacks/unwindTables";
import type { Problem } from "../protocol";
import { explain, isSystemError } from "../support/errors";
import { InputFile } from "../support/inputFile";
import type { Task } from "../support/task";
import { fillWhole } from "../support/wholeFile";
import { COPY_EVENT_PREFIX } from "./stackCopies";

/**
 * The binaries must be on this machine by now. `isRewritten` tells that the profile must be read again. Where the
 * new file cannot be written, the recording stays as it is.
 */
export async function settleStacks(
  profile: Profile,
  task: Task,
): Promise<{ isRewritten: boolean; problems: Problem[] }> {
  const { recording } = profile;
  if (!hasCopies(recording.path)) return { isRewritten: false, problems: [] };
  const tables = new UnwindTables(profile.origin.binaryPaths ?? [], new BinaryStore());
  const rewriting = { step: "Unwinding stacks", findRule: tables.open(recording), write: settle };
  try {
    await fillWhole(recording.path, (file) => rewriteRecording(recording, file, rewriting, task));
    return { isRewritten: true, problems: [] };
  } catch (error) {
    if (!isSystemError(error)) throw error;
    const message =
      `The call stacks were not unwound. ${explain(error)} The recording still holds copies of the ` +
      `program's stack, as the events ${COPY_EVENT_PREFIX}*. Make room, and record again.`;
    return { isRewritten: false, problems: [{ code: "stacks-not-settled", message }] };
  } finally {
    tables.close();
  }
}

function hasCopies(recording: string): boolean {
  const file = InputFile.tryOpen(recording);
  try {
    return file !== undefined && readHeader(file).metadata.attributes.some(takesCopies);
  } finally {
    file?.close();
  }
}
