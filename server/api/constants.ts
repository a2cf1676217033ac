// The values of the protocol that the command line needs too. They stand apart so that it need not load the LSP library.

/** Heat runs from 1, faint, to this. 0 is none. */
export const HEAT_LEVELS = 5;

export const MODES = ["auto", "counters", "spe", "sharing"] as const;
/** How call stacks are recorded: by frame pointers, by copying the stack, by Intel's branch records, or not at all. */
export const CALL_GRAPHS = ["fp", "dwarf", "lbr", "none"] as const;
export const SPE_FILTERS = ["load", "store", "branch"] as const;
/** Of x86 code. The first is the default. */
export const SYNTAXES = ["intel", "att"] as const;

/** The editor command that lenses and pages run, with `CallersParams`. */
export const SHOW_CALLERS_COMMAND = "asmheat.showCallers";
