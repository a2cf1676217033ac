// Reads the remarks that gcc, clang, rustc and Go print. Whether they hold is not decided here.

import type { RemarkKind } from "../../api/remarks";

export interface PrintedRemark {
  kind: RemarkKind;
  /** As it was printed, so perhaps relative to where the compiler ran. */
  file: string;
  line: number;
  /** Empty where the compiler gives no reason. */
  message: string;
  /** What was not inlined, as the compiler spells it. */
  callee?: string;
  /** It stands at the callee's declaration, and holds for every call. */
  isOfAllCalls?: boolean;
}

/** Far above any remark. Only the names of heavily templated functions are longer. */
const MAX_LINE_LENGTH = 4000;
const PLACE = /^(?:note: )?(.+?):(\d+):\d+:? (.*)$/;
const LLVM = String.raw`^(?:remark|[\w-]+ \(\w+\)): `;

/** The first that fits a line reads it. */
const FORMS: [RemarkKind, RegExp][] = [
  ["vectorised", /^optimized: +(?<message>loop vectorized.*)/],
  // gcc tries ever narrower vectors, and reports the last failure. That a type does not fit the narrowest is no reason.
  [
    "not-vectorised",
    /^missed: +(couldn't vectorize loop|not vectorized: (no vectype|unsupported data-type))/,
  ],
  ["not-vectorised", /^missed: +not vectorized[:,] (?<message>.*)/],
  ["not-vectorised", /^missed: +(?<message>(?:versioning|bad|Unknown|reduction|cost model|Loop costings).*)/],
  ["not-inlined", /^missed: +not inlinable: .* -> (?<callee>.*)\/\d+, (?<message>.*)/],
  ["vectorised", RegExp(`${LLVM}(?<message>vectorized loop.*)`)],
  ["not-vectorised", RegExp(`${LLVM}loop not vectorized(?:: (?<message>.*))?$`)],
  ["not-vectorised", RegExp(`${LLVM}(?<message>the cost-model indicates that vectorization.*)`)],
  [
    "not-inlined",
    RegExp(`${LLVM}'?(?<callee>[^\\s']+)'? (?:will )?not (?:be )?inlined into \\S+ because (?<message>.*)`),
  ],
  ["escape", /^(?<message>moved to heap: .*|\S.* escapes to heap)$/],
];
const GO_INLINING = /^cannot inline (?<callee>\S+): (?<message>.*)/;

export function parseRemarks(text: string): PrintedRemark[] {
  return text.split(/\r?\n/).flatMap((printed) => {
    const [, file, line, rest] = (printed.length <= MAX_LINE_LENGTH && PLACE.exec(printed)) || [];
    const remark = rest ? remarkIn(rest.replace(/ \[-Rpass[^\]]*\]$/, "")) : undefined;
    return remark && file ? { ...remark, file, line: Number(line) } : [];
  });
}

function remarkIn(text: string): Omit<PrintedRemark, "file" | "line"> | undefined {
  const ofGo = GO_INLINING.exec(text)?.groups;
  if (ofGo) return { kind: "not-inlined", message: ofGo.message, callee: ofGo.callee, isOfAllCalls: true };
  for (const [kind, form] of FORMS) {
    const match = form.exec(text);
    const { message = "", callee }: { message?: string; callee?: string } = match?.groups ?? {};
    if (match) return { kind, message: message.trim().replace(/\.$/, ""), callee };
  }
  return undefined;
}
