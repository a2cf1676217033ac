// The settings that steer the analysis, as the extension and any other editor send them.

import * as v from "valibot";
import { SYNTAXES } from "./constants";

/** A setting of the wrong type counts as unset. */
export const AnalysisSettingsSchema = v.pipe(
  v.fallback(v.looseObject({}), {}),
  v.object({
    disabledRules: v.fallback(v.array(v.fallback(v.string(), "")), []),
    /** Empty for the recording's own. */
    core: v.fallback(v.pipe(v.string(), v.trim()), ""),
    /** The assembly syntax of x86 listings. */
    syntax: v.fallback(v.picklist(SYNTAXES), "intel"),
  }),
);
export type AnalysisSettings = v.InferOutput<typeof AnalysisSettingsSchema>;
