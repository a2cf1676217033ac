// Finds the binary that holds a function, on the host, and opens it here.

import path from "node:path";
import type { Launch, Workload } from "../../api/measuring";
import type { SearchPaths } from "../../api/opening";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { baseName } from "../../base/text";
import type { ProfiledFunction } from "../../profile/module";
import { Profile } from "../../profile/profile";
import { nameParts } from "../../read/binary/names";
import { copiesOf, type FunctionQuery, inlinedAdvice, inliners } from "../calls/copies";
import type { Host } from "./host/host";
import { commandLine, quote, quotePath } from "./host/shell";
import { download } from "./host/transfer";
import { enter, programPath } from "./workloadJob";

export interface FileSearch extends SearchPaths {
  workload: Workload;
  query: FunctionQuery;
  /** The binary to look in, in place of the program and its libraries. */
  object?: string;
}

interface ProbedFile {
  /** For the caller to close. */
  profile: Profile;
  copies: ProfiledFunction[];
  /** Its path on the host, as one shell word. */
  word: string;
  /** Its usual path, for messages. */
  path: string;
  /** For a library, the program that uses it. The caller closes that too. */
  program?: ProbedFile;
}

/** `from` is where it can be read, which for a running process is through /proc. */
interface Candidate {
  from: string;
  path: string;
}

export class FileFinder {
  /** Copies of the host's files go into `folder`. */
  constructor(
    private readonly host: Host,
    private readonly search: FileSearch,
    private readonly folder: string,
    private readonly task: Task,
  ) {}

  async find(): Promise<ProbedFile> {
    const { workload, object, query } = this.search;
    const isUploaded = "program" in workload && workload.upload === true && object === undefined;
    const candidate = isUploaded ? undefined : await this.locate();
    const main = candidate
      ? await this.fetch(candidate)
      : this.open((workload as Launch).program, programPath(workload as Launch));
    if (main.copies.length > 0) return main;
    let library: ProbedFile | undefined;
    try {
      const hosts = inliners(main.profile, query, []);
      if (hosts.length > 0)
        throw new UserError(`${query.name} has no code of its own. ${inlinedAdvice(hosts)}`);
      library = candidate && object === undefined ? await this.findInLibraries(candidate) : undefined;
      if (library) return { ...library, program: main };
      throw this.absence(main);
    } finally {
      if (!library) main.profile.close();
    }
  }

  private async findInLibraries(program: Candidate): Promise<ProbedFile | undefined> {
    for (const library of await this.libraries(program)) {
      const file = await this.fetch(library);
      if (file.copies.length > 0) return file;
      file.profile.close();
    }
    return undefined;
  }

  private absence(main: ProbedFile): UserError {
    const { query } = this.search;
    const hint = main.profile.modules[0].binary?.hasDebugInfo
      ? "The compiler drops a function that nothing calls."
      : "It may have been inlined or stripped: build with -g.";
    return new UserError(
      `${baseName(main.path)} has no function "${query.name}". ${hint} If it is in another binary, name that with --object.`,
    );
  }

  private async locate(): Promise<Candidate> {
    const { workload, object } = this.search;
    if ("pid" in workload && object === undefined) {
      const from = `/proc/${workload.pid}/exe`;
      const [link] = await this.lines(`readlink ${from}`);
      if (link) return { from, path: link };
      throw new UserError(
        `There is no process ${workload.pid} on ${this.host.name}. Look up its id with ps.`,
      );
    }
    const name = object ?? (workload as Launch).program;
    const lookUp =
      object !== undefined || name.includes("/")
        ? `file=${quotePath(name)}`
        : `file=$(IFS=:; for folder in $PATH; do [ -f "$folder"/${quote(name)} ] && echo "$folder"/${quote(name)} && break; done)`;
    const [file] = await this.lines(`${lookUp}; [ -f "$file" ] && readlink -f -- "$file"`);
    if (file) return { from: file, path: file };
    throw new UserError(`${name} does not exist on ${this.host.name}. Build it, or correct its path.`);
  }

  /** The libraries that the program links or has mapped, and that have the function's name somewhere in them. */
  private async libraries({ from }: Candidate): Promise<Candidate[]> {
    const { workload, query } = this.search;
    const isRunning = "pid" in workload;
    const root = isRunning ? `/proc/${workload.pid}/root` : "";
    const listed = await this.lines(isRunning ? `cat /proc/${workload.pid}/maps` : `ldd ${quote(from)}`);
    const pattern = isRunning ? /^\S+ r.x[^/]*(\/.*)$/ : /^\s*(?:.* => )?(.*\/.*) \(0x\w+\)$/;
    const files = [...new Set(listed.flatMap((line) => pattern.exec(line)?.[1] ?? []))].map(
      (file) => root + file,
    );
    const word =
      nameParts(query.name)
        .at(-1)
        ?.replace(/^operator\W.*/, "") ?? "";
    // Resolving a path through /proc would lead out of the process's own root.
    const print = isRunning ? "echo" : "readlink -f --";
    const found = await this.lines(
      `for file in ${commandLine(files)}; do grep -qiF -e ${quote(word)} "$file" && ${print} "$file"; done`,
    );
    return found.map((file) => ({ from: file, path: file.slice(root.length) }));
  }

  /** What a command prints, in the workload's folder and environment. */
  private async lines(command: string): Promise<string[]> {
    const { workload } = this.search;
    const setup = "program" in workload ? enter(workload) : "";
    const script = `${setup}\n{ ${command}; } | while IFS= read -r line; do report line "$line"; done`;
    const { reports } = await this.host.ask(script, this.task.signal);
    const problem = reports.find(({ name }) => name === "problem");
    if (problem) throw new UserError(`Cannot measure calls on ${this.host.name}. ${problem.value}`);
    return reports.map(({ value }) => value);
  }

  private async fetch({ from, path: usual }: Candidate): Promise<ProbedFile> {
    if (this.host.alias === undefined && from === usual) return this.open(from, quote(from));
    const to = path.join(this.folder, baseName(usual));
    if ((await download(this.host, [{ from, to }], this.task)).length === 0)
      throw new UserError(`Cannot read ${usual} on ${this.host.name}. Check its permissions.`);
    return { ...this.open(to, quote(from)), path: usual };
  }

  private open(file: string, word: string): ProbedFile {
    const profile = this.read(file);
    try {
      return { profile, copies: copiesOf(profile, this.search.query), word, path: file };
    } catch (error) {
      profile.close();
      throw error;
    }
  }

  private read(file: string): Profile {
    try {
      return Profile.ofProgram(file, this.search);
    } catch (error) {
      if (!(error instanceof UserError) || this.search.object !== undefined) throw error;
      throw new UserError(`${error.message} --object names the binary that holds the function.`);
    }
  }
}
