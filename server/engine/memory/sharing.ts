// The contended cache lines of a profile, worst first: `perf c2c`'s job.

import {
  type Contention,
  judge,
  MIN_SAMPLES,
  samplesOf,
  type Use,
  type Verdict,
} from "../../analysis/sharing/verdict";
import { DEFAULT_LINE_SIZE } from "../../api/constants";
import { groupBy, maxBy, sumBy } from "../../base/collections";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { countOf, formatCount } from "../../base/text";
import type { ProfiledModule } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import type { DataSpaces, Region } from "../../read/perf/dataSpaces";
import { type Accessor, Accessors } from "./accessors";
import { type Field, fieldsAt, type Home, homeOf } from "./fields";
import { type Cell, type LineTally, MAX_LINES, type Tallies, tallyLines } from "./lineTallies";
import { modulesByIndex, readAccesses } from "./reading";

export interface Sharing {
  lineSize: number;
  lines: SharedLine[];
  totals: Tallies["totals"];
  problems: Problem[];
}

export interface SharedLine extends Contention {
  /** In the process `pid`. */
  address: number;
  pid: number;
  /** Set if it is in a binary's data. */
  home: Home | undefined;
  region: Region | undefined;
  /** Those that were accessed, in order. */
  fields: Field[];
  /** The variable with the most samples. */
  variable: string | undefined;
  accesses: LineAccess[];
  samples: number;
  peerHits: number;
}

export interface LineAccess extends Cell, Use {
  accessor: Accessor;
  /** Undefined where the instruction does not tell. Only the first byte then counts. */
  bytes: number | undefined;
}

export const NO_DATA_ADDRESSES =
  'The recording has no loads or stores with data addresses. Make one with "asmheat record --mode sharing" or "perf c2c record". ' +
  "That takes Arm SPE, Intel PEBS or AMD IBS.";

const studies = new WeakMap<Profile, Promise<Sharing | undefined>>();

/** As `findSharing`, but worked out once for a profile. */
export function sharingOf(profile: Profile, task: Task = {}): Promise<Sharing | undefined> {
  let study = studies.get(profile);
  if (!study) {
    studies.set(profile, (study = findSharing(profile, DEFAULT_LINE_SIZE, task)));
    study.catch(() => studies.delete(profile));
  }
  return study;
}

/** Undefined if the recording has no data addresses. */
export async function findSharing(
  profile: Profile,
  lineSize: number,
  task: Task,
): Promise<Sharing | undefined> {
  if (!profile.recording.operations) return undefined;
  const { spaces, tallies } = await readAccesses(profile, task, async (reader) => {
    const spaces = await reader.dataSpaces();
    return { spaces, tallies: await tallyLines(reader, spaces, lineSize) };
  });
  if (tallies.totals.samples === 0) return undefined;
  const study = new LineStudy(profile, spaces, lineSize);
  const results: Result[] = [];
  for (const tally of tallies.lines) {
    task.signal?.throwIfAborted();
    results.push(await study.of(tally));
  }
  const lines = results
    .filter((result) => typeof result === "object")
    .sort((a, b) => b.peerHits - a.peerHits || cyclesOf(b) - cyclesOf(a) || b.samples - a.samples);
  return { lineSize, lines, totals: tallies.totals, problems: problemsOf(tallies, results, lines) };
}

type Result = SharedLine | Exclude<Verdict, Contention>;

class LineStudy {
  private readonly modules: Map<number, ProfiledModule>;
  private readonly accessors: Accessors;

  constructor(
    private readonly profile: Profile,
    private readonly spaces: DataSpaces,
    private readonly lineSize: number,
  ) {
    this.modules = modulesByIndex(profile);
    this.accessors = new Accessors(profile);
  }

  async of({ seen, cells }: LineTally): Promise<Result> {
    const samples = sumBy(cells.values(), (cell) => cell.samples);
    const peerHits = sumBy(cells.values(), (cell) => cell.peerHits);
    if (!seen || samples < MIN_SAMPLES) return peerHits > 0 ? "tooFewSamples" : "quiet";
    const accesses = await this.accessesOf([...cells.values()]);
    const verdict = judge(accesses, this.lineSize);
    if (typeof verdict === "string") return verdict;
    const { pid, time, address } = seen;
    const home = homeOf(address, this.lineSize, this.spaces.codeAround(pid, time, address), this.modules);
    const accessors = [...new Set(accesses.map(({ accessor }) => accessor))];
    const fields = home ? fieldsAt(this.profile, home, bytesOf(accesses), accessors) : [];
    const region = this.spaces.regionAt(pid, time, address);
    const variable = busiestVariable(fields, accesses);
    return { ...verdict, address, pid, home, region, fields, variable, accesses, samples, peerHits };
  }

  private async accessesOf(cells: Cell[]): Promise<LineAccess[]> {
    const accesses: LineAccess[] = [];
    for (const cell of cells) {
      const module = this.modules.get(cell.module);
      if (!module) continue;
      const accessor = await this.accessors.at(module, cell.codeOffset);
      const access = accessor.accesses.find(({ loads, stores }) => (cell.isStore ? stores : loads));
      const end = Math.min(cell.offset + (access?.bytes ?? 1), this.lineSize);
      // The hardware may sample an atomic, or an x86 `add` to memory, as a load.
      const writes = cell.isStore || access?.stores === true;
      accesses.push({ ...cell, accessor, bytes: access?.bytes, end, writes });
    }
    return accesses.sort((a, b) => a.offset - b.offset || a.user - b.user || (a.cpu ?? 0) - (b.cpu ?? 0));
  }
}

/** The fields that some bytes of a line lie in. */
export function fieldsIn(fields: Field[], { offset, end }: Pick<Use, "offset" | "end">): Field[] {
  return fields.filter((field) => field.start < end && offset < field.end);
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
