// The command that builds a Rust program again. Cargo keeps a fingerprint of each build, which tells its package,
// features and compiler flags. A build with others would put another program in the same place.

import fs from "node:fs";
import path from "node:path";
import * as v from "valibot";
import { contentsOf, namesIn, shellLine } from "./projectFiles";

/** Cargo's layout: `target/[TRIPLE/]PROFILE/[examples/|deps/]NAME[-HASH]`. */
const OUTPUT =
  /^(target\/(?:(\w+(?:-\w+){2,3})\/)?([\w-]+))\/(?:(examples|deps)\/)?([\w-]+?)(?:-([0-9a-f]{16}))?$/;
/** As in `.fingerprint/PACKAGE-HASH/test-bench-NAME.json`. */
const FINGERPRINT_FILE = /^(test-)?(bin|example|lib|bench|integration-test)-(.+)\.json$/;

const Words = v.array(v.string());
const Fingerprint = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    features: v.pipe(v.string(), v.parseJson(), Words),
    declared_features: v.fallback(v.pipe(v.string(), v.parseJson(), Words), ["default"]),
    rustflags: Words,
  }),
);

interface Unit extends v.InferOutput<typeof Fingerprint> {
  package: string;
  isTest: boolean;
  kind: string;
  name: string;
}

export function cargoCommand(root: string, program: string): string | undefined {
  const manifest = contentsOf(path.join(root, "Cargo.toml"))?.toString();
  const match = OUTPUT.exec(program);
  if (manifest === undefined || !match) return undefined;
  const [, tree, triple, profile, place, name, hash] = match;
  const unit = unitOf(path.join(root, tree), path.join(root, program), name, hash);
  if (!unit && place === "deps") return undefined;
  const isBench = unit?.kind === "bench" && profile === "release";
  const words = [
    ...(unit?.isTest ? [isBench ? "bench" : "test", "--no-run"] : ["build"]),
    ...(profile === "debug" || isBench ? [] : profile === "release" ? ["--release"] : ["--profile", profile]),
    ...(triple ? ["--target", triple] : []),
    ...(unit && /^\[workspace\]/m.test(manifest) ? ["-p", unit.package] : []),
    ...(unit ? [...choiceOf(unit), ...featuresOf(unit)] : place ? ["--example", name] : []),
  ];
  return shellLine(
    ["cargo", ...words],
    unit?.rustflags.length ? [["RUSTFLAGS", unit.rustflags.join(" ")]] : [],
  );
}

function choiceOf({ kind, name, isTest }: Unit): string[] {
  if (kind === "lib") return ["--lib"];
  return kind === "bin" && !isTest ? [] : [`--${kind.replace("integration-", "")}`, name];
}

function featuresOf({ features, declared_features: declared }: Unit): string[] {
  const named = features.filter((feature) => feature !== "default");
  return [
    ...(declared.includes("default") && !features.includes("default") ? ["--no-default-features"] : []),
    ...(named.length > 0 ? ["--features", named.join(",")] : []),
  ];
}

/** A program with no hash in its name is a hard link to the one that has it. */
function unitOf(tree: string, file: string, name: string, hash: string | undefined): Unit | undefined {
  const inodeOf = (each: string): number | undefined => fs.statSync(each, { throwIfNoEntry: false })?.ino;
  const inode = inodeOf(file);
  const isLinked = (candidate: string): boolean =>
    inode !== undefined &&
    ["deps", "examples"].some(
      (place) => inodeOf(path.join(tree, place, `${name.replaceAll("-", "_")}-${candidate}`)) === inode,
    );
  const fingerprints = path.join(tree, ".fingerprint");
  for (const folder of namesIn(fingerprints)) {
    const [, packageName, candidate] = /^(.+)-([0-9a-f]{16})$/.exec(folder) ?? [];
    if (!candidate || !(hash ? hash === candidate : isLinked(candidate))) continue;
    for (const entry of namesIn(path.join(fingerprints, folder))) {
      const [, test, kind, ownName] = FINGERPRINT_FILE.exec(entry) ?? [];
      const parsed =
        kind && v.safeParse(Fingerprint, contentsOf(path.join(fingerprints, folder, entry))?.toString());
      if (parsed && parsed.success)
        return { ...parsed.output, package: packageName, isTest: Boolean(test), kind, name: ownName };
    }
  }
  return undefined;
}
