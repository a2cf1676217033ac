// The parts of a fix that depend on the language. C's flags and builtins are no help to someone who writes Rust or Go.

import type { Target } from "../../api/analysis";
import type { Language } from "../../api/language";

interface Idioms {
  /** Follows "Carry the earlier element in a local variable". */
  orNoAliasing: string;
  /** Follows "so", for a change that alters floating-point results. `flag` is what allows just that in C. */
  fastMath(flag: string): string;
  unroll(times: number): string;
  /** Followed by what to prefetch. */
  prefetch: string;
  /** How to ask for huge pages. */
  hugePages: string;
  select: string;
  /** Follows "compile". */
  forThisCore: string;
  /** Follows "If the change in rounding is acceptable,". */
  fuse(isX86: boolean): string;
  alignLoops(bytes: number): string;
  /** Follows "If the compiler still rebuilds it,". */
  pinValue: string;
}

const MADVISE = "`madvise(MADV_HUGEPAGE)`";

const C: Idioms = {
  orNoAliasing: ", or mark the pointers `restrict` if they never overlap",
  fastMath: (flag) => `the compiler does it only with \`-ffast-math\` or \`${flag}\``,
  unroll: (times) =>
    `Put \`#pragma GCC unroll ${times}\` before the loop, or let the compiler vectorise it with \`-O3\` and \`restrict\`.`,
  prefetch: "call `__builtin_prefetch` on",
  hugePages: MADVISE,
  select:
    "Write it as a select, `x = condition ? a : b`, or with a mask. In clang, `__builtin_unpredictable` keeps it one.",
  forThisCore: "with `-mcpu` for this core",
  fuse: (isX86) => `build with \`${isX86 ? "-mfma " : ""}-ffp-contract=fast\`, or call \`fma()\``,
  alignLoops: (bytes) => `Compile this file with \`-falign-loops=${bytes}\``,
  pinValue: "pass the variable through an empty `asm` statement as an in-out operand",
};

const RUST: Idioms = {
  orNoAliasing: "",
  fastMath: () => "rustc never does it for you",
  unroll: (times) =>
    `Take ${times} or more elements a step, with \`chunks_exact\`. ` +
    "Iterators need no bounds checks, which can keep a loop from being vectorised.",
  prefetch: "call a prefetch intrinsic of `core::arch` on",
  hugePages: MADVISE,
  select: "Write it with `std::hint::select_unpredictable`, or with a mask.",
  forThisCore: "with `-C target-cpu` for this core",
  fuse: (isX86) => `call \`mul_add\`${isX86 ? ", and build with `-C target-feature=+fma`" : ""}`,
  alignLoops: (bytes) => `Compile with \`-C llvm-args=-align-loops=${bytes}\``,
  pinValue: "pass the variable through `std::hint::black_box`",
};

const GO: Idioms = {
  orNoAliasing: "",
  fastMath: () => "Go's compiler never does it for you",
  unroll: (times) => `Go's compiler does not unroll loops, so take ${times} elements a step by hand.`,
  prefetch: "start a load of",
  hugePages: MADVISE,
  select:
    "Compute both values first, and leave only an assignment in the `if`. Or use `min`, `max` or a mask.",
  forThisCore: "the loop from assembly that is scheduled for this core",
  fuse: (isX86) => `call \`math.FMA\`${isX86 ? ", and build with `GOAMD64=v3`" : ""}`,
  alignLoops: (bytes) => `Write the loop in assembly, after \`PCALIGN $${bytes}\``,
  pinValue: "only assembly will keep it in a register",
};

/** The rules about a compiler's choice of instructions are not shown for these, so their idioms are only C's. */
const MANAGED: Idioms = {
  ...C,
  orNoAliasing: "",
  fastMath: () => "the JIT compiler never does it for you",
  prefetch: "start a load of",
  select: "Write it with `Math`'s minimum or maximum, or with a mask.",
  forThisCore: "it with a newer runtime",
};
const CSHARP: Idioms = { ...MANAGED, hugePages: "`System.GC.LargePages`" };
const JAVA: Idioms = { ...MANAGED, hugePages: "`-XX:+UseTransparentHugePages`" };

/** Assembly has no source but itself, so its fix in source is not shown. */
const IDIOMS: Record<Language, Idioms> = {
  c: C,
  rust: RUST,
  go: GO,
  assembly: C,
  csharp: CSHARP,
  java: JAVA,
};

export function idiomsOf({ language }: Target): Idioms {
  return IDIOMS[language];
}
