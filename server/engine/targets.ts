// What a project can run, by name.

import { type ProjectTarget, type Relation, RELATIONS } from "../api/targets";
import { realPath } from "../base/inputFile";
import type { Problem } from "../base/problem";
import type { Task } from "../base/task";
import { casesIn } from "../measure/targets/cases";
import { findTargets, relationOf } from "../measure/targets/targets";

export { noTargets } from "../measure/targets/targets";

/** A function, by one of its lines. */
interface Subject {
  file: string;
  line: number;
  name: string;
}

/** A benchmark is the steadiest work, and a test often the shortest. */
const KINDS_BEST_FIRST: ProjectTarget["kind"][] = ["benchmark", "program", "example", "test"];

/** This runs the project's build tools. With a `subject`, the targets that are likeliest to run it come first. */
export async function listTargets(
  folder: string,
  subject: Subject | undefined,
  task: Task,
): Promise<{ targets: { target: ProjectTarget; relation: Relation }[]; problems: Problem[] }> {
  const { found, problems } = await findTargets(folder, task);
  if (!subject) return { targets: found.map(({ target }) => ({ target, relation: "none" })), problems };
  const place = { ...subject, file: realPath(subject.file) };
  const holders = new Set(
    [...new Set(found.map(({ unit }) => unit))].filter((unit) => unit.holds(place.file)),
  );
  const targets = found.map((each) => ({
    target: each.target,
    relation: holders.has(each.unit) ? relationOf(each, place) : ("none" as const),
  }));
  // A test that does not name the function is less likely to run it than a whole program is.
  const rankOf = ({ target, relation }: (typeof targets)[number]): number =>
    (2 * RELATIONS.indexOf(relation) + Number(target.source !== null)) * KINDS_BEST_FIRST.length +
    KINDS_BEST_FIRST.indexOf(target.kind);
  return { targets: targets.sort((a, b) => rankOf(a) - rankOf(b)), problems };
}

/** The tests and benchmarks in a file's text. It runs nothing. */
export function testsIn(file: string, text: string): { name: string; line: number }[] {
  return casesIn(file, text).map(({ name, line }) => ({ name, line }));
}
