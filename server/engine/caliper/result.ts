// Makes the caliper's readings into a result, from a run of ours or from a log.

import type { CaliperResult, Region, RegionLoop } from "../../api/caliper";
import { orRefusal, UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import { listSome } from "../../base/text";
import { coreOfRecording } from "../../isa/cores/choose";
import { cpuIdOf, type Reading, ReadingFinder } from "../../measure/caliper/readings";
import { emptyProblems, regionsOf, timerProblems, visitProblems } from "../../measure/caliper/regions";
import type { CaliperRun } from "../../measure/capture/caliper";
import { readText } from "../../measure/runs/format";
import { ARCHITECTURES } from "../../profile/annotation";
import { Profile } from "../../profile/profile";
import { Binary } from "../../read/binary/binary";
import { RegionLoops } from "./loops";

const MAX_LOG_MEBIBYTES = 256;
const HOW_TO_MARK =
  'Mark a region with ASMHEAT_CALIPER, from the header that "asmheat caliper --header" prints, and let it run to its end with no break or return.';
const NAME_PROGRAM = "Name the program that ran, or a copy of it, with --program.";

/** A log is what a program printed elsewhere, such as on a board's serial port. */
export function readCaliperLog(file: string): CaliperRun {
  const text = readText(file, MAX_LOG_MEBIBYTES * 2 ** 20);
  if (text === undefined)
    throw new UserError(
      `Cannot read ${file}. Check the path. It must be a file, not a pipe, and under ${MAX_LOG_MEBIBYTES} MiB.`,
    );
  const finder = new ReadingFinder(file);
  // Some serial terminals end a line with a carriage return alone.
  finder.add(text.replaceAll("\r", "\n"));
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
  const ofLoops =
    program === undefined
      ? new UserError(NAME_PROGRAM)
      : await orRefusal(() => addLoops(regions, program, readings[0]));
  return {
    ...setting,
    regions,
    problems: [
      ...problems,
      ...emptyProblems(regions),
      ...visitProblems(readings),
      ...timerProblems(readings),
      ...(ofLoops instanceof UserError ? [noEstimate("", ofLoops.message)] : ofLoops),
    ],
  };
}

async function addLoops(regions: Region[], program: string, reading: Reading): Promise<Problem[]> {
  const profile = Profile.ofProgram(program);
  try {
    profile.recording.cpuId = cpuIdOf(reading);
    const { binary } = profile.modules[0];
    if (!(binary instanceof Binary) || ARCHITECTURES[binary.machine] !== reading.architecture)
      throw new UserError(`${program} is not ${reading.architecture} code. ${NAME_PROGRAM}`);
    const loops = new RegionLoops(profile, binary);
    const copies = new Map<Region, RegionLoop[][]>();
    for (const region of regions) copies.set(region, await loops.copiesOf(region));
    if ([...copies.values()].every(({ length }) => length === 0))
      throw new UserError(`${program} has none of these regions. ${NAME_PROGRAM}`);
    for (const [region, found] of copies) if (found.length === 1) region.loops = found[0];
    const unclear = new Set(
      [...copies].flatMap(([{ name }, found]) => (found.length > 1 ? `"${name}"` : [])),
    );
    const cause = "The compiler made copies that differ, and any may have run.";
    return unclear.size > 0 ? [noEstimate(` for ${listSome([...unclear])}`, cause)] : [];
  } finally {
    profile.close();
  }
}

function noEstimate(scope: string, cause: string): Problem {
  return { code: "no-estimate", message: `No loops are estimated${scope}. ${cause}` };
}
