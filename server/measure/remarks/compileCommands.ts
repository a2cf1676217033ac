// Finds the command that compiles a C or C++ file, in a compilation database or by asking Ninja.

import fs from "node:fs";
import path from "node:path";
import { split } from "shlex";
import * as v from "valibot";
import { unlessRefused, UserError } from "../../base/errors";
import { realPath } from "../../base/inputFile";
import type { Task } from "../../base/task";
import { printedBy } from "../capture/tools";
import { buildFoldersIn, isInside, nearestWith, ownBuildsFolder, textOf } from "../project";
import { unmirrored } from "../targets/mirror";

export interface CompileCommand {
  directory: string;
  words: string[];
}

const DATABASE = "compile_commands.json";

const DatabaseSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.array(
    v.object({
      directory: v.string(),
      file: v.string(),
      arguments: v.optional(v.array(v.string())),
      command: v.optional(v.string()),
    }),
  ),
);

/** There is one for each build of `file` in the project. The builds that are nearest to `binary` come first. */
export async function compileCommandsFor(
  file: string,
  project: string,
  binary: string,
  task: Task,
): Promise<CompileCommand[]> {
  const distanceTo = (folder: string): number => path.relative(folder, binary).split(path.sep).length;
  const commands: CompileCommand[] = [];
  const own = isInside(realPath(ownBuildsFolder()), binary)
    ? nearestWith(DATABASE, path.dirname(binary))
    : undefined;
  for (const folder of [...(own ? [own] : []), ...buildFoldersIn(project)].sort(
    (a, b) => distanceTo(a) - distanceTo(b),
  )) {
    const text = await databaseIn(folder, task);
    if (text !== undefined) commands.push(...commandsIn(text, folder, file));
  }
  return commands;
}

async function databaseIn(folder: string, task: Task): Promise<string | undefined> {
  const text = textOf(path.join(folder, DATABASE));
  if (text !== undefined) return unmirrored(text);
  if (!fs.existsSync(path.join(folder, "build.ninja"))) return undefined;
  return unlessRefused(() => printedBy(["ninja", "-t", "compdb"], folder, task, { stream: "stdout" }));
}

function commandsIn(text: string, folder: string, file: string): CompileCommand[] {
  const parsed = v.safeParse(DatabaseSchema, text);
  const damage = (): UserError =>
    new UserError(`${path.join(folder, DATABASE)} is not a compilation database. Generate it again.`);
  if (!parsed.success) throw damage();
  return parsed.output.flatMap((entry) => {
    const directory = path.resolve(folder, entry.directory);
    const isOfFile =
      path.basename(entry.file) === path.basename(file) &&
      realPath(path.resolve(directory, entry.file)) === file;
    try {
      return isOfFile ? { directory, words: entry.arguments ?? split(entry.command ?? "") } : [];
    } catch {
      throw damage();
    }
  });
}
