// Finds the vDSO: the small library that the kernel maps into every process, and that is in no file.

import { createHash } from "node:crypto";
import fs from "node:fs";
import { unlessUnreadable } from "../../../../base/inputFile";
import type { Problem } from "../../../../base/problem";
import { writeWhole } from "../../../../base/wholeFile";
import { Binary } from "../../../binary/binary";
import { isSameBuild } from "../../../binary/buildId";
import { ElfFile } from "../../../binary/elf";
import type { RecordedModule } from "../../../perf/modules";
import type { BinaryLocator } from "../../binaries/locator";
import type { BinaryStore } from "../../binaries/store";
import type { KeptFiles } from "../kept";
import type { Opened } from "../namedCode";
import { inPerfCache, ownVdso } from "./thisMachine";

interface VdsoPlaces {
  /** Whether the recording was made under the kernel that runs here. */
  isThisKernel: () => boolean;
  locator: BinaryLocator;
  store: BinaryStore;
  kept: KeptFiles;
}

export function openVdso(
  module: RecordedModule,
  places: VdsoPlaces,
  report: (problem: Problem) => void,
): Opened {
  const elf = module.buildId ? byBuildId(module, module.buildId, places) : byKernel(module, places);
  if (elf) places.kept.borrowed.set(places.kept.vdso, elf.path);
  if (elf) return { image: new Binary(module.path, elf, undefined, report) };
  const cause = module.buildId
    ? `Its image (build id ${module.buildId}) is not here`
    : "It has no build id, as happens with perf record -z, a pipe or --buildid-mmap, and nothing shows that it is this kernel's";
  const message =
    `The vDSO's samples have no names. ${cause}. ` +
    "Record with asmheat, which keeps it, or open the recording under the kernel that made it.";
  return { absence: { code: "vdso-missing", message } };
}

function byBuildId(
  module: RecordedModule,
  buildId: string,
  { locator, store, kept }: VdsoPlaces,
): ElfFile | undefined {
  const isRight = (elf: ElfFile): boolean => elf.hasCode && isSameBuild(elf.buildId, buildId);
  const { code, debug } = locator.locate(module);
  debug?.close();
  return (
    code ??
    ElfFile.find([kept.vdso, inPerfCache(buildId, "vdso")], isRight) ??
    ElfFile.find(ownCopy(store), isRight)
  );
}

/** `--buildid-mmap` records none for the vDSO, and `-z` none at all. But one kernel has one image for each width of process. */
function byKernel(
  { is32Bit }: RecordedModule,
  { isThisKernel, store, kept }: VdsoPlaces,
): ElfFile | undefined {
  const fits = (elf: ElfFile): boolean => elf.hasCode && (elf.wordSize === 4) === (is32Bit === true);
  return ElfFile.find([kept.vdso], fits) ?? ElfFile.find(isThisKernel() ? ownCopy(store) : [], fits);
}

/** Our ELF reader takes files, so this process's image is put in the store. */
function ownCopy(store: BinaryStore): string[] {
  const image = ownVdso();
  if (!image) return [];
  const file = store.pathOf({ path: "vdso", firstMapped: createHash("sha256").update(image).digest("hex") });
  unlessUnreadable(() => {
    if (fs.existsSync(file)) return;
    fs.mkdirSync(store.folder, { recursive: true, mode: 0o700 });
    writeWhole(file, image);
  });
  return [file];
}
