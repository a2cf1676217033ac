// The requests of the tuning loop: targets by name, the verdict on an edit, and trying a fix.

import { RequestType } from "vscode-languageserver-protocol";
import type { Problem } from "../../base/problem";
import type { BuildFix } from "../buildFix";
import type { Language } from "../language";
import type { HostChoice, Launch } from "../measuring";
import type { RenderedPage } from "../pages";
import type { ProjectTarget, Relation } from "../targets";
import type { SourcePosition } from "./protocol";

export interface ListedTargets {
  targets: { target: ProjectTarget; relation: Relation }[];
  problems: Problem[];
}

/** `launch` is what the open profile recorded. */
export interface RepeatParams extends HostChoice {
  launch: Launch;
  workDoneToken?: string;
}

/** A result in one line. `brief` is for the status bar, and `page` has the times behind it. */
export interface Told {
  line: string;
  brief?: string;
  page?: RenderedPage;
}

/** It runs the project's build tools. With a `subject`, the targets that hold that function come first. */
export const TargetsRequest = new RequestType<
  { folder: string; subject?: SourcePosition & { name: string } },
  ListedTargets,
  void
>("asmheat/targets");
export const BuildTargetRequest = new RequestType<
  HostChoice & { name: string; folder: string; workDoneToken?: string },
  Launch,
  void
>("asmheat/buildTarget");
/** The tests and benchmarks in a source file. It runs nothing. */
export const TestsRequest = new RequestType<{ uri: string }, { name: string; line: number }[], void>(
  "asmheat/tests",
);

/**
 * What single runs tell of the open profile's build against the one before it. It runs nothing. `pairSeconds` is set if the
 * two can be timed in pairs. Null if there is nothing to compare.
 */
export const ProspectRequest = new RequestType<
  RepeatParams,
  (Told & { pairSeconds?: number; isUnchanged: boolean }) | null,
  void
>("asmheat/prospect");
export const VerdictRequest = new RequestType<RepeatParams, Told | null, void>("asmheat/verdict");

/** The open profile's fixes that are build flags. `file` is the source that its first answer is about. */
export const FixesRequest = new RequestType<
  object,
  { fixes: BuildFix[]; language: Language; file?: string },
  void
>("asmheat/fixes");
export const TryFixRequest = new RequestType<RepeatParams & { fix: BuildFix; folder: string }, Told, void>(
  "asmheat/tryFix",
);
