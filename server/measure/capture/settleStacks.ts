// The last step of taking whole stacks: the copies are unwound, and the recording is replaced by one without them.
// What their registers show of the hot code is kept in their place, and so are the callers of the threads that slept.

import { explain, isSystemError } from "../../base/errors";
import { InputFile } from "../../base/inputFile";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { fillWhole } from "../../base/wholeFile";
import type { Profile } from "../../profile/profile";
import { UnwindTables } from "../../profile/stacks/unwindTables";
import { BinaryStore } from "../../read/locate/binaries/store";
import { readCacheSizes } from "../../read/perf/caches";
import { Feature } from "../../read/perf/format";
import { readHeader } from "../../read/perf/header";
import { RegisterSamples } from "../../read/perf/rewrite/registers";
import { rewriteRecording, type Rewriting } from "../../read/perf/rewrite/rewrite";
import { settle, takesCopies } from "../../read/perf/rewrite/settle";
import type { WaitLog } from "../waits/log";
import { SleepUnwinder } from "../waits/unwind";
import { type HostSpeed, registerFindingsOf } from "./registerFindings";
import { COPY_EVENT_PREFIX } from "./stackCopies";
import type { WalkedLoop } from "./walks/walkedTrips";

/**
 * The binaries must be on this machine by now. `isRewritten` tells that the profile must be read again. Where the
 * new file cannot be written, the recording stays as it is.
 */
export async function settleStacks(
  profile: Profile,
  task: Task,
  {
    clockRate,
    waits,
    walks = [],
  }: { clockRate?: HostSpeed["clockRate"]; waits?: WaitLog; walks?: WalkedLoop[] },
): Promise<{ isRewritten: boolean; problems: Problem[] }> {
  const { recording } = profile;
  if (!hasCopies(recording.path)) return { isRewritten: false, problems: [] };
  const tables = new UnwindTables(profile.origin.binaryPaths ?? [], new BinaryStore());
  const problems: Problem[] = [];
  const write: Rewriting["write"] = async (input, descriptor) => {
    const registers = new RegisterSamples(input);
    const written = await settle(input, descriptor, registers);
    const caches = readCacheSizes(input.features.get(Feature.caches));
    // The recording must not be lost for what only adds to it.
    const registerFindings = await registerFindingsOf(
      profile,
      registers.kept,
      { caches, clockRate },
      walks,
    ).catch((error: unknown) => {
      problems.push({
        code: "no-footprints",
        message: `Loops and footprints were not measured. ${explain(error)}`,
      });
      return undefined;
    });
    return {
      ...written,
      registerFindings,
      waits: await waits?.summary(new SleepUnwinder(profile, input.sideband).framesOf),
    };
  };
  const rewriting = { step: "Unwinding stacks", findRule: tables.open(recording), write };
  try {
    await fillWhole(recording.path, (file) => rewriteRecording(recording, file, rewriting, task));
    return { isRewritten: true, problems };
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

export function hasCopies(recording: string): boolean {
  const file = InputFile.tryOpen(recording);
  try {
    return file !== undefined && readHeader(file).metadata.attributes.some(takesCopies);
  } finally {
    file?.close();
  }
}
