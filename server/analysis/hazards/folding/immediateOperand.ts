// A register that is filled with a constant for one instruction, which could hold the constant itself.

import { isVector } from "../../../isa/registers";
import { constantMadeBy, IMMEDIATE_FORMS } from "../../../isa/rewrite/immediates";
import type { Op } from "../../code";
import { refOf } from "../../ref";
import { onlyProducer } from "../../values/defUse";
import { consumersOf } from "../../values/liveness";
import { soleUse, wouldRead } from "../neighbours";
import { BUSY_CORE, type Hazard, type Rule } from "../rule";

export const immediateOperand: Rule<"immediate-operand"> = {
  id: "immediate-operand",
  family: "instruction",
  place: 4,
  firesOn: "A register made only for a constant that its user can encode",
  quietOn: "Constants made outside the user's loop",
  bearsOn: BUSY_CORE,
  find({ ops }) {
    const hot = new Set(ops);
    return ops.flatMap((op) => hazardOf(op) ?? []).filter(({ at }) => hot.has(at));
  },
};

function hazardOf(producer: Op): Hazard<"immediate-operand"> | undefined {
  const constant = constantMadeBy(producer);
  if (!constant) return undefined;
  const [user, another] = consumersOf(producer, constant.register).ops;
  // A constant that is made outside the loop that uses it costs that loop nothing.
  if (!user || another || user.block.loop !== producer.block.loop) return undefined;
  const code = IMMEDIATE_FORMS[user.code.architecture](user, constant);
  if (!code || wouldRead(user, code, constant.register)) return undefined;
  const unlessReturned = onlyProducer(user, constant.register) === producer && soleUse(producer, user);
  if (!unlessReturned) return undefined;
  return {
    at: user,
    related: [producer],
    facts: { producer: refOf(producer), isVector: isVector(constant.register) },
    rewrite: { replaces: [producer, user], code: [code] },
    unlessReturned,
  };
}
