// The shapes that `top`, `annotate`, `analyze` and `callers` print with `--json`. Scripts depend on them: add fields,
// but never rename or remove one.

import * as v from "valibot";
import { REMARK_KINDS } from "../remarks";
import { CAUSES, CERTAINTIES } from "../explain";
import { OutcomeSchema } from "../outcome";
import { ProblemSchema } from "../results";

/** As objdump shows it: "0x1340". */
export const Address = v.pipe(v.string(), v.regex(/^0x[0-9a-f]+$/));
export const Problems = v.array(ProblemSchema);
const Numbers = v.record(v.string(), v.number());

const EventCounts = v.strictObject({
  /** Both are by the name of the event. */
  samples: Numbers,
  periods: Numbers,
});
export type EventCountsJson = v.InferOutput<typeof EventCounts>;

const CountsSchema = v.strictObject({
  ...EventCounts.entries,
  /** On a hybrid CPU: events added up over its kinds of core. */
  sums: v.optional(EventCounts),
  /** With SPE or memory samples. These are numbers of records, but for the latencies, which are sums of cycles. */
  spe: v.optional(
    v.strictObject({
      l1Miss: v.number(),
      llcMiss: v.number(),
      tlbMiss: v.number(),
      mispredict: v.number(),
      latency: v.strictObject({ total: v.number(), issue: v.number(), translation: v.number() }),
      sources: Numbers,
    }),
  ),
  /** The rates and mean latencies that some record speaks for. */
  speRatios: v.optional(Numbers),
});
export type CountsJson = v.InferOutput<typeof CountsSchema>;

const FunctionSchema = v.strictObject({
  /** Null for code with no symbol. */
  name: v.nullable(v.string()),
  symbol: v.nullable(v.string()),
  address: v.nullable(Address),
  module: v.string(),
  ...CountsSchema.entries,
  /** With all that it calls, for the events that have call stacks. */
  total: v.optional(EventCounts),
});
export type FunctionJson = v.InferOutput<typeof FunctionSchema>;

const FrameSchema = v.strictObject({
  file: v.string(),
  line: v.number(),
  function: v.string(),
  symbol: v.string(),
});
export type FrameJson = v.InferOutput<typeof FrameSchema>;

const Stacks = v.strictObject({
  /** The default is "dwarf" where it drew on copies of the stack. */
  method: v.picklist(["fp", "dwarf", "lbr"]),
  /** The part of the stacks that end early, from 0 to 1. */
  cutShare: v.number(),
  /** The part whose callers are estimated, and from how many copies. */
  estimate: v.nullable(v.strictObject({ share: v.number(), copies: v.number() })),
  problems: Problems,
});

const AnswerSchema = v.strictObject({
  cause: v.picklist(CAUSES),
  /** Of the run's time, from 0 to 1. */
  share: v.pipe(v.number(), v.minValue(0), v.maxValue(1)),
  function: v.nullable(v.string()),
  /** The instruction at fault, or the call that leads to a library. */
  address: v.nullable(Address),
  /** In your own code. */
  source: v.nullable(v.strictObject({ file: v.string(), line: v.number() })),
  confidence: v.picklist(CERTAINTIES),
  summary: v.string(),
  evidence: v.array(v.string()),
  fix: v.nullable(v.string()),
  /** Estimated times as fast, for the whole program. */
  gain: v.nullable(v.strictObject({ low: v.number(), high: v.number() })),
});
export const Answers = v.array(AnswerSchema);

const RecordingSchema = v.strictObject({
  /** In seconds. Null is a figure that is not known. */
  time: OutcomeSchema.entries.time,
  ending: v.nullable(OutcomeSchema.entries.ending.wrapped),
  /** An event is `precise` only for SPE, or if the hardware marked every sample as exact. */
  events: v.array(
    v.strictObject({ name: v.string(), samples: v.number(), period: v.number(), precise: v.boolean() }),
  ),
});
export type RecordingJson = v.InferOutput<typeof RecordingSchema>;

const InlinedFunction = v.strictObject({
  ...v.omit(FunctionSchema, ["address", "total"]).entries,
  inlinedInto: v.array(FunctionSchema),
});

export const TopJsonSchema = v.strictObject({
  ...RecordingSchema.entries,
  /** All of them, busiest first, even if the profile is narrowed. */
  threads: v.array(
    v.strictObject({ pid: v.number(), tid: v.number(), name: v.string(), samples: v.number() }),
  ),
  /** Only `record` and `fetch` give them. */
  answers: v.optional(Answers),
  /** They add up to each event's total. */
  functions: v.array(FunctionSchema),
  /** With `--by module`. */
  modules: v.optional(v.array(v.strictObject({ module: v.string(), ...CountsSchema.entries }))),
  /** With `--by inlined`. */
  inlinedFunctions: v.optional(v.array(InlinedFunction)),
  stacks: v.optional(Stacks),
  problems: Problems,
});
export type TopJson = v.InferOutput<typeof TopJsonSchema>;

const Instruction = v.strictObject({
  address: Address,
  text: v.string(),
  /** The innermost inlined frame comes first. */
  source: v.array(FrameSchema),
  ...CountsSchema.entries,
  /** Such as "bodies[i].speed.y" and "float". */
  access: v.optional(v.strictObject({ expression: v.string(), type: v.string() })),
  /** Its share of the function's main event, after skid correction. */
  blame: v.number(),
  /** Set if it is on a stack as a caller. */
  calls: v.optional(
    v.strictObject({
      ...EventCounts.entries,
      callees: v.array(
        v.strictObject({ name: v.nullable(v.string()), module: v.string(), ...EventCounts.entries }),
      ),
    }),
  ),
});

const Loop = v.strictObject({
  start: Address,
  /** Its last instruction. */
  end: Address,
  /** 1 for an outermost loop. */
  depth: v.number(),
  innermost: v.boolean(),
  /** Estimated, for an iteration. Only an innermost loop whose instructions are known has an estimate. */
  cycles: v.nullable(v.number()),
  bound: v.nullable(v.picklist(["latency", "throughput"])),
  /** The critical chain, in the order that it runs. */
  chain: v.array(Address),
  chainCycles: v.nullable(v.number()),
  /** The busiest part of the core. */
  busiest: v.nullable(v.strictObject({ name: v.string(), cycles: v.number() })),
  /** The way through the loop that was estimated. */
  path: v.nullable(v.picklist(["only", "hottest", "longest"])),
  callsLeftOut: v.boolean(),
  /** Its measured mean iterations for each entry. */
  trips: v.nullable(v.number()),
  measuredCycles: v.nullable(v.number()),
});

const Finding = v.strictObject({
  rule: v.string(),
  address: Address,
  /** For the rule "skid", `address` is where the samples fell, and the first of these is the likely culprit. */
  related: v.array(Address),
  /** The summary, the evidence and the fixes, a line each. */
  message: v.string(),
  summary: v.string(),
  evidence: v.string(),
  /** The part of the function's cost that it touches. Null for `analyze`. */
  share: v.nullable(v.number()),
  fix: v.optional(v.strictObject({ assembly: v.string(), source: v.string() })),
  /** Of a skid flag. */
  confidence: v.optional(v.picklist(["high", "medium", "low"])),
  /** The code takes the place of the last one that it replaces, and the others go. */
  rewrite: v.optional(v.strictObject({ replaces: v.array(Address), code: v.array(v.string()) })),
});

export const AnnotateJsonSchema = v.strictObject({
  ...RecordingSchema.entries,
  function: FunctionSchema,
  /** Empty for `analyze`, and with neither time nor SPE. */
  answers: Answers,
  /** "arm" is 32-bit, and has no estimates or findings. */
  architecture: v.picklist(["x86-64", "aarch64", "arm"]),
  instructions: v.array(Instruction),
  stacks: v.optional(Stacks),
  /** `standIn` says so if this is not the core that ran. */
  core: v.strictObject({ id: v.string(), name: v.string(), standIn: v.nullable(v.string()) }),
  /** Skid correction for the main event. Null where there is no recording. */
  skid: v.nullable(
    v.strictObject({
      event: v.string(),
      status: v.picklist(["corrected", "precise", "not-enough-evidence", "not-applicable"]),
      explanation: v.string(),
      /** Heat follows the estimate by default. */
      confident: v.boolean(),
    }),
  ),
  /** Each comes before those inside it. */
  loops: v.array(Loop),
  /** Those that bear on a limit, and the skid flags, costliest first. */
  findings: v.array(Finding),
  /** With `--remarks`. */
  remarks: v.optional(
    v.array(
      v.strictObject({
        source: v.strictObject({ file: v.string(), line: v.number() }),
        kind: v.picklist(REMARK_KINDS),
        message: v.string(),
      }),
    ),
  ),
  problems: Problems,
});
export type AnnotateJson = v.InferOutput<typeof AnnotateJsonSchema>;

const Neighbour = v.strictObject({
  name: v.nullable(v.string()),
  address: v.nullable(Address),
  module: v.string(),
  ...EventCounts.entries,
  /** The call instructions, in the caller. For code with names only, their last bytes. */
  sites: v.array(
    v.strictObject({
      address: v.nullable(Address),
      source: v.array(FrameSchema),
      through: v.nullable(v.string()),
      ...EventCounts.entries,
    }),
  ),
});

export const CallersJsonSchema = v.strictObject({
  function: FunctionSchema,
  stacks: Stacks,
  /** With recursion, these can add up to more than the total. */
  callers: v.array(Neighbour),
  callees: v.array(Neighbour),
  /** The samples in which it is the outermost frame. */
  noCaller: v.nullable(EventCounts),
  problems: Problems,
});
export type CallersJson = v.InferOutput<typeof CallersJsonSchema>;
