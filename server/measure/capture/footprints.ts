// Works out the footprints of a recording's hottest functions, while its registers are still at hand.

import { Code } from "../../analysis/code";
import { footprintsOf } from "../../analysis/footprints";
import { groupBy } from "../../base/collections";
import { orRefusal, UserError } from "../../base/errors";
import type { CacheSizes, Footprint, Footprints } from "../../model/footprint";
import { annotate } from "../../profile/annotation";
import { functionCodeOf } from "../../profile/functionCode";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import type { RegisterSample } from "../../read/perf/rewrite/registers";

/** Each is disassembled before `record` returns. */
const MAX_FUNCTIONS = 6;
const MAX_FUNCTION_BYTES = 2 ** 15;
const LEAST_SHARE = 0.04;
/** With this many in each function, all still fit in the recording's note. */
const MAX_ACCESSES = 1000;

export async function measureFootprints(
  profile: Profile,
  samples: RegisterSample[],
  caches: CacheSizes,
): Promise<Footprints> {
  const byModule = groupBy(samples, ({ module }) => module);
  const isWorthIt = ({ code, cost }: ProfiledFunction): boolean =>
    code !== undefined &&
    code.routine.end - code.routine.start <= MAX_FUNCTION_BYTES &&
    cost.shareOf(profile.total, profile.mainEvent.index) >= LEAST_SHARE;
  const functions: Footprints["functions"] = [];
  for (const subject of profile.functions().filter(isWorthIt).slice(0, MAX_FUNCTIONS)) {
    const { index, path, buildId } = subject.module.recorded;
    const accesses = await orRefusal(() => accessesIn(profile, subject, byModule.get(index) ?? []));
    if (!(accesses instanceof UserError))
      functions.push({ module: path, buildId, accesses: accesses.slice(0, MAX_ACCESSES) });
  }
  return { caches, functions };
}

async function accessesIn(
  profile: Profile,
  subject: ProfiledFunction,
  samples: RegisterSample[],
): Promise<Footprint[]> {
  const annotation = await annotate(profile, subject);
  const code = new Code(await functionCodeOf(annotation));
  const states = samples.flatMap((sample) => {
    const op = code.opAt(annotation.binary.addressOf(sample.offset));
    return op ? { ...sample, op } : [];
  });
  return footprintsOf(code, states);
}
