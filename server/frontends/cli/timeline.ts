// `timeline`: the phases of a run, and where its threads slept.

import { UserError } from "../../base/errors";
import { timelineJson } from "../../report/json/timeline";
import { gapProblems, timelineSection, waitsSection } from "../../report/timeline";
import { command } from "./command";
import { printJson, printPage, printProblems, withProgress } from "./console";
import { openSession, RECORDING_OPTIONS } from "./options";
import { onlyFile } from "./parsers";

export const timelineCommand = command({
  summary: "Show the phases of a run, and where its threads slept",
  usage: ["FILE [options]"],
  notes: "Give a phase's seconds to --time, in top, annotate or explain, to see that phase alone.",
  options: RECORDING_OPTIONS,
  async run(values, operands) {
    const session = await openSession(onlyFile(operands), values);
    const [timeline, waiting] = [await withProgress((task) => session.timeline(task)), session.waiting()];
    if (!timeline)
      throw new UserError(
        'The recording has too few samples with times for a timeline. Record a longer run, with "asmheat record".',
      );
    const problems = [...gapProblems(waiting), ...session.problems()];
    if (values.json) return printJson(timelineJson(timeline, waiting, problems));
    printPage(
      [timelineSection(timeline), waitsSection({ waits: waiting.waits })].filter(
        ({ blocks }) => blocks.length > 0,
      ),
    );
    printProblems(problems);
  },
});
