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

/** By the event's name. */
const EventCounts = v.strictObject({ samples: Numbers, periods: Numbers });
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
  method: v.picklist(["fp", "dwarf", "lbr"]),
  cutShare: v.number(),
  estimate: v.nullable(v.strictObject({ share: v.number(), copies: v.number() })),
  problems: Problems,
});

const AnswerSchema = v.strictObject({
  cause: v.picklist(CAUSES),
  share: v.pipe(v.number(), v.minValue(0), v.maxValue(1)),
  function: v.nullable(v.string()),
  address: v.nullable(Address),
  source: v.nullable(v.strictObject({ file: v.string(), line: v.number() })),
  confidence: v.picklist(CERTAINTIES),
  summary: v.string(),
  evidence: v.array(v.string()),
  fix: v.nullable(v.string()),
  gain: v.nullable(v.strictObject({ low: v.number(), high: v.number() })),
});
export const Answers = v.array(AnswerSchema);

const RecordingSchema = v.strictObject({
  time: OutcomeSchema.entries.time,
  ending: v.nullable(OutcomeSchema.entries.ending.wrapped),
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
  threads: v.array(
    v.strictObject({ pid: v.number(), tid: v.number(), name: v.string(), samples: v.number() }),
  ),
  /** Only `record` and `fetch` give them. */
  answers: v.optional(Answers),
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
  source: v.array(FrameSchema),
  ...CountsSchema.entries,
  access: v.optional(v.strictObject({ expression: v.string(), type: v.string() })),
  /** Its share of the function's main event, after skid correction. */
  blame: v.number(),
  calls: v.optional(
    v.strictObject({
      ...EventCounts.entries,
      callees: v.array(
        v.strictObject({ name: v.nullable(v.string()), module: v.string(), ...EventCounts.entries }),
      ),
    }),
  ),
});

/** Only an innermost loop whose instructions are known has an estimate. The others have nulls, but for what was measured. */
const Loop = v.strictObject({
  start: Address,
  end: Address,
  depth: v.number(),
  innermost: v.boolean(),
  cycles: v.nullable(v.number()),
  bound: v.nullable(v.picklist(["latency", "throughput"])),
  chain: v.array(Address),
  chainCycles: v.nullable(v.number()),
  busiest: v.nullable(v.strictObject({ name: v.string(), cycles: v.number() })),
  path: v.nullable(v.picklist(["only", "hottest", "longest"])),
  callsLeftOut: v.boolean(),
  trips: v.nullable(v.number()),
  measuredCycles: v.nullable(v.number()),
});

const Finding = v.strictObject({
  rule: v.string(),
  address: Address,
  related: v.array(Address),
  message: v.string(),
  summary: v.string(),
  evidence: v.string(),
  share: v.nullable(v.number()),
  fix: v.optional(v.strictObject({ assembly: v.string(), source: v.string() })),
  confidence: v.optional(v.picklist(["high", "medium", "low"])),
  rewrite: v.optional(v.strictObject({ replaces: v.array(Address), code: v.array(v.string()) })),
});

export const AnnotateJsonSchema = v.strictObject({
  ...RecordingSchema.entries,
  function: FunctionSchema,
  answers: Answers,
  architecture: v.picklist(["x86-64", "aarch64", "arm"]),
  instructions: v.array(Instruction),
  stacks: v.optional(Stacks),
  core: v.strictObject({ id: v.string(), name: v.string(), standIn: v.nullable(v.string()) }),
  /** Skid correction for the main event. Null where there is no recording. */
  skid: v.nullable(
    v.strictObject({
      event: v.string(),
      status: v.picklist(["corrected", "precise", "not-enough-evidence", "not-applicable"]),
      explanation: v.string(),
      confident: v.boolean(),
    }),
  ),
  loops: v.array(Loop),
  findings: v.array(Finding),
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
  callers: v.array(Neighbour),
  callees: v.array(Neighbour),
  noCaller: v.nullable(EventCounts),
  problems: Problems,
});
export type CallersJson = v.InferOutput<typeof CallersJsonSchema>;
