// The choices, defaults and limits that users see.

/** Heat runs from 1, faint, to this. 0 is none. */
export const HEAT_LEVELS = 5;

export const MODES = ["auto", "counters", "spe", "sharing"] as const;
/** How call stacks are recorded: by frame pointers, by copying the stack, by Intel's branch records, or not at all. */
export const CALL_GRAPHS = ["fp", "dwarf", "lbr", "none"] as const;
export const SPE_FILTERS = ["load", "store", "branch"] as const;
/** The assembly syntaxes of x86 code. The first is the default. */
export const SYNTAXES = ["intel", "att"] as const;

/** Just off a round number, so that sampling does not fall in step with periodic work. */
export const DEFAULT_FREQUENCY = 3999;
/** One operation in this many. The hardware's minimum, which is perf's default, makes huge files and collisions. */
export const DEFAULT_SPE_PERIOD = 16384;
export const DEFAULT_MAX_MEBIBYTES = 4096;
export const DEFAULT_RUNS = 5;
export const DEFAULT_WARM_UPS = 1;
/** Some hundred thousand calls. */
export const DEFAULT_TRACE_MEBIBYTES = 64;
export const MAX_NOTES_BYTES = 2 ** 20;
/** How much two runs of the same work may differ, unless the user says. 0.15 is 15%. */
export const DEFAULT_ALLOWANCE = 0.15;
/** The chance of any false alarm in one table, however many rows it has. */
export const FALSE_ALARM_RATE = 0.01;
export const DEFAULT_LINE_SIZE = 64;

/** The editor command that lenses and pages run, with `CallersParams`. */
export const SHOW_CALLERS_COMMAND = "asmheat.showCallers";
/** The editor command that lenses run with a `BuildFix`, and pages with nothing. */
export const TRY_FIX_COMMAND = "asmheat.tryFix";
/** The editor command that a timeline runs with a `TimeRange`, or with nothing for the whole run. */
export const NARROW_TIME_COMMAND = "asmheat.narrowTime";
/** The host name in a recording that a script wrote. */
export const SYNTHETIC_HOST = "asmheat-synthetic";
