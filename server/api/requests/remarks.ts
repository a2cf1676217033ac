// The request for the compiler's remarks on a function.

import { RequestType } from "vscode-languageserver-protocol";
import type { RenderedPage } from "../pages";

/** `uri` is the function's listing. This runs the project's compiler, so the extension asks only in a trusted workspace. */
export const RemarksRequest = new RequestType<{ uri: string; workDoneToken?: string }, RenderedPage, void>(
  "asmheat/remarks",
);
