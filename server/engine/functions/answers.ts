// The answers that listings, hovers and pages open with. Each is worked out once.

import type { Answer } from "../../api/explain";
import type { View } from "../../api/profile";
import { getOrCreate } from "../../base/collections";
import { orRefusal, unlessRefused, UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import type { ProfiledFunction } from "../../profile/module";
import { freshnessOf } from "../../read/locate/source/freshness";
import { explanationOf } from "../explain/explain";
import { isLibrary } from "../explain/routines";
import type { Analyze } from "../open/analyses";
import type { OpenProfile } from "../open/openProfile";

/** No longer function is small enough for its calls to be the answer. */
const SMALL_BYTES = 200;
/** A library routine may be waiting for the caller's data, which only its own code shows. */
const MAX_ROUTINES_EXAMINED = 3;

export class Answers {
  /** By core, and then by function. The program's own have none. */
  private readonly known = new Map<string | undefined, Map<ProfiledFunction | undefined, Answer[]>>();

  constructor(private readonly open: OpenProfile) {}

  ofProgram({ core }: View, task: Task): Promise<Answer[]> {
    return this.find(undefined, core, this.open.analyses.inTurns({ core, isCoreOptional: true }, task));
  }

  ofFunction(subject: ProfiledFunction, { core }: View): Promise<Answer[]> {
    const analyze: Analyze = (each) =>
      orRefusal(() => this.open.analyses.of(each, { core, isCoreOptional: true }));
    return this.find(subject, core, sparingly(analyze, subject));
  }

  /** There are none with no recording, or with one that has no measure of time. */
  private async find(
    subject: ProfiledFunction | undefined,
    core: string | undefined,
    analyze: Analyze,
  ): Promise<Answer[]> {
    if (!this.open.profile.isRecorded) return [];
    const known = getOrCreate(this.known, core, () => new Map<ProfiledFunction | undefined, Answer[]>());
    const cached = known.get(subject);
    if (cached) return cached;
    const explanation = await unlessRefused(() => explanationOf(this.open, analyze, subject));
    const answers = explanation?.answers.map((answer) => this.withFreshness(answer)) ?? [];
    known.set(subject, answers);
    return answers;
  }

  /** An editor must not put an answer on a line of a file that changed after the build. */
  private withFreshness(answer: Answer): Answer {
    const { handles } = this.open;
    const { source: line, function: host } = answer;
    const binary = host && handles.function(host.id).module.binary;
    if (!line?.source || !binary) return answer;
    const file = handles.file(line.source);
    return {
      ...answer,
      source: { ...line, source: handles.found(file, freshnessOf(file, binary, line.file)) },
    };
  }
}

/** Of the functions that `subject` calls, it analyses only those that can change the subject's answers. */
function sparingly(analyze: Analyze, subject: ProfiledFunction): Analyze {
  const routines = new Set<ProfiledFunction>();
  const matters = async (callee: ProfiledFunction): Promise<boolean> => {
    if (!callee.routine || callee.routine.end - callee.routine.start <= SMALL_BYTES) return true;
    if (routines.size < MAX_ROUTINES_EXAMINED && isLibrary(callee)) routines.add(callee);
    if (routines.has(callee)) return true;
    // A build with no optimisation is told from all of its hot code.
    const own = await analyze(subject);
    return !(own instanceof UserError) && own.analysis.isUnoptimised();
  };
  return async (each) =>
    each === subject || (await matters(each)) ? analyze(each) : new UserError("It was not examined.");
}
