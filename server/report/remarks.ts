// The words for the compiler's remarks.

import type { Remark, RemarkKind, Remarks } from "../api/remarks";
import { note, sourceSpan } from "./page/content";
import type { Section } from "./page/model";

const LEADS: Partial<Record<RemarkKind, string>> = { "not-vectorised": "Not vectorised: " };

/** It has no full stop. A backtick of the compiler's would start a span of code. */
export function remarkText({ kind, message }: Remark): string {
  return (LEADS[kind] ?? "") + message.replaceAll("`", "'");
}

export function remarksSection({ remarks }: Remarks): Section {
  const items = remarks.map((remark) => [sourceSpan(remark.source), `: ${remarkText(remark)}`]);
  return {
    title: "The compiler's remarks",
    blocks: [
      items.length > 0 ? { kind: "list", items } : note("It has none on the hot lines of this function."),
    ],
  };
}
