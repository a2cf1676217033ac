// The words for limits that lie in how a program is built, in what it calls, or outside it.

import { buildFixOf } from "../../api/buildFix";
import type { Answer, LibraryFamily, MissingInstruction } from "../../api/explain";
import { isManaged } from "../../api/language";
import type { WaitKind } from "../../api/timeline";
import { countOf, formatShare, listSome } from "../../base/text";
import { cite } from "../findings/phrases";
import { MORE_PRIVILEGE, waitText } from "../timeline";
import { type AnswerOf, type AnswerWords, blameSentence, code, inLanguage } from "./phrases";

export function allocation({ limit: { routines }, language }: AnswerOf<"allocation">): AnswerWords {
  return {
    summary: `It spends its time allocating and ${language === "go" || isManaged(language) ? "collecting" : "freeing"} memory.`,
    evidence: [`The samples are in the allocator, by way of ${listSome(routines.map(code))}.`],
    fix: inLanguage(language, {
      c: "Keep the buffer or container from one use to the next, reserve its size at once, or take small objects from an arena.",
      rust: "Keep the buffer from one use to the next and `clear` it, borrow instead of cloning, or use `with_capacity`.",
      go:
        "Reuse the slice or buffer, give `make` its capacity, or keep the value from escaping (`go build -gcflags=-m`). " +
        "With memory to spare, a higher `GOGC` collects less often.",
      csharp:
        "Reuse the buffer, or rent it from `ArrayPool`. Make small objects structs, and slice with `Span<T>` instead of copying.",
      java: "Reuse the buffer or builder, give collections their capacity, and keep numbers in primitive arrays instead of boxes.",
    }),
  };
}

export function contention(answer: AnswerOf<"contention">): AnswerWords {
  const { limit } = answer;
  const threads =
    answer.threads > 1
      ? `${answer.threads} threads were busy.`
      : "Only one thread was busy, but an atomic operation is slow even then.";
  if (limit.kind === "lock")
    return {
      summary: "It spends its time on locks or atomic operations.",
      evidence: [`The samples are in ${code(limit.routine)} and its like.`, threads],
      fix: "Gather the changes in each thread, and take the lock once for many of them.",
    };
  if (limit.kind === "atomic")
    return {
      summary: "It waits for atomic updates.",
      evidence: [blameSentence(answer, limit.part, "atomic instructions"), threads],
      fix: `Work in a local variable, and update the shared one seldom.${limit.lacksLse ? lseFix(answer) : ""}`,
    };
  return {
    summary: "Several threads write to the same cache line, which has to move between their cores.",
    evidence: [
      blameSentence(answer, limit.part, "that line"),
      "Sampled registers show the threads storing to it.",
    ],
    fix: "Work in a local variable and store it at the end, or give each thread's data a cache line of its own.",
  };
}

function lseFix(answer: Answer): string {
  const fix = buildFixOf(answer);
  return fix
    ? ` Or build with ${code(fix.label)}, so that each update is one LSE instruction, and needs no retry.`
    : "";
}

const LIBRARY_FIXES: Partial<Record<LibraryFamily, string>> = {
  length: "Find the length once, and keep it.",
  copy: "Copy less: pass a reference, move instead of copying, or work in place.",
  append:
    "Give the container its whole length once, and fill it by index or from an iterator, so that no item checks the capacity and stores the length.",
  maths: "Work out a value that repeats only once, or use a cheaper formula.",
  hash: "Use a faster hasher, unless the keys may come from an attacker.",
  regex:
    "Compile each pattern once, and match less: rule most texts out by a plain search for a fixed part first.",
  stream:
    "Read or write more in each call, through a buffer of your own. With one thread, the `_unlocked` forms also cost less.",
  character:
    "Test the ASCII range inline, or look it up in a table of your own, if the locale does not matter.",
  compare: "Compare less often. If most keys differ in their first byte, test that before the call.",
  compress: "Choose a faster level, or compress less, and keep the writer from one use to the next.",
  format: "Convert fewer values, or use a routine that is made for the one type.",
};

export function library({
  limit: { routine, others = [], family, inner = [] },
  at,
  language,
}: AnswerOf<"library">): AnswerWords {
  if (family === "runtime")
    return {
      summary: `Its time goes to the runtime itself, ${code(routine)}, which allocates, collects and compiles. The samples do not tell which.`,
      evidence: [
        `The samples are in that library.${at ? ` The largest part comes by way of ${cite(at)}.` : ""}`,
      ],
      fix:
        "Run it for longer, or leave out its start, to rule out compiling. " +
        `Then see what it allocates, with ${language === "java" ? "`-Xlog:gc`" : "`dotnet-counters`"}.`,
    };
  if (family === "program")
    return {
      summary: `Its time goes to another program that it runs, ${code(routine)}.`,
      evidence: ["The samples are in the processes of that name."],
      fix: "Run it less often, give it less work, or choose faster settings for it.",
    };
  return {
    summary: `Its time goes to ${listSome([routine, ...others].map(code))}.`,
    evidence: [
      family === "append"
        ? "The samples are on its instructions, which are inlined here."
        : `The samples are in that routine and what it calls.${at ? ` The largest part comes by way of ${cite(at)}.` : ""}`,
      inner.length > 0 &&
        `Within it, the time is chiefly in ${inner.map(({ name, part }) => `${code(name)} (${formatShare(part, 0)})`).join(", ")}.`,
    ],
    fix: LIBRARY_FIXES[family],
  };
}

const SOFTWARE_WORK: Record<MissingInstruction, string> = {
  bitCount: "counts bits",
  rounding: "rounds numbers",
  fusedMultiplyAdd: "multiplies and adds",
};

function missingInstruction(answer: Answer, instruction: MissingInstruction, routine?: string): AnswerWords {
  const { at } = answer;
  const flags = buildFixOf(answer)?.label;
  return {
    summary: `It ${SOFTWARE_WORK[instruction]} ${routine ? "by a call" : "in software"}, since the build may not use the core's instruction for that.`,
    evidence: [
      routine
        ? `The samples are in ${code(routine)}, and in calling it.`
        : `That takes about a dozen instructions each time${at ? `, such as ${cite(at)}` : ""}.`,
    ],
    fix: flags && `Build with ${code(flags)}, if the program runs only on cores that have it.`,
  };
}

export function build(answer: AnswerOf<"build">): AnswerWords {
  const { limit, language } = answer;
  if (limit.kind === "missingInstruction")
    return missingInstruction(answer, limit.instruction, limit.routine);
  if (limit.kind === "warmingUp")
    return {
      summary: "It runs code that the JIT compiler has not yet optimised.",
      evidence: ["The samples are in the runtime's interpreter, or in its first, quick compilations."],
      fix:
        "To tune the steady state, run it for longer, or leave out its start. If the program really is this short, " +
        (language === "java"
          ? "try `-XX:TieredStopAtLevel=1`."
          : "try `DOTNET_TieredPGO=0`, or publish it with `PublishReadyToRun`."),
    };
  if (limit.kind === "narrowVectors")
    return {
      summary: "This vector loop keeps the core busy, with vectors half as wide as the core's.",
      evidence: ["The function uses no register wider than 128 bits, and the core has AVX2."],
      fix: inLanguage(language, {
        c: "Build with `-march=x86-64-v3`, if the program runs only on cores with AVX2.",
        rust: "Build with `-C target-cpu=x86-64-v3`, if the program runs only on cores with AVX2.",
        go: "Build with `GOAMD64=v3`, if the program runs only on cores with AVX2.",
        csharp: "Use `Vector<T>` or `Vector256<T>` in place of 128-bit vectors.",
        java: undefined,
      }),
    };
  return {
    summary: "It was built with no optimisation.",
    evidence: [
      isManaged(language)
        ? "The runtime says so."
        : "Most of its hot code keeps every variable on the stack.",
    ],
    fix: inLanguage(language, {
      c: "Build with `-O2 -g`, or CMake's `RelWithDebInfo`.",
      rust: "Build with `cargo build --release`, or `rustc -O`.",
      go: "Build without `-gcflags=-N`.",
      csharp: "Build and run it with `-c Release`.",
      java: undefined,
    }),
  };
}

const KERNEL_WORK = {
  pageFaults: "It spends its time in the kernel, on page faults: it keeps touching memory that is new to it.",
  systemCalls: "It spends its time in the kernel, on system calls.",
  either: "It spends its time in the kernel, on system calls or page faults.",
};

function kernelFix({ limit: { kind }, language }: AnswerOf<"kernel">): string {
  if (kind === "systemCalls")
    return "Make fewer and larger calls, as with a buffer around the reads or writes. `strace -f -c` counts them.";
  if (kind === "either")
    return "Make fewer and larger calls, and reuse memory. `strace -f -c` counts the calls, and `asmheat stat` the page faults.";
  if (isManaged(language)) return "Keep this memory from one use to the next, or use less of it.";
  return language === "go"
    ? "Keep this memory from one use to the next, or give `make` its whole capacity at once."
    : "Keep this memory from one use to the next, or use less of it. If it comes from glibc's `malloc`, " +
        "`GLIBC_TUNABLES=glibc.malloc.top_pad=0x10000000:glibc.malloc.hugetlb=1` keeps 256 MiB of what is freed, and asks for huge pages.";
}

/** Only one fault in some hundreds is sampled, so a count of 0 stands for a few. */
function faultsText(faults: number): string {
  return faults === 0 ? "few page faults" : `about ${countOf(Number(faults.toPrecision(2)), "page fault")}`;
}

export function kernel(answer: AnswerOf<"kernel">): AnswerWords {
  const { kind, seconds, routine, faults, partOfFaults } = answer.limit;
  const here = partOfFaults === undefined ? "" : `, ${formatShare(partOfFaults, 0)} of them here`;
  return {
    summary: KERNEL_WORK[kind],
    evidence: [
      seconds === undefined
        ? "The samples are in the kernel, or in the routines that call it."
        : `The run took ${seconds.toFixed(2)} s of system time.`,
      faults !== undefined && `Its own code had ${faultsText(faults)}${here}.`,
      routine !== undefined &&
        `Of the routines that make system calls, ${code(routine)} has the most samples.`,
    ],
    fix: kernelFix(answer),
  };
}

const WAIT_FIXES: Record<WaitKind, string | undefined> = {
  sleep: "Sleep less, or wait for the event itself instead of for a fixed time.",
  lock: "Find why nothing ends this wait sooner. If it runs into its timeout, signal it, or shorten that.",
  io: "Make fewer and larger requests, or go on with other work while one is under way.",
  process: "Profile the program that it waits for, or run several at once.",
  other: undefined,
};

export function waiting({
  limit: { seconds, chief, isDenied },
  certainty,
}: AnswerOf<"waiting">): AnswerWords {
  const where = isDenied === undefined ? "`strace -f -c -w`" : "`asmheat timeline`, or the overview";
  return {
    summary: `It is off the CPU${chief ? `, ${waitText(chief)}` : ""}, so faster code will not help.`,
    evidence: [
      `For at least ${seconds.toFixed(2)} s, none of its threads ran.`,
      chief &&
        `Thread ${chief.thread.tid} (${chief.thread.name}) was seen in this wait for about ${Math.min(chief.idleSeconds, seconds).toFixed(2)} s of that.`,
      certainty !== "measured" && !chief && "Other load on the machine could also have kept it waiting.",
      isDenied === true && MORE_PRIVILEGE,
    ],
    fix:
      (chief && WAIT_FIXES[chief.kind]) ??
      `Find the sleeps, locks or input that it waits for, with ${where}.`,
  };
}
