// The insides of standard containers and wrappers, which the source never spells.

import type { DataType } from "../../model/dataType";
import { nodeOf } from "./nodes";
import type { Part, Step } from "./parts";
import type { TypedRoot } from "./values";

/** Rust's and Go's, by their names. Those of C++ are known by their members' reserved names. */
const LIBRARY_TYPE = new RegExp(
  String.raw`^((Vec|RawVec|RawVecInner|Unique|NonNull|Box|(Unsafe)?Cell|ManuallyDrop|MaybeUninit|MaybeDangling|NonZero\w*|Atomic\w*)(<|$)` +
    String.raw`|&|\*(const|mut) |\[\]|(String|string|UsizeNoHighBit)$|alloc::boxed::Box<)`,
);
const RESERVED_MEMBER = /^(_M_|__[a-z])/;
/** Members that only wrap what the user means. */
const WRAPPER =
  /^(_M_(impl|t|dataplus|elems|i|b|head_impl|ptr|storage)|__(elems|value|r|ptr)_|value|buf|inner|pointer|vec|v|__0)$/;
const ELEMENTS = /^(_M_(start|p|str)|__(begin|data)_|data_ptr|array|str)$/;
const POINTEE = /^(_M_(head_impl|ptr|current)|__(ptr|i)_|pointer)$/;

type MemberStep = Step & { kind: "member" };

export function isInternal(step: Step): step is MemberStep {
  return (
    step.kind === "member" && (RESERVED_MEMBER.test(step.member.name) || LIBRARY_TYPE.test(step.owner.tag))
  );
}

/** Whether an expression reads the same, or better, without this step. */
export function isSilent(step: Step): boolean {
  return (
    step.kind === "member" && (!step.member.name || (isInternal(step) && WRAPPER.test(step.member.name)))
  );
}

/** What a pointer leads to. `steps` are those that spell it: `v`, and not `v._M_impl._M_start`. */
export function pointeeOf({
  steps,
  type,
}: Part): (Pick<TypedRoot, "type" | "form"> & { steps: Step[] }) | undefined {
  // Rust keeps an optional pointer as the pointer itself.
  const optional =
    type.isEnum &&
    type.tag.startsWith("Option<") &&
    type.members.find(({ name }) => name === "Some")?.type.argument;
  if (optional && optional.kind === "pointer") return described(optional.target, "reference", steps);
  if (type.kind !== "pointer") return undefined;
  const outer = steps.slice(0, steps.findLastIndex((step) => !isInternal(step) && !isSilent(step)) + 1);
  const inner = steps.slice(outer.length).filter(isInternal);
  const name = inner.at(-1)?.member.name ?? "";
  const node = nodeOf(
    inner.map(({ owner }) => owner),
    type,
  );
  if (node) return described(node, "pointer", inner.length === 1 ? outer : steps);
  // Rust's vectors keep a pointer to bytes, whatever they hold.
  const vector = inner.find(({ owner }) => /^(Raw)?Vec</.test(owner.tag));
  if (vector) return described(vector.owner.argument, "container", outer);
  if (inner.some(({ owner }) => owner.tag.startsWith("RawVecInner"))) return undefined;
  if (ELEMENTS.test(name)) return described(type.target, "container", outer);
  const isWrapped = POINTEE.test(name) && inner.every((step) => step === inner.at(-1) || isSilent(step));
  return described(type.target, type.isReference ? "reference" : "pointer", isWrapped ? outer : steps);
}

function described(
  type: DataType | undefined,
  form: TypedRoot["form"],
  steps: Step[],
): ReturnType<typeof pointeeOf> {
  return type && type.kind !== "opaque" ? { type, form, steps } : undefined;
}
