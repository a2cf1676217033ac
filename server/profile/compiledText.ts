// Source text that is known to be what was compiled. A file that has changed since is never quoted: its lines would
// stand beside instructions that they did not make.

import type { Freshness } from "../api/source";
import { getOrCreate } from "../base/collections";
import type { Frame } from "../model/frame";
import type { SourceFile } from "../read/locate/source/finder";
import { freshnessOf } from "../read/locate/source/freshness";
import type { ProfiledFunction } from "./module";
import type { Profile } from "./profile";
import { sourceOf } from "./sourceCost";

/** The source files of one function. Each is judged once, since that can take a checksum. */
export class CompiledText {
  private readonly judged = new Map<SourceFile, Freshness>();

  constructor(
    private readonly profile: Profile,
    private readonly subject: ProfiledFunction,
  ) {}

  /** Undefined where the frame's file was not found. */
  freshnessOf(frame: Frame): Freshness | undefined {
    const file = sourceOf(this.profile, this.subject, frame);
    const { binary } = this.subject.module;
    return file && binary && getOrCreate(this.judged, file, () => freshnessOf(file, binary, frame.file));
  }

  /** The frame's line without its indent. Empty unless the text that was compiled is at hand. */
  quote(frame: Frame): string {
    if (frame.line === 0 || this.freshnessOf(frame) !== "compiled") return "";
    return sourceOf(this.profile, this.subject, frame)?.lines()[frame.line - 1]?.trim() ?? "";
  }
}
