// The options that steer the analysis of a function.

import { RULE_IDS } from "../../analysis/analysis";
import { SYNTAXES } from "../../api/constants";
import { UserError } from "../../base/errors";
import type { HeatChoice } from "../../engine/examination";
import { coreNamed } from "../../isa/cores/choose";
import type { Architecture } from "../../isa/instruction";
import type { Syntax } from "../../profile/syntax";
import { oneOf, type Parsed, UsageError } from "./arguments";

export const RULE_OPTIONS = {
  core: { type: "string" },
  disable: { type: "string", multiple: true },
} as const;

export const RULE_HELP = `  --core NAME          Estimate for this core, by LLVM's name, such as neoverse-v1
  --disable RULE       Turn off a rule, or skid flags with "skid" (repeatable, or with commas)`;

export const SYNTAX_OPTION = { syntax: { type: "string" } } as const;
export const SYNTAX_HELP = "  --syntax intel|att   How to write x86 code (default: intel)";

export const CORRECTED_OPTION = { corrected: { type: "boolean" } } as const;
export const HEAT_OPTIONS = { ...CORRECTED_OPTION, measured: { type: "boolean" } } as const;
export const HEAT_HELP = `  --measured           Colour and rank as measured (default: by the skid estimate where it is confident)
  --corrected          Colour by the estimate after skid correction, even where it is unsure`;

/** For a listing on the terminal. */
export const LISTING_OPTIONS = {
  ...RULE_OPTIONS,
  ...SYNTAX_OPTION,
  arrows: { type: "boolean" },
  "no-arrows": { type: "boolean" },
} as const;

export const LISTING_HELP = `${RULE_HELP}
${SYNTAX_HELP}
  --[no-]arrows        Draw jumps and loops as arrows (default: on a terminal)`;

/** For one of a function that has samples. */
export const ANALYSIS_OPTIONS = {
  ...LISTING_OPTIONS,
  ...HEAT_OPTIONS,
  fold: { type: "boolean" },
} as const;

export const ANALYSIS_HELP = `${HEAT_HELP}
  --fold               Leave out the blocks that have no samples
${LISTING_HELP}`;

export interface AnalysisChoices {
  core?: string;
  disabled: string[];
  heat: HeatChoice;
  /** The lines of a comparison get the estimate. */
  isCorrected: boolean;
  syntax: Syntax;
  hasArrows: boolean;
  cold?: "fold";
}

const ARCHITECTURES: Architecture[] = ["aarch64", "x86-64"];

/** Checks them up front, so that a typing error does not cost a recording. */
export function analysisChoices(values: Parsed<typeof ANALYSIS_OPTIONS>["values"]): AnalysisChoices {
  const { core, disable = [], corrected = false, measured = false } = values;
  if (corrected && measured) throw new UsageError("Give either --measured or --corrected.");
  if (core !== undefined) requireKnownCore(core);
  const rules = disable.flatMap((list) => list.split(",")).filter((rule) => rule.trim());
  return {
    core,
    disabled: rules.map((rule) => oneOf("--disable", rule, RULE_IDS)),
    heat: corrected ? "corrected" : measured ? "measured" : "confident",
    isCorrected: corrected,
    syntax: oneOf("--syntax", values.syntax ?? "intel", SYNTAXES),
    hasArrows: !values["no-arrows"] && (values.arrows ?? process.stdout.isTTY === true),
    cold: values.fold ? "fold" : undefined,
  };
}

function requireKnownCore(name: string): void {
  const refusals = ARCHITECTURES.flatMap((architecture) => {
    try {
      coreNamed(architecture, name);
      return [];
    } catch (error) {
      if (error instanceof UserError) return [error.message];
      throw error;
    }
  });
  if (refusals.length === ARCHITECTURES.length)
    throw new UsageError(`${refusals[0]} For x86-64 code, give "generic".`);
}
