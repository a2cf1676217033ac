// The sample profiles that come with the extension.

import { RequestType } from "vscode-languageserver-protocol";

export interface SampleParams {
  /** A real recording from x86-64, or a synthetic one of AArch64 with SPE. */
  sample: "recorded" | "synthetic";
  extension: string;
  folder: string;
}

/** Copies a sample from the extension's own folder into `folder`, and gives the path of its recording there. */
export const CopySampleRequest = new RequestType<SampleParams, string, void>("asmheat/copySample");
