// Keeps a function as its bytes, so that a test can analyse it with no assembler and no binary.

import { Code } from "../../server/analysis/code";
import type { Evidence } from "../../server/analysis/evidence";
import { disassemble } from "../../server/isa/disassemble";
import { Cost } from "../../server/model/cost";
import type { FunctionCode } from "../../server/model/functionCode";

const TABLE_BYTES = 128;

type StoredCode = ReturnType<typeof storeCode>;

/** Of the binary's data it keeps what building the graph reads, and `trailing` bytes after the function. */
export function storeCode(code: FunctionCode, trailing = 0) {
  const { architecture, instructions, sideEntries, image } = code;
  const tables = tablesReadBy(code);
  const start = instructions[0].address;
  const size = instructions.at(-1).address + instructions.at(-1).size - start;
  const named = instructions.flatMap(({ destination }, index) =>
    destination ? [[index, destination.name]] : [],
  );
  const words = instructions.filter(({ mnemonic }) => mnemonic === ".word").map(({ address }) => address);
  return {
    architecture,
    start,
    size,
    bytes: image.read(start, size + trailing).toString("hex"),
    ...(named.length > 0 && { names: Object.fromEntries(named) }),
    ...(Object.keys(tables).length > 0 && { tables }),
    ...(words.length > 0 && { words }),
    ...(sideEntries.length > 0 && { sideEntries }),
  };
}

/** The start of each jump table, by its address. */
function tablesReadBy(code: FunctionCode) {
  const tables: Record<number, string> = {};
  const read = (address: number, length: number) => {
    const bytes = code.image.read(address, Math.min(length, TABLE_BYTES));
    tables[address] = bytes.toString("hex");
    return bytes;
  };
  new Code({ ...code, image: { ...code.image, read } });
  return tables;
}

export async function restoreCode(stored: StoredCode): Promise<FunctionCode> {
  const { architecture, start, size, names = {}, words = [], sideEntries = [], tables = {} } = stored;
  const bytes = Buffer.from(stored.bytes, "hex");
  const data = words.map((address) => ({ start: address, end: address + 4 }));
  const instructions = await disassemble(architecture, bytes.subarray(0, size), start, data);
  const dataAt = (address: number) =>
    address in tables
      ? Buffer.from(tables[address], "hex")
      : bytes.subarray(address < start ? Infinity : address - start);
  return {
    architecture,
    instructions: instructions.map((each, index) => ({
      ...each,
      destination: names[index] && { name: names[index] },
    })),
    convention: "c",
    sideEntries,
    image: {
      read: (address, length) => dataAt(address).subarray(0, length),
      pointerAt: () => undefined,
    },
  };
}

/** `samples` has the events of each instruction. "cycles" or "cpu-clock" is the main event where there is one. */
export function evidenceFrom(
  samples: { name: string; count: number }[][],
  { exact = false, cyclesPeriod = 1000 } = {},
): Evidence {
  const KINDS = { cycles: "cycles", "cpu-clock": "timer" };
  const sampled = new Set(samples.flat().flatMap(({ name, count }) => (count > 0 ? name : [])));
  const names =
    sampled.size > 0 ? [...sampled].sort((a, b) => Number(b in KINDS) - Number(a in KINDS)) : ["cycles"];
  const total = new Cost(names.length);
  const costs = samples.map((counts) => {
    const cost = new Cost(names.length);
    for (const { name, count } of counts.filter(({ count }) => count > 0)) {
      cost.samples[names.indexOf(name)] += count;
      cost.periods[names.indexOf(name)] += count * (name === "cycles" ? cyclesPeriod : 1000);
      cost.sampleCount += count;
    }
    total.add(cost);
    return cost;
  });
  const events = names.map((name, index) => {
    const kind = KINDS[name] ?? "other";
    return {
      index,
      name,
      label: name,
      kind,
      samples: total.samples[index],
      isPrecise: exact,
      isMostlyPrecise: exact,
    };
  });
  return { events, speEvents: [], mainEvent: events[0], costs, total };
}
