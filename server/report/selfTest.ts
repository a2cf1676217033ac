// The scores of the self-test, as a section of a page.

import type { LoopScore, SelfTest } from "../api/selfTest";
import { formatShare } from "../base/text";
import type { Cell, Section } from "./page/model";

const COLUMNS = ["Loop", "Its limit", "Attribution", "Diagnosis", "SPE"];

export function selfTestSection({ core, architecture, loops }: SelfTest): Section {
  const right = (part: "attribution" | "diagnosis" | "spe"): string =>
    `${loops.filter((loop) => loop[part].score === "right").length} of ${loops.length}`;
  const spe = loops.every((loop) => loop.spe.score === "untested")
    ? "SPE was not recorded"
    : `SPE agrees for ${right("spe")}`;
  const summary = `The heat is on the right line for ${right("attribution")} loops, the cause is right for ${right("diagnosis")}, and ${spe}.`;
  return {
    title: `Self-test on ${core ?? architecture}`,
    blocks: [
      { kind: "paragraph", text: summary },
      { kind: "table", columns: COLUMNS.map((title) => ({ title })), rows: loops.map(rowOf) },
    ],
  };
}

function rowOf({ name, attribution, diagnosis, spe }: LoopScore): Cell[] {
  return [
    name,
    diagnosis.expected,
    `${attribution.score} (${formatShare(attribution.shown, 0)} on its line)`,
    diagnosis.score === "wrong" ? `wrong (${diagnosis.found})` : diagnosis.score,
    spe.score,
  ];
}
