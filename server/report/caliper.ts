// What the caliper measured, beside the estimates of its loops, as sections of a page.

import type { CaliperResult, Region, RegionLoop } from "../api/caliper";
import { baseName, countOf } from "../base/text";
import { formatAmount, settingFacts } from "./counters";
import { cyclesText } from "./listing/loops";
import { countCell, measure } from "./page/amounts";
import { note, numeric } from "./page/content";
import type { Block, Cell, Section } from "./page/model";

const CLOCKS: Record<Region["clock"], string> = {
  user: "the cycle counter, read from user space",
  kernel: "the cycle counter, read through the kernel",
  pmu: "the cycle counter, with no operating system",
  timer: "the timer",
};

/** The problems are left to the caller. */
export function caliperSections(result: CaliperResult): Section[] {
  const { regions } = result;
  const facts = settingFacts(result);
  // A log says nothing of the command or the host.
  if (result.command.length === 0)
    facts.rows = [{ name: "Core", value: result.cpu ?? `An unknown ${result.architecture} core` }];
  facts.rows.push({
    name: "Measured with",
    value: [...new Set(regions.map(({ clock }) => CLOCKS[clock]))].join("; "),
  });
  const loops = loopBlocks(regions);
  return [
    {
      title: "Regions",
      blocks: [regionTable(regions), note("Each cost is that of one pass, with the bias taken off."), facts],
    },
    ...(loops.length > 0 ? [{ title: "Beside the estimates", blocks: loops }] : []),
  ];
}

function regionTable(regions: Region[]): Block {
  const hasTimer = regions.some(({ hertz }) => hertz);
  const titles = [
    "Median",
    "Minimum",
    "90%",
    "Items",
    "Per item",
    ...(hasTimer ? ["Cycles (estimate)"] : []),
    "Bias",
  ];
  const rows = regions.map((region): Cell[] => {
    const { name, median, min, p90, items, bias, unit } = region;
    const cost = (value: number): Cell => ({
      content: formatAmount(value, unit),
      amount: measure(value, unit),
    });
    return [
      name,
      ...[median, min, p90].map(cost),
      countCell(items),
      items > 0 ? cost(median / items) : "",
      ...(hasTimer ? [estimatedCycles(region)] : []),
      cost(bias),
    ];
  });
  return { kind: "table", columns: [{ title: "Region" }, ...titles.map(numeric)], rows };
}

function estimatedCycles(region: Region): Cell {
  const cycles = region.hertz ? cyclesOf(region) : undefined;
  if (cycles === undefined) return "";
  const rounded = Number(cycles.toPrecision(3));
  return { content: `~${formatAmount(rounded, "")}`, amount: { ...measure(rounded), isEstimate: true } };
}

function cyclesOf({ median, unit, hertz }: Region): number | undefined {
  if (unit === "cycles") return median;
  return hertz ? (median * hertz) / 1e9 : undefined;
}

function loopBlocks(regions: Region[]): Block[] {
  const rows = regions.flatMap((region) =>
    region.loops.map((loop, index): Cell[] => [
      ...(index === 0 ? [region.name, perItem(region)] : ["", ""]),
      loop.source ? `${loop.function} (${baseName(loop.source.file)}:${loop.source.line})` : loop.function,
      estimateText(loop),
    ]),
  );
  const core = regions.flatMap(({ loops }) => loops).at(0)?.core;
  if (!core) return [];
  const columns = [
    { title: "Region" },
    numeric("Per item"),
    { title: "Loop" },
    { title: "Estimate for an iteration" },
  ];
  const basis = `The estimates are for ${core}, if loads hit L1. An iteration that is unrolled or vectorised takes several items.`;
  return [{ kind: "table", columns, rows }, note(basis)];
}

function perItem(region: Region): string {
  const cycles = cyclesOf(region);
  return cycles === undefined || region.items === 0
    ? ""
    : `${region.unit === "ns" ? "~" : ""}${cyclesText(cycles / region.items)}`;
}

function estimateText({ cyclesPerIteration, bound, bytesPerIteration, hasCalls }: RegionLoop): string {
  const walk = bytesPerIteration ? ` for ${countOf(bytesPerIteration, "byte")}` : "";
  return `~${cyclesText(cyclesPerIteration)}${hasCalls ? " plus calls" : ""}${walk}, ${bound}-bound`;
}
