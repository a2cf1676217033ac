// How `diff` and `ab` end when they are a gate for CI.

import type { GateOutcome } from "../../api/comparison";
import { printable } from "../../base/text";
import { colorsFor } from "./console";

/** Status 1 is "no result" for every command, and 2 is "wrong usage". */
const GATE_ENDINGS: Record<GateOutcome, { label: string; status: number }> = {
  passed: { label: "passed:", status: 0 },
  inconclusive: { label: "cannot tell:", status: 1 },
  regression: { label: "regression:", status: 3 },
};

export const GATE_HELP = `Exit with ${GATE_ENDINGS.regression.status} for a regression, and with ${GATE_ENDINGS.inconclusive.status} if the runs cannot tell`;

export function enforce(outcome: GateOutcome, text: string, reasons: string[] = []): void {
  const { label, status } = GATE_ENDINGS[outcome];
  const shown = status === 0 ? label : colorsFor(process.stderr).red(label);
  console.error([`${shown} ${printable(text)}`, ...reasons.map(printable)].join("\n"));
  process.exitCode = status;
}
