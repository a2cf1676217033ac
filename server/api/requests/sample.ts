// The sample profile that comes with the extension.

import { RequestType } from "vscode-languageserver-protocol";

/** Copies the sample from the extension's own folder into `folder`, and gives the path of its recording there. */
export const CopySampleRequest = new RequestType<{ extension: string; folder: string }, string, void>(
  "asmheat/copySample",
);
