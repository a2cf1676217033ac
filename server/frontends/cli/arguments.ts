import { parseArgs, type ParseArgsConfig } from "node:util";
import { causeOf } from "../../base/errors";

/** The command line itself is wrong. */
export class UsageError extends Error {}

export interface Command {
  /** One line, for the list of commands. */
  summary: string;
  usage: string;
  run(args: string[]): Promise<void>;
}

type Options = NonNullable<ParseArgsConfig["options"]>;
export type Parsed<T extends Options> = ReturnType<typeof parseArgs<{ options: T; allowPositionals: true }>>;

/** The options of every command that reads a binary. */
export const PROGRAM_OPTIONS = {
  json: { type: "boolean" },
  binaries: { type: "string", multiple: true },
  sources: { type: "string", multiple: true },
  "source-map": { type: "string", multiple: true },
} as const;

export const PROGRAM_HELP = `  --binaries DIR       Search this folder for binaries, by build id (repeatable)
  --sources DIR        Search this folder for sources that have moved (repeatable)
  --source-map FROM=TO Look for sources recorded under FROM in the folder TO (repeatable)
  --json               Print JSON, and nothing else, on stdout`;

/** The options of every command that shows a profile. */
export const VIEW_OPTIONS = { ...PROGRAM_OPTIONS, event: { type: "string", short: "e" } } as const;

export const VIEW_HELP = `  -e, --event NAME     Sort and colour by this event (default: cycles, or the timer)
${PROGRAM_HELP}`;

export type ViewValues = Parsed<typeof VIEW_OPTIONS>["values"];

export function parse<const T extends Options>(args: string[], options: T): Parsed<T> {
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw new UsageError(
      causeOf(error)
        .replace(/\. To specify a positional.*/s, ".")
        .replaceAll("\n", " "),
    );
  }
}

export function onlyFile(positionals: string[], kind = "recording"): string {
  if (positionals.length === 1) return positionals[0];
  throw new UsageError(positionals.length === 0 ? `Name the ${kind} to read.` : `Name only one ${kind}.`);
}

export function wholeNumber(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new UsageError(`${flag} takes a whole number above 0, not "${text}".`);
}

/** The longest delay that a timer can hold is 24 days. */
const MAX_SECONDS = 2_000_000;

export function seconds(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0 && Number(text) <= MAX_SECONDS) return Number(text);
  throw new UsageError(`${flag} takes a number of seconds such as 10 or 0.5, not "${text}".`);
}

export function oneOf<const T extends string>(flag: string, text: string, choices: readonly T[]): T {
  const choice = choices.find((choice) => choice === text.trim());
  if (choice !== undefined) return choice;
  throw new UsageError(
    `${flag} takes ${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}, not "${text}".`,
  );
}

/** `NAME=VALUE` arguments. */
export function pairs(flag: string, texts: string[] = []): Record<string, string> {
  const split = (text: string): [string, string] => {
    const at = text.indexOf("=");
    if (at < 1) throw new UsageError(`${flag} takes two things joined by "=", not "${text}".`);
    return [text.slice(0, at), text.slice(at + 1)];
  };
  return Object.fromEntries(texts.map(split));
}
