// Source text that is known to be what was compiled. A file that has changed since is never quoted: its lines would
// stand beside instructions that they did not make.

import { getOrCreate } from "../base/collections";
import type { Frame } from "../model/frame";
import type { SourceFile } from "../read/locate/source/finder";
import { type Standing, standingOf } from "../read/locate/source/standing";
import type { ProfiledFunction } from "./module";
import type { Profile } from "./profile";
import { sourceOf } from "./sourceCost";

const REMARKS = { differs: "(file changed since the build)", newer: "(file is newer than the build)" };

/** The source files of one function. Each is judged once, since that can take a checksum. */
export class CompiledText {
  private readonly judged = new Map<SourceFile, Standing>();

  constructor(
    private readonly profile: Profile,
    private readonly subject: ProfiledFunction,
  ) {}

  /** Undefined where the frame's file was not found. */
  standingOf(frame: Frame): Standing | undefined {
    const file = sourceOf(this.profile, this.subject, frame);
    const { binary } = this.subject.module;
    return file && binary && getOrCreate(this.judged, file, () => standingOf(file, binary, frame.file));
  }

  /** The frame's line without its indent, or a remark in its place. Empty where the file was not found. */
  quote(frame: Frame): string {
    const standing = frame.line > 0 ? this.standingOf(frame) : undefined;
    if (standing !== "compiled") return standing ? REMARKS[standing] : "";
    return sourceOf(this.profile, this.subject, frame)?.lines()[frame.line - 1]?.trim() ?? "";
  }
}
