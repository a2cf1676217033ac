// Gives out plain references to a profile's functions and source files, and finds them again by their ids.

import type { FunctionCost, FunctionId, FunctionRef } from "../../api/profile";
import type { FoundSource, Freshness, NamedFrame, SourceLine } from "../../api/source";
import { getOrCreate, memoized } from "../../base/collections";
import type { Cost } from "../../model/cost";
import type { Frame } from "../../model/frame";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { sourceOf } from "../../profile/sourceCost";
import { demangle } from "../../read/binary/demangle";
import { shortName } from "../../read/binary/shortName";
import type { SourceFile } from "../../read/locate/source/finder";

export class Handles {
  readonly demangled = memoized(demangle);
  readonly shortened = memoized(shortName);
  private readonly refs = new Map<ProfiledFunction, FunctionRef>();
  private readonly functions: ProfiledFunction[] = [];
  private readonly fileIds = new Map<SourceFile, number>();
  private readonly files: SourceFile[] = [];

  constructor(private readonly profile: Profile) {}

  ref(subject: ProfiledFunction): FunctionRef {
    return getOrCreate(this.refs, subject, () => {
      const { name, label, title, routine, module, code } = subject;
      return {
        id: this.functions.push(subject) - 1,
        name,
        label,
        title,
        shortName: shortName(label),
        symbol: routine?.symbols.at(0)?.name ?? null,
        address: routine?.start ?? null,
        bytes: routine ? routine.end - routine.start : 0,
        module: { name: module.name, path: module.recorded.path },
        hasCode: code !== undefined,
      };
    });
  }

  costIn({ host, cost }: { host: ProfiledFunction; cost: Cost }): FunctionCost {
    return { function: this.ref(host), counts: cost.counts() };
  }

  function(id: FunctionId): ProfiledFunction {
    return this.functions[id];
  }

  found(file: SourceFile, freshness?: Freshness): FoundSource {
    return {
      id: getOrCreate(this.fileIds, file, () => this.files.push(file) - 1),
      path: file.path,
      freshness,
    };
  }

  file({ id }: FoundSource): SourceFile {
    return this.files[id];
  }

  /** It looks for the file. */
  lineOf(host: ProfiledFunction, frame: Frame, freshness?: Freshness): SourceLine {
    const file = sourceOf(this.profile, host, frame);
    return { file: frame.file, line: frame.line, source: file && this.found(file, freshness) };
  }

  named({ file, line, symbol }: Frame): NamedFrame {
    return { file, line, symbol, function: this.demangled(symbol) };
  }
}
