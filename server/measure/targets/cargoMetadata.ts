// What Cargo says of a workspace's packages. Asking builds nothing, and writes nothing.

import * as v from "valibot";
import type { Task } from "../../base/task";
import { printedBy } from "../capture/tools";

const MetadataSchema = v.object({
  workspace_root: v.string(),
  packages: v.array(
    v.object({
      name: v.string(),
      manifest_path: v.string(),
      dependencies: v.array(v.object({ name: v.string(), path: v.optional(v.string()) })),
      targets: v.array(
        v.object({
          kind: v.array(v.string()),
          name: v.string(),
          src_path: v.string(),
          "required-features": v.optional(v.array(v.string()), []),
        }),
      ),
    }),
  ),
});

export type Metadata = v.InferOutput<typeof MetadataSchema>;
export type Package = Metadata["packages"][number];
export type Crate = Package["targets"][number];

const NAMED_KINDS = ["bin", "example", "test", "bench"];

export async function cargoMetadata(folder: string, task: Task): Promise<Metadata> {
  const words = ["cargo", "metadata", "--no-deps", "--format-version=1"];
  return v.parse(MetadataSchema, JSON.parse(await printedBy(words, folder, task, { stream: "stdout" })));
}

/** The options of Cargo's that choose this crate of its package. */
export function choiceOf({ kind: [kind], name }: Crate): string[] {
  return NAMED_KINDS.includes(kind) ? [`--${kind}`, name] : ["--lib"];
}
