// Makes the caliper's readings into a result, from a run of ours or from a log.

import type { CaliperResult, Region } from "../../api/caliper";
import { orRefusal, UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import { coreOfRecording } from "../../isa/cores/choose";
import { cpuIdOf, type Reading, ReadingFinder } from "../../measure/caliper/readings";
import { emptyProblems, regionsOf, timerProblems } from "../../measure/caliper/regions";
import type { CaliperRun } from "../../measure/capture/caliper";
import { readText } from "../../measure/runs/format";
import { Profile } from "../../profile/profile";
import { Binary } from "../../read/binary/binary";
import { RegionLoops } from "./loops";

const MAX_LOG_MEBIBYTES = 256;
const HOW_TO_MARK =
  'Mark a region with ASMHEAT_CALIPER, from the header that "asmheat caliper --header" prints.';
const NAME_PROGRAM = "Name the program that ran, or a copy of it, with --program.";

/** A log is what a program printed elsewhere, such as on a board's serial port. */
export function readCaliperLog(file: string): CaliperRun {
  const text = readText(file, MAX_LOG_MEBIBYTES * 2 ** 20);
  if (text === undefined)
    throw new UserError(
      `Cannot read ${file}. Check the path, and that it is under ${MAX_LOG_MEBIBYTES} MiB.`,
    );
  const finder = new ReadingFinder(file);
  finder.add(text);
  const readings = finder.end();
  const first = readings.at(0);
  if (!first)
    throw new UserError(`${file} has no line from a caliper. Check that it is UTF-8 text. ${HOW_TO_MARK}`);
  const { model, standIn } = coreOfRecording(first.architecture, cpuIdOf(first));
  const architecture = first.architecture.replace("-", "_");
  return { host: null, architecture, cpu: standIn ? null : model.name, command: [], readings, problems: [] };
}

/** `program` is a file on this machine, which gives the loops. */
export async function caliperResult(
  { readings, problems, ...setting }: CaliperRun,
  program: string | undefined,
): Promise<CaliperResult> {
  if (readings.length === 0) {
    const causes = problems.length > 0 ? problems.map(({ message }) => message) : [HOW_TO_MARK];
    throw new UserError(["The program printed no line from a caliper.", ...causes].join(" "));
  }
  const regions = regionsOf(readings);
  const added =
    program === undefined
      ? new UserError(NAME_PROGRAM)
      : await orRefusal(() => addLoops(regions, program, readings[0]));
  const unestimated: Problem[] =
    added instanceof UserError
      ? [{ code: "no-estimate", message: `No loops are estimated. ${added.message}` }]
      : [];
  return {
    ...setting,
    regions,
    problems: [...problems, ...emptyProblems(regions), ...timerProblems(readings), ...unestimated],
  };
}

async function addLoops(regions: Region[], program: string, reading: Reading): Promise<void> {
  const profile = Profile.ofProgram(program);
  try {
    profile.recording.cpuId = cpuIdOf(reading);
    const { binary } = profile.modules[0];
    const loops = binary instanceof Binary ? new RegionLoops(profile, binary) : undefined;
    const found: (Region["loops"] | undefined)[] = [];
    for (const region of regions) found.push(await loops?.of(region));
    if (found.every((each) => !each))
      throw new UserError(`${program} has none of these regions. ${NAME_PROGRAM}`);
    regions.forEach((region, index) => (region.loops = found[index] ?? []));
  } finally {
    profile.close();
  }
}
