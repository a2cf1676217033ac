// Builds a C or C++ program again from its source files, for a project with no build system that we can drive.

import path from "node:path";
import { orRefusal, UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { needsOf } from "../../read/binary/dynamic";
import { ElfFile } from "../../read/binary/elf";
import { codeIdOf } from "../../read/binary/sameCode";
import { printedBy } from "../capture/tools";
import { projectOf } from "../project";
import { type CompiledFile, DATABASE_ADVICE, functionSizesIn, guessesFor, listedReplays } from "./remarks";
import type { Replay } from "./replay";

/** A program that ran. `home` is the folder that it ran from, and `units` are in the order in which they were linked. */
interface Original {
  copy: string;
  home: string;
  codeId: string | undefined;
  units: CompiledFile[];
}

/** The compiler's driver adds these by itself. */
const IMPLIED_LIBRARY = /^(libc|ld-linux.*|libgcc_s|libstdc\+\+)\.so/;
const FOR_THE_LINKER = /^--?(target|sysroot|stdlib|pthread|m32)/;
/** The debug info does not tell how a program was linked. */
const LINK_GUESSES = { dynamic: [[], ["-no-pie"]], static: [["-static"]] };

/**
 * Writes the program to `folder` twice: as it was, and with `flags`. A compilation database may be of another build,
 * and the debug info lacks any `-D`, so each is used only if it gives the program that ran.
 */
export async function rebuild(
  original: Original,
  flags: string[],
  project: string,
  folder: string,
  task: Task,
): Promise<{ plain: string; fixed: string }> {
  const ways: Replay[][] = [];
  for (const unit of original.units) {
    ways.push([
      ...(await listedReplays(unit, projectOf(project), task)),
      ...guessesFor(unit, projectOf(project)),
    ]);
    if (ways[ways.length - 1].length === 0)
      throw new UserError(
        `${unit.file} is not in ${project}, and no build there compiles it. Try it from the folder of its project.`,
      );
  }
  const [plain, fixed] = ["plain", "fixed"].map((name) => path.join(folder, name));
  let failure = "Neither a compilation database nor the flags in its debug info give the code that ran.";
  for (let way = 0; way < Math.max(...ways.map(({ length }) => length)); way++) {
    const replays = ways.map((each) => each[Math.min(way, each.length - 1)]);
    const linking = await orRefusal(() => linkingThatFits(original, replays, plain, task));
    if (linking instanceof UserError) failure = way === 0 ? linking.message : failure;
    else if (linking) {
      await link(
        original,
        replays,
        await compile(original, replays, flags, fixed, task),
        [...linking, ...flags],
        fixed,
        task,
      );
      return { plain, fixed };
    }
  }
  throw new UserError(
    `The program cannot be built again outside its own build. ${failure} ${DATABASE_ADVICE}`,
  );
}

async function linkingThatFits(
  original: Original,
  replays: Replay[],
  output: string,
  task: Task,
): Promise<string[] | undefined> {
  const objects = await compile(original, replays, [], output, task);
  for (const guess of LINK_GUESSES[needsOf(original.copy).libraries.length > 0 ? "dynamic" : "static"]) {
    await link(original, replays, objects, guess, output, task);
    const elf = ElfFile.tryOpen(output);
    const isSame = elf !== undefined && codeIdOf(elf) === original.codeId;
    elf?.close();
    if (isSame || (!replays.some(({ isGuess }) => isGuess) && hasSameFunctions(original.copy, output)))
      return guess;
  }
  return undefined;
}

/** A database has no link command, so its program may be laid out in another way, and have functions that were dropped. */
function hasSameFunctions(original: string, built: string): boolean {
  const [ours, theirs] = [functionSizesIn(built), functionSizesIn(original)];
  const shared = [...theirs].filter(([name]) => ours.has(name));
  return shared.length > 0 && shared.every(([name, size]) => ours.get(name) === size);
}

async function compile(
  { units }: Original,
  replays: Replay[],
  flags: string[],
  output: string,
  task: Task,
): Promise<string[]> {
  const objects = replays.map((_, index) => `${output}-${index}.o`);
  for (const [index, { directory, command, env, isGuess }] of replays.entries()) {
    // `__FILE__`, as in an assertion, is the name that the compiler was given.
    const { file, givenName = file } = units[index];
    const naming =
      isGuess && file.endsWith(`/${givenName}`)
        ? [`-fmacro-prefix-map=${file.slice(0, -givenName.length)}=`]
        : [];
    await printedBy([...command(objects[index]), ...naming, ...flags], directory, task, { env });
  }
  return objects;
}

async function link(
  { copy, home }: Original,
  replays: Replay[],
  objects: string[],
  flags: string[],
  output: string,
  task: Task,
): Promise<void> {
  const commands = replays.map(({ command }) => command(""));
  const [driver, ...given] = commands.find(([name]) => name.includes("++")) ?? commands[0];
  const { libraries, folders } = needsOf(copy, home);
  const words = [
    ...[driver, ...given.filter((word) => FOR_THE_LINKER.test(word)), ...objects, ...flags],
    ...folders.flatMap((folder) => [`-L${folder}`, "-Xlinker", `-rpath=${folder}`]),
    ...libraries.filter((name) => !IMPLIED_LIBRARY.test(name)).map((name) => `-l:${name}`),
  ];
  // A flag may turn inline code into a call to the maths library.
  await printedBy([...words, "-Wl,--as-needed", "-lm", "-o", output], replays[0].directory, task);
}
