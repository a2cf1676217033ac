// Builds the loops of the self-test, on the host if that has a compiler, and otherwise here.

import { readFileSync } from "node:fs";
import type { Cause } from "../../api/explain";
import type { Launch } from "../../api/measuring";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { splitLines } from "../../base/text";
import { Host, LOCAL } from "../capture/host/host";
import { printBytes, quote } from "../capture/host/shell";

export interface KnownLoop {
  /** Its function, and the argument that runs it. */
  name: string;
  cause: Cause;
  line: number;
}

const NAME = "known-loops";

function source(): Buffer {
  return readFileSync(require.resolve("./known-loops.c"));
}

export function knownLoops(): KnownLoop[] {
  let name = "";
  return splitLines(source().toString()).flatMap((text, index) => {
    name = /^LOOP (\w+)/.exec(text)?.[1] ?? name;
    const cause = /\/\/ cause: (\w+)/.exec(text)?.[1] as Cause | undefined;
    return cause ? { name, cause, line: index + 1 } : [];
  });
}

/** The program is there for as long as `use` runs. `architecture` is the host's. */
export async function withKnownLoops<T>(
  host: Host,
  architecture: string,
  task: Task,
  use: (launch: Launch) => Promise<T>,
): Promise<T> {
  const cross = `${architecture}-linux-gnu-gcc`;
  const builders: [Host, string[]][] = [[host.asUser, ["cc", "gcc", "clang"]]];
  if (host.alias !== undefined) builders.push([new Host(LOCAL), [cross]]);
  for (const [builder, compilers] of builders) {
    task.report?.(`Building on ${builder.name}`);
    const { reports, status, errors } = await builder.ask(buildScript(compilers), task.signal);
    const folder = reports.at(0)?.value;
    if (folder === undefined) continue;
    try {
      if (status !== 0)
        throw new UserError(`The self-test does not build on ${builder.name}: ${errors.trim()}`);
      const upload = builder.alias !== host.alias;
      return await use({ program: `${folder}/${NAME}`, args: [], cwd: "", env: {}, upload });
    } finally {
      await builder.discard(folder);
    }
  }
  const here = host.alias === undefined ? "" : `, or ${cross} here`;
  throw new UserError(`The self-test needs a C compiler. Install gcc on ${host.name}${here}.`);
}

function buildScript(compilers: string[]): string {
  return `
for compiler in ${compilers.map(quote).join(" ")} ""; do command -v "$compiler" >/dev/null && break; done
[ -n "$compiler" ] && cd "$(mktemp -d "\${TMPDIR:-/tmp}/asmheat-self-test.XXXXXX" || echo /dev/null)" || exit
report folder "$PWD"
${printBytes(source())} > ${NAME}.c && "$compiler" -O2 -g ${NAME}.c -o ${NAME}`;
}
