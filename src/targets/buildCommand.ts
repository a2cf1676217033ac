// A guess at the command that builds a program, for the user to accept or correct. A wrong guess would put another
// program in its place, so there is none unless the project or the program itself says how it is built.

import fs from "node:fs";
import path from "node:path";
import { cargoCommand } from "./cargoCommand";
import { goCommand } from "./goCommand";
import { contentsOf, shellLine } from "./projectFiles";

/** Node's names for ELF's machines, and the words by which a Makefile would choose their compilers. */
const MACHINES: Partial<Record<number, { arch: string; words: RegExp }>> = {
  40: { arch: "arm", words: /\barm/ },
  62: { arch: "x64", words: /x86.64|amd64/ },
  183: { arch: "arm64", words: /aarch64|arm64/ },
};
const ELF_MACHINE_OFFSET = 18;

/** `program` is a path from `folder`, and never a name on PATH. Empty if nothing says how it is built. */
export function guessBuildCommand(folder: string, program: string): string {
  const relative = path.relative(folder, path.resolve(folder, program)).replaceAll(path.sep, "/");
  const [top] = relative.split("/");
  if (top === ".." || top === "" || path.isAbsolute(relative)) return "";
  return (
    cargoCommand(folder, relative) ??
    cmakeCommand(folder, relative) ??
    goCommand(folder, relative) ??
    makeCommand(folder, relative) ??
    ""
  );
}

function cmakeCommand(folder: string, program: string): string | undefined {
  for (let tree = path.posix.dirname(program); ; tree = path.posix.dirname(tree)) {
    if (fs.existsSync(path.join(folder, tree, "CMakeCache.txt")))
      return shellLine(["cmake", "--build", tree]);
    if (tree === ".") return undefined;
  }
}

function makeCommand(folder: string, program: string): string | undefined {
  const makefile = contentsOf(path.join(folder, "Makefile"))?.toString();
  if (makefile === undefined) return undefined;
  // A cross-build that was made with `make CC=…` would be replaced by one for this machine.
  const machine = machineOf(path.join(folder, program));
  if (machine && machine.arch !== process.arch && !machine.words.test(makefile)) return undefined;
  // A benchmark is often left out of the default goal.
  const goals = [...makefile.matchAll(/^([^\s#:=][^\n#:=]*):(?![:=]*=)/gm)].flatMap(([, names]) =>
    names.split(/\s+/),
  );
  return shellLine(goals.includes(program) ? ["make", program] : ["make"]);
}

function machineOf(file: string): (typeof MACHINES)[number] {
  const bytes = contentsOf(file);
  const isElf =
    bytes && bytes.length > ELF_MACHINE_OFFSET + 1 && bytes.toString("latin1", 0, 4) === "\x7fELF";
  return isElf ? MACHINES[bytes.readUInt16LE(ELF_MACHINE_OFFSET)] : undefined;
}
