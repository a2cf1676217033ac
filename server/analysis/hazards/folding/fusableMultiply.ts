// A multiply whose product only goes into an add or a subtract.

import { isPlainRegister, type Opcode, type Operation, type Register } from "../../../isa/effects";
import { FUSED_FORMS, type MultiplyAdd, type Shape } from "../../../isa/rewrite/fusedMultiplies";
import { operandsOf } from "../../../isa/rewrite/spell";
import type { Op } from "../../code";
import { estimateLoop } from "../../estimate";
import { refOf } from "../../ref";
import { mayWrite } from "../../values/defUse";
import { producersIn } from "../../values/feeders";
import { Path } from "../../values/path";
import { nearbyProducer, opsWithin, respelled, soleUse } from "../neighbours";
import { BUSY_CORE, type Hazard, type Rule, type Scope } from "../rule";

/** Past these sizes we take it that fusing would lengthen a chain, and stay quiet. */
const LONGEST_CHAIN = 48;
const LONGEST_PATH = 256;
const ADDS: (Opcode | undefined)[] = ["add", "subtract", "negate"];
const MULTIPLIES: (Operation | undefined)[] = ["multiply", "floatMultiply", "vectorMultiply"];

type Pair = MultiplyAdd<Op>;

export const fusableMultiply: Rule<"fusable-multiply"> = {
  id: "fusable-multiply",
  family: "instruction",
  place: 2,
  firesOn: "A product that only feeds an add or subtract. For floats it says that rounding changes",
  quietOn: "Fusing that would lengthen a loop's chain",
  bearsOn: BUSY_CORE,
  find: (scope) =>
    scope.ops
      .filter(({ effects }) => ADDS.includes(effects?.opcode))
      .flatMap(pairsOf)
      .flatMap((pair) => hazardOf(pair, scope) ?? []),
};

function pairsOf(add: Op): Pair[] {
  const [, ...sources] = operandsOf(add);
  return sources.flatMap((product, position) => {
    const multiply = isPlainRegister(product) ? nearbyProducer(add, product.register) : undefined;
    const addend = sources.at(1 - position);
    if (!multiply || !MULTIPLIES.includes(multiply.effects?.operation) || !isPlainRegister(product))
      return [];
    if (addend?.kind === "register" && addend.register === product.register) return [];
    return { multiply, add, product, addend, shape: shapeOf(add, position) };
  });
}

function shapeOf({ effects }: Op, productPosition: number): Shape {
  if (effects?.opcode === "negate") return "-p";
  if (effects?.opcode === "add") return "a+p";
  return productPosition === 0 ? "p-a" : "a-p";
}

function hazardOf(pair: Pair, scope: Scope): Hazard<"fusable-multiply"> | undefined {
  const { multiply, add } = pair;
  const code = FUSED_FORMS[scope.code.architecture](pair);
  const unlessReturned = code && canWait(multiply, add) ? soleUse(multiply, add) : undefined;
  if (!code || !unlessReturned || slowsLoop(pair, code, scope)) return undefined;
  const isFloat = multiply.effects?.operation === "floatMultiply";
  return {
    at: add,
    related: [multiply],
    facts: { multiply: refOf(multiply), replacement: code.split(" ")[0], isFloat },
    rewrite: { replaces: [multiply, add], code: [code] },
    unlessReturned,
  };
}

/** Whether the multiply would find the same factors in the place of the add. */
function canWait(multiply: Op, add: Op): boolean {
  const factors = multiply.effects?.reads ?? [];
  const changesMemory = (op: Op): boolean =>
    op.stores || op.transfer === "call" || op.effects?.operation === "barrier";
  return opsWithin(multiply, add).every(
    (op) => !factors.some((register) => mayWrite(op, register)) && !(multiply.loads && changesMemory(op)),
  );
}

/** An addend that waited for an add would wait for a whole multiply, unless the core takes it late. */
function slowsLoop({ multiply, add, addend }: Pair, code: string, { core, loops }: Scope): boolean {
  if (addend?.kind !== "register" || !isCarried(add, addend.register)) return false;
  const isPlainSum = producersIn(add.block.loop, add, [addend.register]).every(
    (producer) => producer === add,
  );
  if (isPlainSum && core.understatesForwarding) return false;
  const { path, estimate } = loops.find(({ loop }) => loop === add.block.loop) ?? {};
  if (!path || path.length > LONGEST_PATH || !path.includes(add)) return true;
  const fused = path.filter((op) => op !== multiply).map((op) => (op === add ? respelled(add, code) : op));
  const after = estimateLoop(core, new Path(fused));
  return !estimate || !after || after.cycles > estimate.cycles;
}

/** Whether what `add` finds in a register depends on its own result from an earlier iteration. */
function isCarried(add: Op, register: Register): boolean {
  const chain = new Set(producersIn(add.block.loop, add, [register]));
  for (const op of chain) {
    if (op === add || chain.size > LONGEST_CHAIN) return true;
    for (const from of producersIn(add.block.loop, op, op.effects?.reads ?? [])) chain.add(from);
  }
  return false;
}
