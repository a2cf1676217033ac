// The `false-sharing` diagnostic, on each source line that uses a falsely shared cache line.

import {
  type Diagnostic,
  type DiagnosticRelatedInformation,
  DiagnosticSeverity,
  type Location,
} from "vscode-languageserver/node";
import { SHARING_RULE } from "../../analysis/findings";
import { samplesOf } from "../../analysis/sharing/verdict";
import { DIAGNOSTIC_SOURCE } from "../../api/requests/protocol";
import { groupBy } from "../../base/collections";
import { countOf, formatShare, listSome, printable } from "../../base/text";
import { fieldsIn, type SharedLine, type Sharing, sharingOf } from "../../engine/memory/sharing";
import type { Profile } from "../../profile/profile";
import { adviceFor, STRAY_SHARE, summaryOf } from "../../report/memory/advice";
import type { EditorFiles } from "./editorFiles";
import type { ProfileView } from "./profileView";

/** From this share of all peer hits on, a line gets a warning. */
const WARNING_SHARE = 0.05;
const MAX_LINKS = 8;

export class SharingNotes {
  private current?: { profile: Profile; stop: AbortController; sharing?: Sharing };

  /** `onFound` is called when a profile's lines become known, and `onFailure` if they cannot be found. */
  constructor(
    private readonly onFound: () => void,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** By document. The first call for a profile starts the search, and gives nothing yet. */
  of(view: ProfileView | undefined): Map<string, Diagnostic[]> {
    const isWanted = view && !view.display.disabledRules.includes(SHARING_RULE);
    if (this.current?.profile !== view?.profile) {
      this.current?.stop.abort();
      this.current = undefined;
    }
    if (isWanted && !this.current && mayShare(view.profile)) this.search(view.profile);
    const sharing = isWanted ? this.current?.sharing : undefined;
    return view && sharing ? diagnosticsOf(sharing, view.editor) : new Map<string, Diagnostic[]>();
  }

  private search(profile: Profile): void {
    const stop = new AbortController();
    const search: typeof this.current = (this.current = { profile, stop });
    sharingOf(profile, { signal: stop.signal }).then(
      (sharing) => {
        search.sharing = sharing;
        if (sharing?.lines.length) this.onFound();
      },
      (error) => {
        if (stop.signal.aborted) return;
        // It may have joined a request that the user then cancelled, so the next round tries again.
        this.current = undefined;
        this.onFailure(error);
      },
    );
  }
}

/** Samples with no thread can still come from several. */
function mayShare({ recording: { operations, threads } }: Profile): boolean {
  return operations !== undefined && (threads.length > 1 || threads.some(({ tid }) => tid <= 0));
}

/** A source line that walks an array can meet many such cache lines. It is told of the worst. */
function diagnosticsOf(sharing: Sharing, editor: EditorFiles): Map<string, Diagnostic[]> {
  const notes = sharing.lines
    .filter(({ kind }) => kind === "false")
    .flatMap((line) => {
      const [uses, declarations] = [usesOf(line, editor), declarationsOf(line, editor)];
      // An atomic may be a call into a library, which leaves no line of the user's own.
      const places = line.accesses.some(({ accessor }) => accessor.source?.file) ? uses : declarations;
      return places.map(({ location }) => ({ line, location, links: [...declarations, ...uses] }));
    });
  const diagnostics = [...groupBy(notes, ({ location }) => keyOf(location)).values()].map((same) => {
    const [{ line, location, links }] = same;
    const others = new Set(same.map((note) => note.line)).size - 1;
    const share = line.peerHits / (sharing.totals.peerHits || 1);
    const message = [
      (share > 0 ? `[${formatShare(share)} of peer hits] ` : "") + summaryOf(line),
      ...adviceFor(line, sharing.lineSize),
      ...(others > 0 ? [`This line uses ${countOf(others, "more cache line")} with false sharing.`] : []),
    ];
    const diagnostic: Diagnostic = {
      range: location.range,
      severity: share >= WARNING_SHARE ? DiagnosticSeverity.Warning : DiagnosticSeverity.Information,
      source: DIAGNOSTIC_SOURCE,
      code: SHARING_RULE,
      message: message.map(printable).join("\n"),
      relatedInformation: links
        .filter((link) => keyOf(link.location) !== keyOf(location))
        .slice(0, MAX_LINKS),
    };
    return { uri: location.uri, diagnostic };
  });
  const byDocument = groupBy(diagnostics, ({ uri }) => uri);
  return new Map([...byDocument].map(([uri, own]) => [uri, own.map(({ diagnostic }) => diagnostic)]));
}

function usesOf(
  { accesses, fields, samples }: SharedLine,
  editor: EditorFiles,
): DiagnosticRelatedInformation[] {
  const writes = samplesOf(accesses.filter((access) => access.writes));
  const bySource = groupBy(
    accesses,
    ({ accessor: { source } }) => `${source?.frame.line} ${source?.file?.path}`,
  );
  return [...bySource.values()].flatMap((same) => {
    const { source } = same[0].accessor;
    const ownWrites = samplesOf(same.filter((access) => access.writes));
    const isStray = samplesOf(same) < STRAY_SHARE * samples && ownWrites <= STRAY_SHARE * writes;
    const location = !isStray && source?.file && editor.textIn(source.file, source.frame.line);
    const names = [...new Set(same.flatMap((access) => fieldsIn(fields, access).map(({ name }) => name)))];
    const message = printable(`${ownWrites > 0 ? "Writes" : "Reads"} ${listSome(names, 3) || "the line"}`);
    return location ? { location, message } : [];
  });
}

function declarationsOf({ fields }: SharedLine, editor: EditorFiles): DiagnosticRelatedInformation[] {
  const levels = fields.flatMap(({ path }) => path.findLast(({ declared }) => declared?.file) ?? []);
  const links = levels.flatMap(({ name, declared }) => {
    const location = declared?.file && editor.textIn(declared.file, declared.line);
    return location ? { location, message: printable(`${name} is declared here`) } : [];
  });
  return [...groupBy(links, ({ location }) => keyOf(location)).values()].map(([first]) => first);
}

function keyOf({ uri, range }: Location): string {
  return `${uri}:${range.start.line}`;
}
