// A target: a named answer to "what should run?", kept in the `asmheat.targets` setting.

import path from "node:path";
import { split } from "shlex";
import * as v from "valibot";
import { CALL_GRAPHS, MODES } from "../../server/api/constants";
import type { Launch } from "../../server/api/measuring";
import { EDIT_TARGET, EditorError } from "../remedies";
import { substitute, type Variables } from "./variables";

/** People write `"args": [1000]` and `"env": { "THREADS": 4 }`. */
const Text = v.pipe(v.union([v.string(), v.number(), v.boolean()], "must be text"), v.transform(String));
const Required = v.pipe(v.string("must be text"), v.trim(), v.nonEmpty("must not be empty"));
const Environment = v.pipe(
  v.custom((value) => !Array.isArray(value), 'must be an object such as { "NAME": "value" }'),
  v.record(v.string(), Text, 'must be an object such as { "NAME": "value" }'),
);
const SECONDS = "must be a number of seconds";
const Arguments = v.array(Text, 'must be a list such as ["--size", "100"]');

const Optional = v.optional(v.string("must be text"));
const Switch = v.optional(v.boolean("must be true or false"));

const TargetSchema = v.pipe(
  v.strictObject(
    {
      name: Required,
      program: v.optional(Required),
      target: v.optional(Required),
      project: v.optional(Required),
      args: v.optional(Arguments),
      cwd: Optional,
      env: v.optional(Environment),
      stdin: v.optional(Required),
      interactive: Switch,
      buildTask: Optional,
      localBuildCommand: Optional,
      host: v.optional(Required),
      upload: Switch,
      buildCommand: Optional,
      attach: Switch,
      container: v.optional(Required),
      duration: v.optional(v.pipe(v.number(SECONDS), v.gtValue(0, SECONDS), v.maxValue(1e6, SECONDS))),
      mode: v.optional(v.picklist(MODES, `must be one of ${MODES.join(", ")}`)),
      callGraph: v.optional(v.picklist(CALL_GRAPHS, `must be one of ${CALL_GRAPHS.join(", ")}`)),
      repeat: Switch,
      sudo: Switch,
      perfPath: Optional,
    },
    ({ expected }) =>
      expected === "never"
        ? "is not a field of a target"
        : expected === "Object"
          ? "must be an object"
          : "is missing",
  ),
  v.forward(
    v.check(
      ({ program, target, attach }) => attach === true || (program ?? target) !== undefined,
      "is missing",
    ),
    ["program"],
  ),
  v.forward(
    v.check(
      ({ target, program, attach, buildCommand }) =>
        target === undefined || !(program ?? buildCommand ?? attach),
      'is built by its name, so it cannot go with "program", "buildCommand" or "attach"',
    ),
    ["target"],
  ),
  v.forward(
    v.check(({ container, attach }) => container === undefined || attach === true, 'needs "attach": true'),
    ["container"],
  ),
  v.forward(
    v.check(({ upload, host }) => !upload || host !== undefined, 'needs a "host"'),
    ["upload"],
  ),
  v.forward(
    v.check(({ stdin, interactive }) => !(stdin && interactive), 'cannot go with "interactive"'),
    ["stdin"],
  ),
  v.forward(
    v.check(
      ({ attach, stdin, interactive }) => !(attach && (stdin ?? interactive)),
      "takes no input: the process has its own",
    ),
    ["attach"],
  ),
);

export type Target = v.InferOutput<typeof TargetSchema>;

/** The fields that the debuggers for C, C++, Rust and Go use in `launch.json`. */
const LaunchEntry = v.object({
  name: Required,
  type: v.string(),
  request: v.literal("launch"),
  mode: v.optional(v.string()),
  program: Required,
  args: v.optional(v.union([Arguments, v.string()]), []),
  cwd: v.optional(v.string()),
  env: v.optional(Environment, {}),
  environment: v.optional(v.array(v.object({ name: v.string(), value: Text })), []),
  preLaunchTask: v.optional(v.string()),
  // Go's debugger and CodeLLDB name the input so. The one for C++ takes "<" among the arguments.
  stdinFrom: v.optional(v.string()),
  stdio: v.fallback(v.array(v.nullable(v.string())), []),
});

/** Debuggers whose `program` is a script, a page or a managed assembly. */
const NOT_NATIVE =
  /^(pwa-.*|node.*|chrome|msedge|firefox|debugpy|python|java|coreclr|dotnet|php|bashdb|extensionHost)$/;

export function parseTargets(setting: unknown): Target[] {
  const result = v.safeParse(v.array(TargetSchema, "must be a list of targets"), setting);
  if (result.success) return result.output;
  const [{ path = [], message }] = result.issues;
  const place = path.map(({ key }) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
  throw new EditorError(`The setting asmheat.targets${place} ${message}. Correct it in settings.json.`, [
    EDIT_TARGET,
  ]);
}

/** The entries of `launch.json` that start a native program. */
export function targetsFromLaunchJson(configurations: unknown): Target[] {
  return [configurations].flat().flatMap((configuration) => {
    const result = v.safeParse(LaunchEntry, configuration);
    if (!result.success) return [];
    const { name, type, mode, program, args, cwd, env, environment, preLaunchTask, stdinFrom, stdio } =
      result.output;
    // Go's debugger builds the program itself, and is given a package, unless its mode is "exec".
    if (NOT_NATIVE.test(type) || (type === "go" && mode !== "exec")) return [];
    const variables = { ...Object.fromEntries(environment.map(({ name, value }) => [name, value])), ...env };
    const tail = typeof args === "string" ? splitCommandTail(args) : withoutRedirection(args);
    const stdin = stdinFrom ?? stdio.at(0);
    const input = stdin ? { stdin } : {};
    return tail ? [{ name, program, ...tail, ...input, cwd, env: variables, buildTask: preLaunchTask }] : [];
  });
}

type CommandTail = { args: string[]; stdin?: string };

/** What follows a program in a shell: its arguments, and perhaps `< FILE`. Undefined if a quote is left open. */
export function splitCommandTail(text: string): CommandTail | undefined {
  const [, before = "", after = ""] = /^(.*\s|)<([^<]*)$/s.exec(text) ?? [];
  // If the sign is in quotes, neither side can be split.
  const [args, file] = [splitArguments(before), splitArguments(after)];
  if (args && file?.length) return { args: [...args, ...file.slice(1)], stdin: file[0] };
  const words = splitArguments(text);
  return words && { args: words };
}

function withoutRedirection(args: string[]): CommandTail {
  const index = args.slice(0, -1).lastIndexOf("<");
  return index < 0 ? { args } : { args: args.toSpliced(index, 2), stdin: args[index + 1] };
}

/** Splits as a shell would, but expands nothing. */
function splitArguments(text: string): string[] | undefined {
  try {
    return split(text);
  } catch {
    return undefined;
  }
}

export async function launchOf(target: Target, variables: Variables): Promise<Launch> {
  const fill = (text = ""): Promise<string> => substitute(text, variables);
  const local = (file: string): string => path.resolve(variables.home, file);
  const { host, upload = host !== undefined && target.target !== undefined ? true : undefined } = target;
  const [program, cwd] = [await fill(target.program), await fill(target.cwd)];
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries(target.env ?? {})) env[name] = await fill(value);
  const stdin = target.stdin && (await fill(target.stdin));
  // A bare name is looked up on PATH, as a shell would. A host's paths are left for the host.
  const isLocalPath = upload || (host === undefined && program.includes("/"));
  return {
    program: isLocalPath ? local(program) : program,
    args: await Promise.all((target.args ?? []).map((argument) => fill(argument))),
    // A target that is built by name has a working folder of its own.
    cwd: host !== undefined || (target.target !== undefined && !cwd) ? cwd : local(cwd),
    env,
    upload,
    ...(stdin === undefined ? {} : { stdin: upload || host === undefined ? local(stdin) : stdin }),
    // Left as it is, since `${NAME}` in it belongs to the shell.
    buildCommand: target.buildCommand,
  };
}

/** Where a target's field is in the text of settings.json, or else the target, or else the setting. */
export function offsetInSettings(text: string, name: string | undefined, field: string | undefined): number {
  const start = Math.max(0, text.indexOf('"asmheat.targets"'));
  const names = [...text.matchAll(/"name"\s*:\s*("(?:[^"\\]|\\.)*")/g)].filter(({ index }) => index > start);
  const own = names.findIndex(([, quoted]) => quoted === JSON.stringify(name));
  if (own < 0) return start;
  const offset = field ? text.indexOf(JSON.stringify(field), names[own].index) : -1;
  return offset >= 0 && offset < (names.at(own + 1)?.index ?? Infinity) ? offset : names[own].index;
}
