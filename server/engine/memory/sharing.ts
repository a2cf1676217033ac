// The contended cache lines of a profile, worst first: `perf c2c`'s job.

import {
  type Contention,
  judge,
  MIN_SAMPLES,
  samplesOf,
  type Use,
  type Verdict,
} from "../../analysis/sharing/verdict";
import { type Field, fieldsIn, type LineAccess, type SharedLine, type Sharing } from "../../api/memory";
import { groupBy, maxBy, sumBy } from "../../base/collections";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { countOf, formatCount } from "../../base/text";
import type { ProfiledModule } from "../../profile/module";
import type { DataSpaces } from "../../read/perf/dataSpaces";
import type { OpenProfile } from "../open/openProfile";
import { Accessors } from "./accessors";
import { diagnose } from "./diagnosis";
import { fieldsAt, homeOf } from "./fields";
import { type Cell, type LineTally, MAX_LINES, type Tallies, tallyLines } from "./lineTallies";
import { modulesByIndex, readAccesses } from "./reading";

/** Undefined if the recording has no data addresses. */
export async function findSharing(
  open: OpenProfile,
  lineSize: number,
  task: Task,
): Promise<Sharing | undefined> {
  const { profile } = open;
  if (!profile.recording.operations) return undefined;
  const { spaces, tallies } = await readAccesses(profile, task, async (reader) => {
    const spaces = await reader.dataSpaces();
    return { spaces, tallies: await tallyLines(reader, spaces, lineSize) };
  });
  if (tallies.totals.samples === 0) return undefined;
  const describer = new LineDescriber(open, spaces, lineSize);
  const results: Result[] = [];
  for (const tally of tallies.lines) {
    task.signal?.throwIfAborted();
    results.push(await describer.describe(tally));
  }
  const lines = results
    .filter((result) => typeof result === "object")
    .sort((a, b) => b.peerHits - a.peerHits || cyclesOf(b) - cyclesOf(a) || b.samples - a.samples);
  const { samples, peerHits } = tallies.totals;
  return { lineSize, lines, samples, peerHits, problems: problemsOf(tallies, results, lines) };
}

type Result = SharedLine | Exclude<Verdict, Contention>;

class LineDescriber {
  private readonly modules: Map<number, ProfiledModule>;
  private readonly accessors: Accessors;

  constructor(
    private readonly open: OpenProfile,
    private readonly spaces: DataSpaces,
    private readonly lineSize: number,
  ) {
    this.modules = modulesByIndex(open.profile);
    this.accessors = new Accessors(open);
  }

  async describe({ seen, cells }: LineTally): Promise<Result> {
    const samples = sumBy(cells.values(), (cell) => cell.samples);
    const peerHits = sumBy(cells.values(), (cell) => cell.peerHits);
    if (!seen || samples < MIN_SAMPLES) return peerHits > 0 ? "tooFewSamples" : "quiet";
    const accesses = await this.accessesOf([...cells.values()]);
    const verdict = judge(accesses, this.lineSize);
    if (typeof verdict === "string") return verdict;
    const { pid, time, address } = seen;
    const home = homeOf(address, this.lineSize, this.spaces.codeAround(pid, time, address), this.modules);
    const accessors = [...new Set(accesses.map(({ accessor }) => accessor))];
    const fields = home ? fieldsAt(this.open, home, bytesOf(accesses), accessors) : [];
    const line = {
      ...verdict,
      address,
      pid,
      home: home && { module: home.module.name, address: home.address },
      region: this.spaces.regionAt(pid, time, address),
      fields,
      variable: busiestVariable(fields, accesses),
      accesses,
      samples,
      peerHits,
    };
    return { ...line, diagnosis: diagnose(line, this.lineSize) };
  }

  private async accessesOf(cells: Cell[]): Promise<(LineAccess & Use)[]> {
    const accesses: (LineAccess & Use)[] = [];
    for (const cell of cells) {
      const module = this.modules.get(cell.module);
      if (!module) continue;
      const { accessor, accesses: made } = await this.accessors.at(module, cell.codeOffset);
      const access = made.find(({ loads, stores }) => (cell.isStore ? stores : loads));
      const end = Math.min(cell.offset + (access?.bytes ?? 1), this.lineSize);
      // The hardware may sample an atomic, or an x86 `add` to memory, as a load.
      const writes = cell.isStore || access?.stores === true;
      accesses.push({ ...cell, accessor, bytes: access?.bytes, end, writes });
    }
    return accesses.sort((a, b) => a.offset - b.offset || a.user - b.user || (a.cpu ?? 0) - (b.cpu ?? 0));
  }
}

function bytesOf(accesses: Use[]): number[] {
  const bytes = new Set<number>();
  for (const { offset, end } of accesses) for (let byte = offset; byte < end; byte++) bytes.add(byte);
  return [...bytes].sort((a, b) => a - b);
}

function busiestVariable(fields: Field[], accesses: LineAccess[]): string | undefined {
  const byVariable = groupBy(accesses, (access) => fieldsIn(fields, access).at(0)?.path[0].name);
  byVariable.delete(undefined);
  return maxBy(byVariable, ([, own]) => samplesOf(own))?.[0];
}

function cyclesOf({ accesses }: SharedLine): number {
  return sumBy(accesses, ({ cycles }) => cycles);
}

function problemsOf(
  { totals, linesLeftOut, samplesLeftOut }: Tallies,
  results: Result[],
  lines: SharedLine[],
): Problem[] {
  const count = (verdict: Result): number => results.filter((result) => result === verdict).length;
  const accesses = lines.flatMap((line) => line.accesses);
  const unsized = sumBy(accesses, ({ bytes, samples }) => (bytes === undefined ? samples : 0));
  const messages = {
    "sharing-no-stores":
      totals.stores === 0 &&
      'The recording has no stores, so who writes a line is mostly unknown. Record with the mode "sharing".',
    "sharing-no-threads":
      totals.threadless > 0 &&
      `The thread of ${countOf(totals.threadless, "sample")} is unknown, ` +
        "so each CPU stands for one. A thread that moved between CPUs can look like two.",
    "sharing-read-only":
      count("readOnly") > 0 &&
      `Left out ${countOf(count("readOnly"), "line")} with peer hits but no sampled write. ` +
        "Readers do not contend, but a least latency can filter a writer out.",
    "sharing-few-samples":
      count("tooFewSamples") > 0 &&
      `Left out ${countOf(count("tooFewSamples"), "shared line")} with too few samples to judge. ` +
        "Record for longer, or with a shorter period.",
    "sharing-limit":
      linesLeftOut > 0 &&
      `Only the ${formatCount(MAX_LINES)} busiest shared lines were studied, and not ${formatCount(linesLeftOut)} more.`,
    "sharing-detail-limit":
      samplesLeftOut > 0 &&
      "The shared lines have too many distinct accesses, so their counts leave out " +
        `${countOf(samplesLeftOut, "sample")}. Narrow the profile to fewer threads.`,
    "sharing-unknown-widths":
      unsized > 0 &&
      `The width of the access is unknown for ${countOf(unsized, "sample")}, ` +
        "so only its first byte counts. Sharing that is called false may overlap.",
  };
  return Object.entries(messages).flatMap(([code, message]) => (message ? [{ code, message }] : []));
}
