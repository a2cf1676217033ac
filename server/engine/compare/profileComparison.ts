// A comparison of profiles, as plain values.

import {
  both,
  type Change,
  type ChangedSource,
  type ComparedFinding,
  type ComparedListings,
  type ComparedSide,
  type ComparisonReport,
  type ComparisonVerdict,
  type FunctionChange,
  isSignificant,
  type LineChange,
  mapPair,
} from "../../api/comparison";
import type { FunctionId } from "../../api/profile";
import { groupBy, sumBy } from "../../base/collections";
import { withoutSecrets } from "../../base/secrets";
import { runOf } from "../../measure/runs/openProfile";
import { compactName } from "../../read/binary/compactName";
import { shortName } from "../../read/binary/shortName";
import type { Handles } from "../open/handles";
import type { OpenProfile } from "../open/openProfile";
import type { Sources } from "../sources/sources";
import { commandOf } from "./caveats";
import { type CodeChanges, Comparison, type ComparisonOptions } from "./comparison";
import { doubtsAbout } from "./doubts";
import type { SideFinding } from "./findings";
import type { Focus } from "./focus";
import { functionTitle, type PairedFunction } from "./functions";
import type { PairedLine } from "./lines";
import { compareListings } from "./listings";
import { architectureOf, describeMachine } from "./machines";
import { measureName, sharedMeasures } from "./measure";
import { comparedRun } from "./runs";
import type { ComparedRun } from "./sides";
import { describeTotals } from "./totals";

/** A row that is within noise is worth a mention only from this share of either side on. */
const NOTABLE_SHARE = 0.005;

interface ReportOptions {
  /** Narrows it to one function, and adds that function's listings. */
  focus?: Focus;
  /** Without a `focus`, adds the listings of the function that changed most. */
  hasListings?: boolean;
}

export interface CompareOptions extends Omit<ComparisonOptions, "event"> {
  /** The name of an event of the new side. It is compared if the baseline has it too. */
  preferredEvent?: string;
}

export async function compareProfiles(
  before: OpenProfile,
  after: OpenProfile,
  sources: Sources,
  options: CompareOptions,
): Promise<ProfileComparison> {
  const sides = { before: [comparedRun(before)], after: [comparedRun(after)] };
  const preferred = after.eventOf({ event: options.preferredEvent });
  const shared = preferred === after.profile.mainEvent ? [] : sharedMeasures(sides);
  const event = shared.find(({ name }) => name === measureName(preferred.shortName))?.name;
  return new ProfileComparison(await Comparison.of(sides, { ...options, event }), sources);
}

export class ProfileComparison {
  /** Functions are named as the first run of the new side names them. */
  private readonly handles: Handles;

  /** `sources` are those of that run. */
  constructor(
    private readonly comparison: Comparison,
    private readonly sources: Sources,
  ) {
    this.handles = comparison.sides.after[0].open.handles;
  }

  verdict(code?: CodeChanges): ComparisonVerdict {
    const { sides, totals, deciding, caveats, sampled, functions } = this.comparison;
    return {
      ...describeTotals(sides, totals, deciding),
      caveats,
      sampled,
      functions: functions.map((row) => this.functionChange(row, code)),
    };
  }

  /** The comparison of one function of the new side, with its inlined copies. */
  reportOn(id: FunctionId): Promise<ComparisonReport> {
    return this.report({ focus: this.comparison.focusAt(this.handles.function(id)) });
  }

  async report({ focus, hasListings }: ReportOptions = {}): Promise<ComparisonReport> {
    const { comparison } = this;
    const code = await comparison.code();
    const { rows, isEstimate, problems } = await comparison.linesIn(focus);
    const { basis, allowance, ofUnchanged } = comparison.drift;
    const listed = focus ?? (hasListings ? mostChanged(comparison, code) : undefined);
    return {
      ...this.verdict(code),
      sides: mapPair(comparison.sides, describeSide),
      noise: { basis, allowance, ofUnchanged },
      otherEvents: comparison.otherEvents(),
      focus: focus && this.functionChange(focus, code),
      lines: {
        changes: rows.map((row) => lineChange(row, focus?.change ?? comparison.total)),
        isEstimate,
        problems,
      },
      findings: this.findings(code, focus),
      doubts: doubtsAbout(comparison, code, focus),
      listings: listed && (await this.listings(listed, code)),
    };
  }

  /** A line that was edited since the new run has no change: neither side measured what it now says. */
  async changedSource(path: string): Promise<ChangedSource> {
    const { comparison, sources } = this;
    const { rows, isEstimate } = await comparison.lines();
    const document = sources.documents.at(path);
    const own = rows.filter(
      (row) => row.file.path === document.realPath() && isNotable(row.change, comparison.total),
    );
    const byLine = groupBy(own, ({ file, line }) => {
      const now = sources.lineMaps.of(file, document)(line);
      return now && !now.isEdited ? now.line : undefined;
    });
    const lines = [...byLine].flatMap(([line, onLine]) =>
      line === undefined ? [] : { line, changes: onLine.map((row) => lineChange(row, comparison.total)) },
    );
    return { baseline: comparison.sides.before[0].label, sampled: comparison.sampled, isEstimate, lines };
  }

  private functionChange(row: PairedFunction, code?: CodeChanges): FunctionChange {
    const { name, formerName, module, parts, change } = row;
    const host = code?.inlinedInto.get(row);
    return {
      name,
      title: functionTitle(row),
      former: formerName === undefined ? undefined : { name: formerName, title: compactName(formerName) },
      module,
      parts: parts.after.map((part) => this.handles.ref(part)),
      change,
      isNotable: isNotable(change, this.comparison.total),
      isSameCode: code?.isSameCode.get(row),
      inlinedInto: host && { label: host.label, shortName: shortName(host.label) },
    };
  }

  private findings(code: CodeChanges, focus: Focus | undefined): ComparisonReport["findings"] {
    const parts = focus && both(focus.parts).flat();
    const describe = (list: SideFinding[], isCurrent: boolean): ComparedFinding[] =>
      list
        .filter(({ subject }) => parts?.includes(subject) ?? true)
        .map(({ finding, row, subject, place }) => ({
          finding,
          function: this.functionChange(row, code),
          host: isCurrent ? this.handles.ref(subject) : undefined,
          line: place && { file: place.name, line: place.line },
        }));
    const { came, went, stayed } = code.findings;
    return { came: describe(came, true), went: describe(went, false), stayed: describe(stayed, true) };
  }

  private async listings(row: PairedFunction, code: CodeChanges): Promise<ComparedListings | undefined> {
    const listings = await compareListings(this.comparison, row);
    return listings && { ...listings, function: this.functionChange(row, code) };
  }
}

function mostChanged({ functions }: Comparison, { isSameCode }: CodeChanges): PairedFunction | undefined {
  const changed = functions.filter((row) => row.name !== null && isSignificant(row.change));
  return changed.find((row) => isSameCode.get(row) === false) ?? changed.at(0);
}

function isNotable(change: Change, whole: Change): boolean {
  return (
    isSignificant(change) ||
    change.before > NOTABLE_SHARE * whole.before ||
    change.after > NOTABLE_SHARE * whole.after
  );
}

function lineChange({ file, line, lines, isEdited, text, change }: PairedLine, whole: Change): LineChange {
  return { path: file.path, line, lines, isEdited, text, change, isNotable: isNotable(change, whole) };
}

function describeSide(runs: ComparedRun[]): ComparedSide {
  const [first] = runs;
  const host = runOf(first.profile)?.manifest.host;
  return {
    runs: runs.map(({ label, profile }) => ({
      label,
      command: profile.recording.setup?.command ? withoutSecrets(profile.recording.setup.command) : null,
      architecture: architectureOf(profile) ?? null,
      ending: profile.outcome.ending ?? null,
    })),
    command: commandOf(first),
    host: host === first.profile.recording.setup?.hostName ? undefined : host,
    machine: describeMachine(first.profile),
    event: first.profile.mainEvent.label,
    samples: sumBy(runs, ({ profile }) => profile.mainEvent.samples),
  };
}
