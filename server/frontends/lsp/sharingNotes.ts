// The `false-sharing` diagnostic, on each source line that uses a falsely shared cache line.

import {
  type Diagnostic,
  type DiagnosticRelatedInformation,
  DiagnosticSeverity,
  type Location,
} from "vscode-languageserver/node";
import { SHARING_RULE } from "../../api/analysis";
import type { SharedLine, Sharing } from "../../api/memory";
import { DIAGNOSTIC_SOURCE } from "../../api/requests/protocol";
import type { SourceLine } from "../../api/source";
import { groupBy } from "../../base/collections";
import { countOf, formatShare, listSome, printable } from "../../base/text";
import type { Session } from "../../engine/session";
import { adviceFor, summaryOf } from "../../report/memory/advice";
import type { ProfileView } from "./profileView";

/** From this share of all peer hits on, a line gets a warning. */
const WARNING_SHARE = 0.05;
const MAX_LINKS = 8;

export class SharingNotes {
  private current?: { session: Session; stop: AbortController; sharing?: Sharing };

  /** `onFound` is called when a profile's lines become known, and `onFailure` if they cannot be found. */
  constructor(
    private readonly onFound: () => void,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** By document. The first call for a profile starts the search, and gives nothing yet. */
  of(shown: ProfileView | undefined): Map<string, Diagnostic[]> {
    const isWanted = shown && !shown.view.disabledRules.includes(SHARING_RULE);
    if (this.current?.session !== shown?.session) {
      this.current?.stop.abort();
      this.current = undefined;
    }
    if (isWanted && !this.current && mayShare(shown.session)) this.search(shown.session);
    const sharing = isWanted ? this.current?.sharing : undefined;
    return shown && sharing ? diagnosticsOf(sharing, shown) : new Map<string, Diagnostic[]>();
  }

  private search(session: Session): void {
    const stop = new AbortController();
    const search: typeof this.current = (this.current = { session, stop });
    session.sharing({ signal: stop.signal }).then(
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
function mayShare(session: Session): boolean {
  if (!session.info().operations) return false;
  const { threads } = session.top({}, { limit: 0 });
  return threads.length > 1 || threads.some(({ tid }) => tid <= 0);
}

/** A source line that walks an array can meet many such cache lines. It is told of the worst. */
function diagnosticsOf(sharing: Sharing, shown: ProfileView): Map<string, Diagnostic[]> {
  const notes = sharing.lines
    .filter(({ kind }) => kind === "false")
    .flatMap((line) => {
      const [uses, declarations] = [usesOf(line, shown), declarationsOf(line, shown)];
      const places = line.diagnosis.uses ? uses : declarations;
      return places.map(({ location }) => ({ line, location, links: [...declarations, ...uses] }));
    });
  const diagnostics = [...groupBy(notes, ({ location }) => keyOf(location)).values()].map((same) => {
    const [{ line, location, links }] = same;
    const others = new Set(same.map((note) => note.line)).size - 1;
    const share = line.peerHits / (sharing.peerHits || 1);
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

function usesOf({ diagnosis }: SharedLine, shown: ProfileView): DiagnosticRelatedInformation[] {
  return (diagnosis.uses ?? []).flatMap(({ line, writes, fields }) =>
    linkTo(shown, line, `${writes ? "Writes" : "Reads"} ${listSome(fields, 3) || "the line"}`),
  );
}

function declarationsOf({ fields }: SharedLine, shown: ProfileView): DiagnosticRelatedInformation[] {
  const levels = fields.flatMap(({ path }) => path.findLast(({ declared }) => declared?.source) ?? []);
  const links = levels.flatMap(({ name, declared }) =>
    declared ? linkTo(shown, declared, `${name} is declared here`) : [],
  );
  return [...groupBy(links, ({ location }) => keyOf(location)).values()].map(([first]) => first);
}

/** None for a line that was edited. */
function linkTo(
  { session, editor }: ProfileView,
  line: SourceLine,
  message: string,
): DiagnosticRelatedInformation[] {
  const location = editor.locationOf(session.currentLine(line));
  return location ? [{ location, message: printable(message) }] : [];
}

function keyOf({ uri, range }: Location): string {
  return `${uri}:${range.start.line}`;
}
