// Tells the routines of runtimes and standard libraries from the user's own code, and what each is for.

import type { LibraryFamily } from "../../api/explain";
import type { Language } from "../../api/language";
import { sumBy } from "../../base/collections";
import type { Frame } from "../../model/frame";
import type { ProfiledFunction } from "../../profile/module";
import { ownFrames } from "../../profile/sourceCost";
import type { StackFrame } from "../../profile/stacks/frames";
import { Binary } from "../../read/binary/binary";
import { withoutCloneSuffix } from "../../read/binary/names";

export type Purpose = LibraryFamily | "allocation" | "lock" | "systemCall";

const RUNTIME_MODULE =
  /^(ld(-linux.*|-musl.*)?|lib(c|m|mvec|pthread|gcc_s|stdc\+\+|c\+\+(abi)?|(je|tc|mi)malloc.*|std-\w+))(-[\d.]+)?\.so|^\[vdso\]/;
const MANAGED_RUNTIME = /^lib(jvm|coreclr|clrjit|clrgc\w*)\.so$/;
const MANAGED_LIBRARY = {
  csharp: /^(System|Microsoft|Internal|Interop)\./,
  java: /^(javax?|jdk|sun|com\.sun)\./,
};
/** The C library puts its own prefixes before a name, and after it a version or the instruction set of one variant. */
const inLibc = (names: string): string =>
  String.raw`^(__GI_)?_*(libc_|isoc\d+_|int_|je_|mi_|tc_)?(${names})(_(chk|internal|l|generic|erms|a?simd|sve|(ss|av|evex)\w*))*(@.*)?$`;
const anyOf = (...patterns: (string | RegExp)[]): RegExp =>
  new RegExp(patterns.map((pattern) => (typeof pattern === "string" ? pattern : pattern.source)).join("|"));

const LOCK_WAIT = /lll_lock_wait|lock_contended|[sS]emacquire|\.lockSlow$|^runtime\.futex/;
/**
 * Of several that fit the routines on a stack, the first wins. So memory that a map or a string allocates is allocation.
 * What a regular expression allocates, its caller cannot change.
 */
const PURPOSES: [Purpose, RegExp][] = [
  [
    "regex",
    anyOf(
      inLibc("regexec|regcomp"),
      /^(\w+ )?std::.*(regex|_Executor)|^regexp\./,
      /^(java\.util\.regex|System\.Text\.RegularExpressions)\./,
    ),
  ],
  [
    "allocation",
    anyOf(
      inLibc("malloc|calloc|realloc|c?free|posix_memalign|aligned_alloc|strn?dup"),
      /^operator (new|delete)|__r(ust|dl)_(de|re)?alloc/,
      /^runtime\.(malloc|gc[A-Z]|bgs|newobject|growslice|makeslice|scanobject|sweepone)/,
      /^stub .*_?new_(instance|array)/,
      /^(MemAllocator|G1|PS(Promotion|Scavenge|ParallelCompact)|DefNewGeneration|GenMarkSweep|SerialFullGC|Z(Mark|Relocate))\w*::/,
      /^[WS][KV][SR]::(gc_heap|GCHeap)|^(JIT_New|RhpNew|RhpGcAlloc)/,
    ),
  ],
  [
    "lock",
    anyOf(
      inLibc(String.raw`pthread_(mutex|rwlock|spin)_\w*lock|lll_lock\w*|aarch64_(cas|swp|ld[a-z]+)\d\w*`),
      /^(internal\/)?sync\.\(\*(RW)?Mutex\)|^std::sys::.*(mutex|rwlock)/,
      /^(ObjectMonitor|ObjectSynchronizer)::|^java\.util\.concurrent\.locks\.|^System\.Threading\.(Monitor|Lock|SpinLock)\./,
    ),
  ],
  // These are told by name, since libgcc, and libm in a static binary, have no module of their own.
  [
    "maths",
    anyOf(/^__(popcount[sd]i2$|ieee754_)/, /^__(pow|exp|log|a?sin|a?cos|a?tan)2?f?(_(fma4?|avx2?|sse2))?$/),
  ],
  [
    "systemCall",
    anyOf(
      inLibc(
        "p?(read|write)v?(64)?|open(at)?(64)?|close|f?access(at)?|lseek(64)?|[fl]?stat(64)?|(send|recv)(to|from|msg)?|m(un)?map(64)?|syscall",
      ),
      /^syscall\.\w*[sS]yscall/,
    ),
  ],
  [
    "format",
    anyOf(
      inLibc("v?[fs]?n?(printf|scanf)|strto(d|f|u?ll?)"),
      /^(core|alloc)::fmt::|^(fmt|strconv)\.|^std::.*(ostream|istream|num_put|num_get)/,
      /^java\.(util\.Formatter|lang\.String\.format)|^System\.(Number\.|String\.Format)/,
    ),
  ],
  [
    "sort",
    anyOf(
      inLibc("qsort(_r)?"),
      /^(\w+ )?std::_*\w*sort|^core::slice::sort|^slices\.\w*[sS]ort|^sort\./,
      /^java\.util\.\w*([sS]ort|Arrays\.sort)|^System\..*(ArraySortHelper|\.Sort\b)/,
    ),
  ],
  ["hash", /\bsip::|RandomState|BuildHasher|^std::_Hash_bytes|^(aeshashbody|runtime\.(memhash|strhash)\w*)$/],
  ["compress", /^compress\/\w+\.\(\*(compressor|Writer)\)|^java\.util\.zip\.Deflater/],
  ["stream", anyOf(inLibc("(IO_)?(f(read|write|puts|gets)|f?(get|put)c(har)?|getline|getdelim)"))],
  [
    "character",
    anyOf(inLibc("isw?(al(pha|num)|digit|xdigit|space|upper|lower|punct|print)|tow?(upper|lower)")),
  ],
  [
    "compare",
    anyOf(inLibc("(strn?(case)?|mem|b)cmp|strcoll"), /^(cmpbody|memeqbody|runtime\.(memequal|cmpstring))/),
  ],
  ["length", anyOf(inLibc("strn?len|wcslen|strcat"))],
  [
    "copy",
    anyOf(
      inLibc("mem(cpy|move|set)|st[rp]n?cpy"),
      /^runtime\.(memmove|memclr|duff|typed\w*(copy|move))/,
      /^stub \w*arraycopy|^System\.(Buffer|SpanHelpers)\._?Memmove/,
    ),
  ],
];
const ALLOCATOR_WRAPPER = /(alloc|allocate)_?$/i;
const RELEASE = /free|delete|dealloc|drop_in_place|::~|malloc_consolidate/;
const LIBC_MODULE = /^lib[cm][.-]/;
/** These tell the C library in a static binary. The functions of gfortran and Cython start alike. */
const RESERVED_NAME = /^(__(?!\w+_MOD_|pyx_)[a-z]|_IO_|_int_|_dl_)/;
/** Each prefix and suffix is one of the C library's. Its `free` is also called `cfree`. */
const LIBC_AFFIXES =
  /^(__GI_)?_*(libc_|IO_|ieee754_|isoc\d+_|c(?=free$))?|(_l)?_internal$|_(sse|ssse|avx|evex|fma|a?simd|sve)\w*$/g;
const MATHS_MODULE = /^libm(vec)?[-.]/;
/** A template or a generic function counts as the user's once this much of its time is on their lines. */
const LEAST_OWN_SHARE = 0.1;

/** `routines` are the library's frames of one stack, innermost first. */
export function purposeOf(routines: ProfiledFunction[]): Purpose {
  const found = PURPOSES.find(([, pattern]) => routines.some(({ label }) => pattern.test(label)));
  if (found) return found[0];
  const isIn = (modules: RegExp): boolean => routines.some(({ module }) => modules.test(module.name));
  return isIn(MATHS_MODULE) ? "maths" : MANAGED_RUNTIME.test(routines[0].module.name) ? "runtime" : "other";
}

/** The name that a program calls it by: `qsort_r` for `__GI___qsort_r`, and `strlen` for `__strlen_avx2` or `strlen@plt`. */
export function calledName(routine: ProfiledFunction): string {
  if (routine.routine?.managed) return withoutCloneSuffix(routine.title).replace(/\([^()]*\)$/, "");
  const name = withoutCloneSuffix(routine.title.replace(/@.*/, ""));
  const isOfLibc = LIBC_MODULE.test(routine.module.name) || isInStaticLibc(routine);
  return isOfLibc ? name.replace(LIBC_AFFIXES, "") : name;
}

/** A binary that needs a shared C library names its loader, or the versions of what it imports. */
function isInStaticLibc({ label, module: { binary } }: ProfiledFunction): boolean {
  return (
    RESERVED_NAME.test(label) &&
    binary instanceof Binary &&
    !binary.code.sections.some(({ name }) => name === ".interp" || name === ".gnu.version_r")
  );
}

/** A program's own `xmalloc` or `Pool::allocate` serves every caller alike, so the place to change is further out. */
export function isAllocatorWrapper({ host }: StackFrame): boolean {
  return ALLOCATOR_WRAPPER.test(host.title.replace(/[<(].*/, ""));
}

/** The language of the user's code, as far as a routine that no call of theirs led to can tell it. */
export function runtimeLanguageOf({ routine, module }: ProfiledFunction): Language {
  if (MANAGED_RUNTIME.test(module.name)) return module.name === "libjvm.so" ? "java" : "csharp";
  return routine?.managed?.language ?? (module.binary?.isGo ? "go" : "c");
}

/** Whether it only gives memory back. */
export function isRelease({ label }: ProfiledFunction): boolean {
  return RELEASE.test(label);
}

/** Whether it is where a lock that is taken puts a thread to sleep. */
export function isLockWait({ label }: ProfiledFunction): boolean {
  return LOCK_WAIT.test(label);
}

/** Picks the frames that count as the user's. */
export type Ownership = (frames: Frame[]) => Frame[];

/** Whether a function's own samples are a library's. */
export function isLibrary(subject: ProfiledFunction, owned: Ownership = ownFrames): boolean {
  if (isInRuntime(subject)) return true;
  const { sites, module, cost } = subject;
  const framed = sites.map((site) => ({ ...site, frames: module.binary?.framesAt(site.address) ?? [] }));
  if (framed.every(({ frames }) => frames.length === 0)) return isKnownRoutine(subject);
  const own = framed.filter(({ frames }) => owned(frames).length > 0);
  return sumBy(own, (site) => site.cost.sampleCount) < LEAST_OWN_SHARE * cost.sampleCount;
}

/** Whether a call is made from a library. */
export function isLibraryCall(frame: StackFrame, owned: Ownership = ownFrames): boolean {
  const frames = framesOf(frame);
  return (
    isInRuntime(frame.host) || (frames.length > 0 ? owned(frames).length === 0 : isKnownRoutine(frame.host))
  );
}

/** For code with no source lines, only its name tells. */
function isKnownRoutine(subject: ProfiledFunction): boolean {
  const language = subject.routine?.managed?.language;
  if (language) return MANAGED_LIBRARY[language].test(subject.label);
  return isInStaticLibc(subject) || purposeOf([subject]) !== "other";
}

function framesOf({ host, address }: StackFrame): Frame[] {
  return address === undefined || isInRuntime(host) ? [] : (host.module.binary?.framesAt(address) ?? []);
}

export function isInRuntime({ module, label, routine }: ProfiledFunction): boolean {
  return (
    routine?.managed?.kind === "stub" ||
    MANAGED_RUNTIME.test(module.name) ||
    RUNTIME_MODULE.test(module.name) ||
    label.endsWith("@plt") ||
    (module.binary?.isGo === true && label.startsWith("runtime."))
  );
}
