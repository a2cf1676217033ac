// The names of what each function's instructions load and store.

import type { Op } from "../../analysis/code";
import { AccessNames } from "../../analysis/names/names";
import type { Disassembly } from "../../api/listing";
import type { NameChoice } from "../../api/profile";
import { getOrCreate } from "../../base/collections";
import { programDataOf } from "../../profile/programData";
import type { AnalyzedFunction } from "./analyzedFunction";

/** Naming follows values through a whole function, which for a longer one would be felt in a command that only prints it. */
const MAX_QUICK_LENGTH = 4000;

export class Names {
  private readonly names = new WeakMap<AnalyzedFunction, AccessNames | undefined>();

  /** Undefined where debug info does not describe the function. */
  of(analyzed: AnalyzedFunction): AccessNames | undefined {
    return getOrCreate(this.names, analyzed, () => {
      const data = programDataOf(analyzed);
      return data && new AccessNames(analyzed.analysis.code, data);
    });
  }

  /** The name of one access, unless working that out would be felt. */
  quickNameOf(op: Op, analyzed: AnalyzedFunction): string | undefined {
    return isQuick(analyzed) ? this.of(analyzed)?.nameOf(op)?.expression : undefined;
  }

  /** A copy of the disassembly, in which the chosen instructions have their `access`. */
  addTo(code: Disassembly, analyzed: AnalyzedFunction, choice: NameChoice): Disassembly {
    if (choice === "sampled" && !isQuick(analyzed)) return code;
    const chosen = new Set(
      choice === "all" || !analyzed.profile.isRecorded ? analyzed.analysis.code.ops : sampledOps(analyzed),
    );
    const { ops } = analyzed.analysis.code;
    const instructions = code.instructions.map((instruction, index) => {
      const access = chosen.has(ops[index]) ? this.of(analyzed)?.nameOf(ops[index]) : undefined;
      return access ? { ...instruction, access } : instruction;
    });
    return { ...code, instructions };
  }
}

function isQuick({ instructions }: AnalyzedFunction): boolean {
  return instructions.length <= MAX_QUICK_LENGTH;
}

/** Those of the blocks that have samples, and of the blocks that lead to them, from which samples skid. */
function sampledOps({ analysis, instructions }: AnalyzedFunction): Op[] {
  const sampled = analysis.code.blocks.filter(({ ops }) =>
    ops.some(({ index }) => instructions[index].cost.sampleCount > 0),
  );
  const before = sampled.flatMap(({ guessedIn, predecessors }) => (guessedIn ? [] : predecessors));
  return [...new Set([...sampled, ...before])].flatMap(({ ops }) => ops);
}
