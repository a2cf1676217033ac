// The unwind tables of a recording's binaries, for as long as its samples are being read.

import type { ElfAddress } from "../../base/address";
import { getOrCreate, lazy } from "../../base/collections";
import type { ElfFile } from "../../read/binary/elf";
import { FrameRules, lacksFramePointer } from "../../read/binary/frameRules";
import { BinaryLocator } from "../../read/locate/binaries/locator";
import type { BinaryStore } from "../../read/locate/binaries/store";
import type { RecordedModule } from "../../read/perf/modules";
import type { Recording } from "../../read/perf/recording";
import type { PlaceRule, RuleFinder } from "../../read/perf/stacks/unwinder";

/** The most calls to one function that are considered. Each may be tried for each of its samples. */
const MAX_CALLS = 256;

export class UnwindTables {
  private readonly byModule = new Map<RecordedModule, FrameRules | undefined>();
  private readonly files: (ElfFile | undefined)[] = [];

  /** `folders` are those that the user supplied. */
  constructor(
    private readonly folders: string[],
    private readonly store: BinaryStore,
  ) {}

  /** No binary is looked for until a stack needs it. */
  readonly open = (outline: Recording): RuleFinder => {
    const locator = lazy(() => new BinaryLocator(outline, this.folders, this.store));
    return ({ module: index, offset }) => {
      // Modules of generated code are added as samples are read.
      const module = outline.modules.at(index);
      if (module?.kind !== "file") return undefined;
      const rules = getOrCreate(this.byModule, module, () => this.rulesOf(module, locator()));
      const address = rules?.code.addressOf(offset);
      return rules && address !== undefined ? placeRule(rules, address) : "missing";
    };
  };

  close(): void {
    for (const file of this.files) file?.close();
  }

  private rulesOf(module: RecordedModule, locator: BinaryLocator): FrameRules | undefined {
    const { code, debug } = locator.locate(module);
    this.files.push(code, debug);
    return code && new FrameRules(code, debug);
  }
}

function placeRule(rules: FrameRules, address: ElfAddress): PlaceRule | undefined {
  const [rule, entry] = [rules.at(address), rules.entryAt(address)];
  if (!rule || !entry) return undefined;
  const isGo = rules.code.section(".go.buildinfo") !== undefined;
  return {
    ...rule,
    distance: address - entry.start,
    lacksFramePointer: lacksFramePointer(rule, rules.code.machine, isGo),
    calls: lazy(() => {
      const { returns = [], hasOtherUse = true } = rules.callsTo(entry.start) ?? {};
      return { distances: returns.slice(0, MAX_CALLS).map((call) => call - entry.start), hasOtherUse };
    }),
  };
}
