// The one way from a function to its instructions and their analysis. Each step is made once.

import { setImmediate as nextTurn } from "node:timers/promises";
import type { View } from "../../api/profile";
import { getOrCreate } from "../../base/collections";
import { orRefusal, UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { printable } from "../../base/text";
import { annotate, type Annotation } from "../../profile/annotation";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { type AnalyzedFunction, analyzeFunction } from "./analyzedFunction";

type CoreOptions = Pick<View, "core" | "isCoreOptional">;

export type Analyze = (subject: ProfiledFunction) => Promise<AnalyzedFunction | UserError>;

export class Analyses {
  private readonly annotations = new Map<ProfiledFunction, Promise<Annotation>>();
  /** Only the analysis for the latest core is kept. */
  private readonly analyzed = new Map<
    ProfiledFunction,
    { core?: string; result: Promise<AnalyzedFunction> }
  >();

  constructor(private readonly profile: Profile) {}

  annotation(subject: ProfiledFunction): Promise<Annotation> {
    return getOrCreate(this.annotations, subject, () => annotate(this.profile, subject));
  }

  has(subject: ProfiledFunction): boolean {
    return this.analyzed.has(subject);
  }

  /** Throws a `UserError` for a function that cannot be disassembled. */
  async of(subject: ProfiledFunction, { core, isCoreOptional }: CoreOptions): Promise<AnalyzedFunction> {
    let known = this.analyzed.get(subject);
    if (!known || known.core !== core) {
      known = { core, result: this.annotation(subject).then((annotation) => analyzeFor(annotation, core)) };
      this.analyzed.set(subject, known);
    }
    const analyzed = await known.result;
    if (analyzed.coreRefusal && !isCoreOptional) throw analyzed.coreRefusal;
    return analyzed;
  }

  /** For a task that looks at many functions. An editor's other requests get their turn between them. */
  inTurns(options: CoreOptions, task: Task): Analyze {
    return async (subject) => {
      task.report?.(`Examining ${printable(subject.label)}`);
      await nextTurn();
      task.signal?.throwIfAborted();
      return orRefusal(() => this.of(subject, options));
    };
  }
}

/** One setting serves binaries of both architectures, so a core that does not fit need not cost the listing. */
async function analyzeFor(annotation: Annotation, core: string | undefined): Promise<AnalyzedFunction> {
  if (core === undefined) return analyzeFunction(annotation);
  const analyzed = await orRefusal(() => analyzeFunction(annotation, core));
  if (!(analyzed instanceof UserError)) return analyzed;
  const problem = {
    code: "core-ignored",
    message: `The setting asmheat.core was ignored. ${analyzed.message}`,
  };
  const fallback = await analyzeFunction({ ...annotation, problems: [...annotation.problems, problem] });
  return { ...fallback, coreRefusal: analyzed };
}
