// `--remarks`, which `annotate` and `explain` share.

import type { FunctionRef, View } from "../../api/profile";
import { orRefusal, UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { Session } from "../../engine/session";
import { flag } from "./command";
import { withProgress } from "./console";

export const REMARKS_OPTION = {
  remarks: flag(
    "--remarks",
    "Add the compiler's remarks, by running the build of the project in this folder again for one file",
  ),
};

/** A function with no remarks still has its listing and its answers, so the cause is a problem and no error. */
export async function fetchRemarks(
  session: Session,
  { id, title }: FunctionRef,
  view: View,
): Promise<Problem[]> {
  const result = await orRefusal(() =>
    withProgress((task) => session.fetchRemarks(id, process.cwd(), view, task)),
  );
  if (!(result instanceof UserError)) return result.problems;
  return [{ code: "no-remarks", message: `There are no remarks on ${title}. ${result.message}` }];
}
