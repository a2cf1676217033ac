// Declares a command and its options once. commander parses them and writes the help, and the values come out typed.

import { Command as Parser, CommanderError, Option } from "commander";

/** The command line itself is wrong. */
export class UsageError extends Error {}

export interface Command {
  /** One line, for the list of commands. */
  summary: string;
  help(name: string): string;
  run(name: string, args: string[]): Promise<void>;
}

/** An option whose value is a `T`. */
export interface Flag<T> {
  option: Option;
  /** It is never set, and only carries the type. */
  value?: T;
}

type Flags = Record<string, Flag<unknown>>;
export type Values<F extends Flags> = { [K in keyof F]: F[K] extends Flag<infer T> ? T : never };
/** Checks an option's text, and makes its value. `flag` is for the message. */
export type Parse<T> = (text: string, flag: string) => T;

interface Declaration<F extends Flags> {
  summary: string;
  /** What follows the command's name in each of its forms. */
  usage: string[];
  /** The help ends with it. */
  notes?: string;
  options: F;
  /** A word that looks like an option, but stands among the operands. */
  separator?: string;
  run(values: Values<F>, operands: string[]): void | Promise<void>;
}

const HELP_WIDTH = 110;

/** One that is given or not. For `--no-keep`, that is whether that very flag is. */
export function flag(flags: string, help: string): Flag<boolean> {
  const option = new Option(flags, help);
  option.negate = false;
  return { option };
}

export function option<T>(flags: string, help: string, parse: Parse<T>): Flag<T | undefined>;
export function option<T>(flags: string, help: string, parse: Parse<T>, fallback: T): Flag<T>;
export function option<T>(flags: string, help: string, parse: Parse<T>, fallback?: T): Flag<T | undefined> {
  const declared = new Option(flags, help);
  return {
    option: declared
      .argParser((text) => parse(valueOf(text, declared), declared.long ?? ""))
      .default(fallback, String(fallback)),
  };
}

/** One that may be repeated. It is undefined unless it is given. */
export function list<T>(flags: string, help: string, parse: Parse<T | T[]>): Flag<T[] | undefined> {
  const declared = new Option(flags, help);
  const add = (text: string, earlier: T[] = []): T[] =>
    earlier.concat(parse(valueOf(text, declared), declared.long ?? ""));
  return { option: declared.argParser(add) };
}

export function command<F extends Flags>(declaration: Declaration<F>): Command {
  const { summary, options, separator } = declaration;
  return {
    summary,
    help: (name) =>
      parserFor(name, declaration).helpInformation() + (declaration.notes ? `\n${declaration.notes}\n` : ""),
    async run(name, args) {
      // No argument can hold a NUL, and commander takes a word that starts with one for an operand.
      const parser = parse(
        parserFor(name, declaration),
        args.map((arg) => (arg === separator ? `\0${arg}` : arg)),
      );
      const values = Object.entries(options).map(([key, { option }]) => [
        key,
        (parser.getOptionValue(option.attributeName()) as unknown) ??
          (option.isBoolean() ? false : undefined),
      ]);
      await declaration.run(
        Object.fromEntries(values) as Values<F>,
        parser.args.map((arg) => arg.replace("\0", "")),
      );
    },
  };
}

function parserFor(name: string, { usage, options }: Omit<Declaration<Flags>, "run">): Parser {
  const parser = new Parser(`asmheat ${name}`)
    .usage(usage.join(`\n       asmheat ${name} `))
    .helpOption(false)
    .allowExcessArguments()
    .exitOverride()
    .configureOutput({ outputError: () => undefined })
    .configureHelp({ helpWidth: HELP_WIDTH });
  for (const { option } of Object.values(options)) parser.addOption(option);
  return parser;
}

function parse(parser: Parser, args: string[]): Parser {
  try {
    return parser.parse(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    const [cause, hint = ""] = error.message.replace(/^error: /, "").split("\n");
    throw new UsageError(
      `${cause[0].toUpperCase()}${cause.slice(1)}. ${hint.replace(/^\(|\)$/g, "")}`.trimEnd(),
    );
  }
}

/** commander would take the next option, or the `--` before a program, for a value that was forgotten. */
function valueOf(text: string, { long }: Option): string {
  if (!/^-./.test(text) || !process.argv.includes(text)) return text;
  throw new UsageError(`${long} needs a value. If that starts with a dash, write ${long}=${text}.`);
}
