// Finds what a Cargo, Go, CMake, .NET or Java project can run, and builds it: the way in to this folder.
// Both run the project's own tools and scripts, so the user must trust it.

import fs from "node:fs";
import path from "node:path";
import type { Launch } from "../../api/measuring";
import type { ProjectTarget, Relation } from "../../api/targets";
import { groupBy } from "../../base/collections";
import { orRefusal, unlessRefused, UserError } from "../../base/errors";
import { realPath, unlessUnreadable } from "../../base/inputFile";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { listSome } from "../../base/text";
import { walkFiles } from "../../base/walk";
import { printedBy } from "../capture/tools";
import { isInside, nearestWith } from "../project";
import { cargoUnits } from "./cargo";
import { cmakeUnits } from "./cmake";
import { dotNetUnits } from "./dotnet";
import { goUnits } from "./go";
import { javaUnits } from "./java";
import type { BuildRequest, Unit } from "./unit";

interface FoundTarget {
  target: ProjectTarget;
  unit: Unit;
  /** Set unless the whole unit runs. */
  only?: Unit["cases"][number];
}

const NO_SOURCES = /^(\..*|node_modules|target|build|bin|obj|out)$/;
const MAX_FILES_SEARCHED = 100_000;
const CMAKE_LISTS = "CMakeLists.txt";
const SYSTEMS = { "Cargo.toml": cargoUnits, "go.mod": goUnits, [CMAKE_LISTS]: cmakeUnits };

/** `folder` is anywhere in the project. A build system that fails is a problem, and the others are still listed. */
export async function findTargets(
  folder: string,
  task: Task,
): Promise<{ found: FoundTarget[]; problems: Problem[] }> {
  const [units, problems]: [Unit[], Problem[]] = [[], []];
  for (const [marker, unitsIn] of Object.entries(SYSTEMS)) {
    const project =
      projectWith(marker, realPath(folder)) ??
      (unitsIn === goUnits ? projectWith("go.work", realPath(folder)) : undefined);
    const listed = project === undefined ? [] : await orRefusal(() => unitsIn(project, task));
    task.signal?.throwIfAborted();
    if (listed instanceof UserError) problems.push({ code: "targets-not-listed", message: listed.message });
    else units.push(...listed);
  }
  units.push(...managedUnits(realPath(folder)));
  const namesakes = groupBy(units, ({ name }) => name);
  const nameOf = ({ name, qualifier }: Unit): string =>
    namesakes.get(name)?.length === 1 ? name : `${name} (${qualifier})`;
  return { found: units.flatMap((unit) => targetsOf(unit, nameOf(unit))), problems };
}

/** These have no one file at the top of a project, so they are looked for below `folder`. */
function managedUnits(folder: string): Unit[] {
  const files: string[] = [];
  for (const file of walkFiles(folder, (name) => !NO_SOURCES.test(name)))
    if (files.push(file) === MAX_FILES_SEARCHED) break;
  const endingIn = (ending: string): string[] => files.filter((file) => file.endsWith(ending));
  return [...dotNetUnits(folder, endingIn(".csproj")), ...javaUnits(folder, endingIn(".java"))];
}

/** A file that someone else left in a folder above, as in /tmp, is not the user's project, and must not be run. */
function projectWith(marker: string, start: string): string | undefined {
  const ownerOf = (file: string): number | undefined => unlessUnreadable(() => fs.statSync(file).uid);
  const isOwn = (folder: string): boolean =>
    folder === start || [ownerOf(start), process.getuid?.()].includes(ownerOf(path.join(folder, marker)));
  const nearest = nearestWith(marker, start);
  if (nearest === undefined || !isOwn(nearest)) return undefined;
  if (marker !== CMAKE_LISTS || nearest === path.dirname(nearest)) return nearest;
  // Every folder of a CMake project may have such a file, and the outermost is the project's.
  const outer = projectWith(marker, path.dirname(nearest));
  const checkout = nearestWith(".git", nearest);
  return outer !== undefined && isOwn(outer) && (!checkout || isInside(checkout, outer)) ? outer : nearest;
}

function targetsOf(unit: Unit, name: string): FoundTarget[] {
  const { kind, system, project } = unit;
  const stem = name.replace(/\.test(?=$| \()/, "");
  return [
    { unit, target: { name, kind, system, project, source: null } },
    ...unit.cases.map((only) => {
      const source = { file: only.file, line: only.line };
      return {
        unit,
        only,
        target: { name: `${stem}/${only.name}`, kind: only.kind, system, project, source },
      };
    }),
  ];
}

/** The end of a name will do, if only one target has it. */
export async function requireTarget(name: string, folder: string, task: Task): Promise<FoundTarget> {
  const { found, problems } = await findTargets(folder, task);
  const wanted = name.trim().normalize();
  const matching = (fits: (own: string) => boolean): FoundTarget[] =>
    found.filter(({ target }) => fits(target.name.normalize()));
  const exact = matching((own) => own === wanted);
  const near =
    exact.length > 0
      ? exact
      : matching(
          (own) => own.startsWith(`${wanted} (`) || ["/", "::"].some((mark) => own.endsWith(mark + wanted)),
        );
  if (near.length === 1 || exact.length > 0) return near[0];
  const names = (some: FoundTarget[]): string => listSome(some.map(({ target }) => `"${target.name}"`));
  const remedy = { kind: "edit-target", field: "target" } as const;
  if (near.length > 1)
    throw new UserError(`"${wanted}" may mean ${names(near)}. Give the whole name.`, remedy);
  if (problems.length > 0) throw new UserError(problems[0].message);
  if (found.length === 0) throw noTargets(folder);
  throw new UserError(
    `There is no target "${wanted}". "asmheat targets" lists them: ${names(found)}.`,
    remedy,
  );
}

export function noTargets(folder: string): UserError {
  return new UserError(
    `No Cargo, Go, CMake, .NET or Java project with anything to run is at ${folder}. Name the program itself instead.`,
  );
}

export async function buildTarget({ unit, only }: FoundTarget, request: BuildRequest): Promise<Launch> {
  const built = await unit.build(request);
  const launch = { ...built, args: [...built.args, ...(only ?? unit).args] };
  if (
    only?.listOption &&
    request.architecture === undefined &&
    !(await listsAny(launch, only.listOption, request.task))
  )
    throw new UserError(
      `${only.name} is not in the program that was built: it may be behind a feature or an #if, or registered under another name. ` +
        `Run the whole of "${unit.name}", and choose it with your own arguments.`,
    );
  return launch;
}

/** A harness that is asked for a test which it lacks runs nothing, and still succeeds. One that cannot list is believed. */
async function listsAny({ program, args, cwd, env }: Launch, option: string, task: Task): Promise<boolean> {
  const listed = await unlessRefused(() =>
    printedBy([program, ...args, option], cwd, task, { env, stream: "stdout" }),
  );
  return listed?.replace(/^(Running main\(\) from|0 tests, 0 benchmarks).*/gm, "").trim() !== "";
}

/** For a target that holds the function. `line` is one of the function's, and only the last part of `name` is looked for. */
export function relationOf(
  { only }: FoundTarget,
  { file, line, name }: { file: string; line: number; name: string },
): Relation {
  if (only?.file === file && line >= only.line && line < only.line + only.body.split("\n").length)
    return "is";
  const word = /[\p{L}\p{N}_]+$/u.exec(name)?.[0];
  return word && only?.body.split(/[^\p{L}\p{N}_]+/u).includes(word) ? "calls" : "holds";
}
