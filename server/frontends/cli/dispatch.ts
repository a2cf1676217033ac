// Runs the command that the arguments name, and turns its failure into a message and an exit status.

import { version } from "../../../package.json";
import { explain } from "../../base/errors";
import { restoreRawNames } from "../../base/rawNames";
import { printable } from "../../base/text";
import { exitOnBrokenOutput } from "./brokenOutput";
import { type Command, UsageError } from "./command";
import { colorsFor } from "./console";

const ExitStatus = { noResult: 1, wrongUsage: 2 } as const;
const HELP_FLAGS = ["--help", "-h"];

export async function dispatch(byName: Record<string, Command>): Promise<void> {
  restoreRawNames();
  const [name = "", ...args] = process.argv.slice(2);
  const command = Object.hasOwn(byName, name) ? byName[name] : undefined;
  exitOnBrokenOutput();
  try {
    if (name === "--version") console.log(version);
    else if (name === "help" || HELP_FLAGS.includes(name)) console.log(overviewOf(byName));
    else if (!command) throw new UsageError(name ? `There is no command "${name}".` : "Name a command.");
    else if (asksForHelp(args)) process.stdout.write(command.help(name));
    else await command.run(name, args);
  } catch (error) {
    const isUsage = error instanceof UsageError;
    console.error(
      `${colorsFor(process.stderr).red("error:")} ${printable(isUsage ? error.message : explain(error))}`,
    );
    if (isUsage) console.error(`\n${command ? command.help(name).trimEnd() : overviewOf(byName)}`);
    process.exitCode = isUsage ? ExitStatus.wrongUsage : ExitStatus.noResult;
  }
}

/** What follows `--` belongs to the recorded program. */
function asksForHelp(args: string[]): boolean {
  const ours = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  return ours.some((arg) => HELP_FLAGS.includes(arg));
}

function overviewOf(byName: Record<string, Command>): string {
  const rows = Object.entries(byName).map(([name, { summary }]) => `  ${name.padEnd(10)} ${summary}`);
  return `Usage: asmheat COMMAND [options]\n\n${rows.join("\n")}\n\n"asmheat COMMAND --help" lists a command's options.`;
}
