// `fields`, `sharing` and `tiers`: the commands that look at a recording's loads and stores.

import { DEFAULT_LINE_SIZE } from "../../api/constants";
import { formatAddress } from "../../base/address";
import { UserError } from "../../base/errors";
import type { Session } from "../../engine/session";
import { fieldsJson } from "../../report/json/fields";
import { sharingJson, tiersJson } from "../../report/json/memory";
import { DEFAULT_TYPES_SHOWN, fieldsSections } from "../../report/memory/fields";
import { DEFAULT_LINES_SHOWN, sharingSections } from "../../report/memory/sharing";
import { tiersSections } from "../../report/memory/tiers";
import { command, option, type Parse, UsageError } from "./command";
import { printJson, printPage, printProblems, withProgress } from "./console";
import { EVENT_OPTION, openSession, RECORDING_OPTIONS, viewOf } from "./options";
import { address, oneOf, onlyFile, trimmed, wholeNumber } from "./parsers";

const LINE_SIZES = ["32", "64", "128", "256"];
const lineSize: Parse<number> = (given, flag) => Number(oneOf(LINE_SIZES)(given, flag));
const LINE_SIZE_OPTION = {
  lineSize: option("--line-size <BYTES>", LINE_SIZES.join(", "), lineSize, DEFAULT_LINE_SIZE),
};

const NO_DATA_ADDRESSES =
  'The recording has no loads or stores with data addresses. Make one with "asmheat record --mode sharing" or "perf c2c record". ' +
  "That takes Arm SPE, Intel PEBS or AMD IBS.";

export const fieldsCommand = command({
  summary: "List struct types and their fields by cost",
  usage: ["FILE [options]"],
  options: {
    limit: option("--limit <N>", "How many types to draw. JSON has all", wholeNumber, DEFAULT_TYPES_SHOWN),
    ...LINE_SIZE_OPTION,
    ...EVENT_OPTION,
    ...RECORDING_OPTIONS,
  },
  async run(values, operands) {
    const session = await openSession(onlyFile(operands), values);
    const fields = await withProgress((task) => session.fields(viewOf(values), task, values.lineSize));
    if (values.json) return printJson(fieldsJson(fields, session.problems()));
    printPage(fieldsSections(fields, values.limit));
    printProblems(session.problems());
  },
});

export const sharingCommand = command({
  summary: "Rank the cache lines that threads contend for",
  usage: ["FILE [options]"],
  options: {
    limit: option(
      "--limit <N>",
      "How many lines to show in detail. JSON has all",
      wholeNumber,
      DEFAULT_LINES_SHOWN,
    ),
    ...LINE_SIZE_OPTION,
    ...RECORDING_OPTIONS,
  },
  async run(values, operands) {
    await printSharing(await openSession(onlyFile(operands), values), values);
  },
});

export async function printSharing(
  session: Session,
  { json = false, limit = DEFAULT_LINES_SHOWN, lineSize = DEFAULT_LINE_SIZE } = {},
): Promise<void> {
  const sharing = await withProgress((task) => session.sharing(task, lineSize));
  if (!sharing) throw new UserError(NO_DATA_ADDRESSES);
  const problems = [...sharing.problems, ...session.problems()];
  if (json) return printJson(sharingJson(sharing, problems));
  printPage(sharingSections(sharing, limit));
  printProblems(problems);
}

export const tiersCommand = command({
  summary: "Show the latency of loads by where their data came from",
  usage: ["FILE [options]"],
  options: {
    function: option("-f, --function <F>", "Only this function (default: the whole recording)", trimmed),
    loop: option("--loop <ADDRESS>", "Only the innermost loop around this instruction", address),
    load: option("--load <ADDRESS>", "Only this load", address),
    ...RECORDING_OPTIONS,
  },
  async run(values, operands) {
    const { loop, load } = values;
    if (loop !== undefined && load !== undefined) throw new UsageError("Give --loop or --load, not both.");
    const session = await openSession(onlyFile(operands), values);
    session.requireLoads();
    const at = loop ?? load;
    const place =
      at === undefined ? undefined : ({ at, kind: loop === undefined ? "load" : "loop" } as const);
    const query = values.function ?? (place && formatAddress(place.at));
    const chosen = query === undefined ? undefined : session.findFunction(query);
    const tiers = await withProgress((task) =>
      session.tiers({ function: chosen?.function.id, address: place }, task),
    );
    const problems = [...(chosen?.problems ?? []), ...session.problems()];
    if (values.json) return printJson(tiersJson(tiers, problems));
    printPage(tiersSections([tiers]));
    printProblems(problems);
  },
});
