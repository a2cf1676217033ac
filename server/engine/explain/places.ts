// Places an answer in the user's own code: its function, its instruction and its source line.

import { refOf } from "../../analysis/ref";
import type { Answer } from "../../api/explain";
import type { ElfAddress } from "../../base/address";
import { maxBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { Frame } from "../../model/frame";
import type { ProfiledFunction } from "../../profile/module";
import { ownFrames } from "../../profile/sourceCost";
import { languageOf } from "../../read/binary/language";
import type { Analyze } from "../open/analyses";
import type { OpenProfile } from "../open/openProfile";
import type { Candidate } from "./candidate";

export async function placed(
  { place }: Candidate,
  { handles }: OpenProfile,
  analyze: Analyze,
): Promise<Partial<Answer>> {
  if (!place) return {};
  const { host, isCallee } = place;
  if (isCallee) return { function: handles.ref(host) };
  const { binary } = host.module;
  const address = place.address ?? maxBy(host.sites, ({ cost }) => cost.sampleCount)?.address;
  const result = await analyze(host);
  const analyzed = result instanceof UserError ? undefined : result;
  const op = analyzed?.analysis.code.ops.findLast((each) => each.address <= (address ?? -1));
  // A compiler may give an instruction no line. Another in its block then stands in.
  const near = op?.block.ops.find((each) => ownLineAt(host, each.address));
  const frame = ownLineAt(host, address) ?? ownLineAt(host, near?.address);
  return {
    function: handles.ref(host),
    at: op && refOf(op),
    source: frame && handles.lineOf(host, frame),
    sourceText: frame && analyzed?.sourceText.quote(frame),
    language: binary && host.routine ? languageOf(binary, host.routine) : "c",
  };
}

export function ownLineAt({ module }: ProfiledFunction, address: ElfAddress | undefined): Frame | undefined {
  return address === undefined ? undefined : ownFrames(module.binary?.framesAt(address) ?? []).at(0);
}
