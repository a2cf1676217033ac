// .NET and the JVM describe the code that they compile only if they are told to. This tells them, for one run.

import type { Launch, Sampling, Workload } from "../../api/measuring";
import type { Problem } from "../../base/problem";
import { baseName } from "../../base/text";
import type { Host } from "./host/host";
import { printBytes, quote, quotePath } from "./host/shell";
import { jvmAgentFor } from "./jvm/agent";

interface Switched {
  workload: Workload;
  problems: Problem[];
  /** Where the runtime writes, on the host. */
  folder?: string;
}

/** Setting it to 0 for a program leaves its runtime as it is. */
const OPT_OUT = "ASMHEAT_RUNTIME_SWITCHES";
/** These start another program, which may be either runtime. So may any script. */
const WRAPPER = /^(env|taskset|numactl|nice|chrt|timeout|time|setsid|stdbuf|make|(ba|da|z)?sh)$/;
const FOLDER_PREFIX = "asmheat-jit.";
const AGENT_FILE = "agent.so";

/** A program of neither runtime is left as it is. */
export async function withRuntimeSwitches(
  host: Host,
  { workload, callGraph }: { workload: Workload } & Sampling,
  architecture: string,
): Promise<Switched> {
  const unchanged: Switched = { workload, problems: [] };
  if (!("program" in workload) || workload.upload || workload.env[OPT_OUT] === "0") return unchanged;
  const { reports } = await host.ask(surveyScript(workload));
  const found = new Map(reports.map(({ name, value }) => [name, value]));
  const folder = found.get("folder");
  if (folder === undefined) return unchanged;
  if (found.has("noexec")) {
    const message =
      `The temporary folder of ${host.name} is mounted noexec, so .NET and the JVM cannot describe their code there. ` +
      "Set TMPDIR to another one.";
    return { workload, folder, problems: [{ code: "no-runtime-switches", message }] };
  }
  let switched = found.has("dotnet") ? forDotNet(workload, folder) : workload;
  const agent = found.has("jvm") ? jvmAgentFor(architecture) : undefined;
  if (agent && (await host.ask(`${printBytes(agent)} > ${quote(`${folder}/${AGENT_FILE}`)}`)).status === 0)
    switched = forJvm(switched, folder, callGraph !== "none", found.get("jvm") ?? "");
  return { workload: switched, folder, problems: [] };
}

/** Call it once the runtime's files have been kept. */
export async function removeRuntimeFolder(host: Host, folder: string | undefined): Promise<void> {
  if (folder !== undefined && baseName(folder).startsWith(FOLDER_PREFIX)) await host.discard(folder);
}

/**
 * A .NET program's launcher is a small ELF file that names the library which it loads first. Folders that a killed
 * run left are removed after a day.
 */
function surveyScript({ program, cwd, env }: Launch): string {
  const name = baseName(program);
  return `
[ "$${OPT_OUT}" != 0 ] || exit 0
${cwd && `cd -- ${quotePath(cwd)} 2>/dev/null`}
${"PATH" in env ? `file=$(PATH=${quote(env.PATH)}; command -v ${quotePath(program)})` : `file=$(command -v ${quotePath(program)})`}
dotnet=${name === "dotnet" ? "yes" : ""} jvm=${name === "java" ? "yes" : ""}
if ${WRAPPER.test(name)} || [ "$(head -c 2 -- "$file" 2>/dev/null | tr -d '\\0')" = '#!' ]; then
  dotnet=yes
  { command -v java >/dev/null || [ -n "$JAVA_HOME" ] || ${"JAVA_HOME" in env}; } && jvm=yes
fi
head -c ${2 ** 20} -- "$file" 2>/dev/null | grep -q 'hostfxr' && dotnet=yes
[ -e "$file.runtimeconfig.json" ] && dotnet=yes
[ -z "$DOTNET_PerfMapEnabled" ] || dotnet=
[ -n "$dotnet$jvm" ] || exit 0
tmp=$(cd "\${TMPDIR:-/tmp}" && pwd -P) || exit 0
find "$tmp" -maxdepth 1 -type d -name '${FOLDER_PREFIX}*' -user "$(id -u)" -mtime +0 -exec rm -rf {} + 2>/dev/null
folder=$(mktemp -d "$tmp/${FOLDER_PREFIX}XXXXXX") || exit 0
report folder "$folder"
: > "$folder/trial" && chmod 700 "$folder/trial" && [ -x "$folder/trial" ] || report noexec yes
[ -z "$dotnet" ] || report dotnet yes
[ -z "$jvm" ] || report jvm "$JAVA_TOOL_OPTIONS"`;
}

/** 2 asks for a jitdump alone. Unless each stub is logged by itself, .NET 10 cuts the dump short. */
function forDotNet(launch: Launch, folder: string): Launch {
  if ("DOTNET_PerfMapEnabled" in launch.env) return launch;
  const env = {
    DOTNET_PerfMapEnabled: "2",
    DOTNET_PerfMapJitDumpPath: folder,
    DOTNET_PerfMapStubGranularity: "2",
  };
  return { ...launch, env: { ...env, ...launch.env } };
}

/** Behind a script, the options go in a variable, which makes the JVM print a line. `inherited` is that variable's value. */
function forJvm(launch: Launch, folder: string, wantsStacks: boolean, inherited: string): Launch {
  const options = [
    `-agentpath:${folder}/${AGENT_FILE}=${folder}`,
    ...(wantsStacks ? ["-XX:+PreserveFramePointer"] : []),
  ];
  if (baseName(launch.program) === "java") return { ...launch, args: [...options, ...launch.args] };
  const { JAVA_TOOL_OPTIONS: own = inherited } = launch.env as Partial<Launch["env"]>;
  const quoted = options.map((option) => (option.includes(" ") ? `"${option}"` : option));
  return { ...launch, env: { ...launch.env, JAVA_TOOL_OPTIONS: [...quoted, own].join(" ").trim() } };
}
