// Places each sample's registers in the code: at an instruction of a hot function, and at the calls that led there.

import { Code } from "../../analysis/code";
import { Machine } from "../../analysis/registers/machine";
import { type Activation, Returns } from "../../analysis/registers/returns";
import type { FileOffset } from "../../base/address";
import { groupBy } from "../../base/collections";
import { orRefusal, UserError } from "../../base/errors";
import { annotateBarely } from "../../profile/annotation";
import { functionCodeOf } from "../../profile/functionCode";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import type { RegisterSample } from "../../read/perf/rewrite/registers";

/** Each is disassembled before `record` returns, and so are a few of their callers. */
const MAX_FUNCTIONS = 8;
const MAX_FUNCTION_BYTES = 2 ** 15;
const LEAST_SHARE = 0.03;
const MAX_CALLERS = 2;

/** A sample, with the activations that have been found for it, innermost first. */
export interface SampledStack {
  sample: RegisterSample;
  subject?: ProfiledFunction;
  activations: Activation[];
}

export class StackPlacer {
  /** The functions that were read, hottest first, and then their callers. */
  readonly codes = new Map<ProfiledFunction, Code>();
  readonly returns = new Returns();

  constructor(private readonly profile: Profile) {}

  /** Gives the samples in the hot functions their first activation. */
  async place(samples: RegisterSample[]): Promise<SampledStack[]> {
    const { total, mainEvent } = this.profile;
    const hot = this.profile
      .functions()
      .filter(({ cost }) => cost.shareOf(total, mainEvent.index) >= LEAST_SHARE);
    for (const subject of hot.filter(isSmallEnough).slice(0, MAX_FUNCTIONS)) await this.codeOf(subject);
    return samples.map((sample) => this.stackOf(sample));
  }

  /** Adds the callers that are in the same binary, and have a notable part of the samples. */
  async addCallers(stacks: SampledStack[]): Promise<void> {
    for (let depth = 0; depth < MAX_CALLERS; depth++) {
      const calls = stacks.flatMap(({ subject, activations }) => {
        const after = activations.length > depth ? this.returns.leave(activations[depth]) : undefined;
        const routine = after && subject?.module.binary?.routineAt(after.address);
        return after && subject && routine
          ? { activations, ...after, caller: subject.module.functionOf(routine) }
          : [];
      });
      for (const [caller, own] of groupBy(calls, (call) => call.caller)) {
        const code = own.length >= LEAST_SHARE * stacks.length ? await this.codeOf(caller) : undefined;
        for (const { activations, address, machine } of own) {
          const op = code?.ops[(code.opAt(address)?.index ?? 0) - 1];
          if (op?.transfer === "call") activations.push({ op, machine });
        }
      }
    }
  }

  private stackOf(sample: RegisterSample): SampledStack {
    const { module, offset } = this.placeOf(sample);
    for (const [subject, code] of this.codes) {
      const { recorded, binary } = subject.module;
      const op = module === recorded.index ? code.opAt(binary?.addressOf(offset)) : undefined;
      if (op)
        return {
          sample,
          subject,
          activations: [{ op, machine: new Machine(sample, sample.address - op.address) }],
        };
    }
    return { sample, activations: [] };
  }

  /** The registers were read with no knowledge of generated code. */
  private placeOf(sample: RegisterSample): Pick<RegisterSample, "module" | "offset"> {
    const { recording, runtime } = this.profile;
    const isGenerated = recording.modules.at(sample.module)?.kind === "anonymous";
    const module = isGenerated ? runtime?.jit.moduleAt(sample.pid, sample.time, sample.address) : undefined;
    return module === undefined ? sample : { module, offset: sample.address as FileOffset };
  }

  private async codeOf(subject: ProfiledFunction): Promise<Code | undefined> {
    if (this.codes.has(subject) || !isSmallEnough(subject)) return this.codes.get(subject);
    const source = await orRefusal(async () => functionCodeOf(await annotateBarely(subject)));
    if (!(source instanceof UserError)) this.codes.set(subject, new Code(source));
    return this.codes.get(subject);
  }
}

function isSmallEnough({ code }: ProfiledFunction): boolean {
  return code !== undefined && code.routine.end - code.routine.start <= MAX_FUNCTION_BYTES;
}
