/*
 * Measures a marked region of C or C++, with no perf and no root. This file is part of asmheat, under its licence.
 *
 *     ASMHEAT_CALIPER("dot", count) {
 *         float sum = dot(a, b, count);
 *         ASMHEAT_KEEP(sum);
 *     }
 *
 * The region runs many times, so it must bear repeating. It then prints one line, which `asmheat caliper` reads.
 * It needs gcc or clang, and Linux on x86-64 or AArch64, or AArch64 with no operating system. For the last, build with
 * -ffreestanding, run at EL1 or above, and define ASMHEAT_PRINT(text) before you include this file.
 */
#ifndef ASMHEAT_CALIPER_H
#define ASMHEAT_CALIPER_H

#include <stdint.h>

/* `items` is how many things one pass works on, or 1. A region that is left by `break` or `return` reports
 * nothing, and one that holds another counts all of that one's repeats. */
#define ASMHEAT_CALIPER(name, items)                                                                   \
    for (struct asmheat_caliper asmheat_state,                                                         \
         *asmheat_it = asmheat_begin(&asmheat_state, name, items, __FILE__, __LINE__);                 \
         asmheat_next(asmheat_it);)                                                                    \
    ASMHEAT_BATCH(asmheat_it, ASMHEAT_NOTE)

/* The compiler must work this number or pointer out, and cannot know its value afterwards. It must not be const. */
#define ASMHEAT_KEEP(variable) __asm__ volatile("" : "+r"(variable) : : "memory")

/* Nothing below here is for use in your own code. */

#if defined(__linux__) && __STDC_HOSTED__
#define ASMHEAT_LINUX
#elif !defined(__aarch64__) || !defined(__ELF__) || !defined(ASMHEAT_PRINT)
#error "Outside Linux, the caliper needs AArch64 with no operating system, and a definition of ASMHEAT_PRINT(text)."
#endif

#if defined(__x86_64__)
#define ASMHEAT_FENCE "lfence"
#define ASMHEAT_ADD "add {%1, %0|%0, %1}"
#elif defined(__aarch64__)
#define ASMHEAT_FENCE "isb"
#define ASMHEAT_ADD "add %0, %0, %1"
#define ASMHEAT_MRS(name) \
    __extension__({ uint64_t read_; __asm__ volatile("isb; mrs %0, " name : "=r"(read_)); read_; })
#define ASMHEAT_MSR(name, value) __asm__ volatile("msr " name ", %0; isb" : : "r"((uint64_t)(value)))
#else
#error "The caliper needs x86-64 or AArch64."
#endif

#define ASMHEAT_QUOTED(text) #text
#define ASMHEAT_TEXT(text) ASMHEAT_QUOTED(text)
#define ASMHEAT_FUNCTION static __attribute__((noinline, unused))

/* An ELF note, which is never loaded, tells asmheat where the region's code is: its address and line. */
#define ASMHEAT_NOTE                                                                               \
    "990:\n.pushsection .note.asmheat, \"?\", %%note\n.balign 4\n.4byte 8, 992f - 991f, 1\n"       \
    ".asciz \"asmheat\"\n991: .8byte 990b\n.4byte " ASMHEAT_TEXT(__LINE__) "\n992: .popsection\n"

/* Fences keep a pass from overlapping the next one, or the counting. Either would hide some of its cost. */
#define ASMHEAT_FENCED(text) __extension__({ __asm__ volatile(text ASMHEAT_FENCE : : : "memory"); 1; })
#define ASMHEAT_BATCH(it, note)                                     \
    for (uint64_t asmheat_left = asmheat_start(it);                 \
         asmheat_left ? ASMHEAT_FENCED("") : (asmheat_stop(it), 0); \
         (void)ASMHEAT_FENCED(note), asmheat_left--)

enum { ASMHEAT_SAMPLES = 101, ASMHEAT_FEWEST_SAMPLES = 5, ASMHEAT_BATCH_TICKS = 100000, ASMHEAT_NAME_BYTES = 250 };

/* A tick is a cycle, or a nanosecond where `why_timer` is set. */
struct asmheat_caliper {
    char name[ASMHEAT_NAME_BYTES + 1];
    const char *file, *clock, *why_timer;
    uint64_t items, line, repeats, started, ticks, spent;
    uint64_t full[ASMHEAT_SAMPLES], empty[ASMHEAT_SAMPLES], hertz[ASMHEAT_SAMPLES];
    int samples, has_run, is_running;
    long counter, page;
};

#ifdef ASMHEAT_LINUX

/* The C library's wrappers depend on feature macros, which a header cannot choose for its user. */
ASMHEAT_FUNCTION long asmheat_call(long x86, long arm, long a, long b, long c, long d, long e) {
#ifdef __x86_64__
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(x86)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return (void)arm, x86;
#else
    register long x8 __asm__("x8") = arm, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c,
                     x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = 0;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return (void)x86, x0;
#endif
}

/* Each system call has one number on x86-64 and another on AArch64. */
#define ASMHEAT_READ 0, 63
#define ASMHEAT_WRITE 1, 64
#define ASMHEAT_CLOSE 3, 57
#define ASMHEAT_MMAP 9, 222
#define ASMHEAT_MUNMAP 11, 215
#define ASMHEAT_CLOCK_GETTIME 228, 113
#define ASMHEAT_PERF_EVENT_OPEN 298, 241

/* The start of the page that the kernel shares for a counter. perf_event_open(2) describes it. */
struct asmheat_page {
    uint32_t version, oldest_version, lock, index;
    uint64_t offset, enabled, running, capabilities;
    uint16_t width;
};

ASMHEAT_FUNCTION void asmheat_open(struct asmheat_caliper *it) {
    /* This asks for cycles in user space, on a counter that is not shared, and for the time that it ran. */
    uint64_t attributes[8] = {(uint64_t)64 << 32, 0, 0, 0, 3, 1 << 2 | 1 << 5 | 1 << 6 | 1 << 20, 0, 0};
#ifdef __aarch64__
    attributes[7] = 3; /* A 64-bit counter, to be read from user space. */
#endif
    it->counter = asmheat_call(ASMHEAT_PERF_EVENT_OPEN, (long)attributes, 0, -1, -1, 8);
    it->page = it->counter < 0 ? -1 : asmheat_call(ASMHEAT_MMAP, 0, 4096, 1, 1, it->counter);
    if (it->counter < 0) it->why_timer = it->counter == -1 || it->counter == -13 ? "denied" : "no-counter";
}

ASMHEAT_FUNCTION void asmheat_close(struct asmheat_caliper *it) {
    if (it->page >= 0) asmheat_call(ASMHEAT_MUNMAP, it->page, 4096, 0, 0, 0);
    if (it->counter >= 0) asmheat_call(ASMHEAT_CLOSE, it->counter, 0, 0, 0, 0);
}

/* A counter stands still while another user holds it, and on a core of another kind. */
ASMHEAT_FUNCTION int asmheat_counted_throughout(struct asmheat_caliper *it) {
    uint64_t said[3] = {0, 0, 0};
    return asmheat_call(ASMHEAT_READ, it->counter, (long)said, 24, 0, 0) == 24 && said[0] && said[1] == said[2];
}

ASMHEAT_FUNCTION uint64_t asmheat_cycles(struct asmheat_caliper *it) {
    const volatile struct asmheat_page *page = (const volatile struct asmheat_page *)it->page;
    uint64_t said[3] = {0, 0, 0};
    while (it->page >= 0 && page->capabilities & 4) {
        uint32_t lock = page->lock, index = page->index;
        int spare = 64 - page->width;
        uint64_t count, offset = page->offset;
#ifdef __x86_64__
        uint32_t low, high;
        if (!index) break;
        __asm__ volatile("lfence; rdpmc; lfence" : "=a"(low), "=d"(high) : "c"(index - 1));
        count = (uint64_t)high << 32 | low;
#else
        if (index != 32) break;
        count = ASMHEAT_MRS("pmccntr_el0");
#endif
        it->clock = "user";
        if (page->lock == lock) return offset + (uint64_t)((int64_t)(count << spare) >> spare);
    }
    it->clock = "kernel";
    asmheat_call(ASMHEAT_READ, it->counter, (long)said, 24, 0, 0);
    return said[0];
}

ASMHEAT_FUNCTION uint64_t asmheat_nanoseconds(void) {
    uint64_t time[2] = {0, 0};
    asmheat_call(ASMHEAT_CLOCK_GETTIME, 4 /* CLOCK_MONOTONIC_RAW */, (long)time, 0, 0, 0);
    return time[0] * 1000000000 + time[1];
}

#else

/* The cycle counter is left running. Its count is not reset. */
ASMHEAT_FUNCTION void asmheat_open(struct asmheat_caliper *it) {
    uint64_t version = ASMHEAT_MRS("id_aa64dfr0_el1") >> 8 & 15, before;
    it->why_timer = "no-counter";
    if (version == 0 || version == 15) return;
    ASMHEAT_MSR("pmccfiltr_el0", 1 << 27); /* Count at EL2 too. */
    ASMHEAT_MSR("pmcntenset_el0", 1u << 31);
    /* Set E (on) and LC (64 bits). Clear D (one count in 64) and DP (stop in secure state). */
    ASMHEAT_MSR("pmcr_el0", (ASMHEAT_MRS("pmcr_el0") | 0x41) & ~(uint64_t)0x28);
    before = ASMHEAT_MRS("pmccntr_el0");
    for (int tries = 0; tries < 100000 && it->why_timer; tries++)
        if (ASMHEAT_MRS("pmccntr_el0") != before) it->why_timer = 0;
}

ASMHEAT_FUNCTION void asmheat_close(struct asmheat_caliper *it) { (void)it; }
ASMHEAT_FUNCTION int asmheat_counted_throughout(struct asmheat_caliper *it) { return (void)it, 1; }

ASMHEAT_FUNCTION uint64_t asmheat_cycles(struct asmheat_caliper *it) {
    it->clock = "pmu";
    return ASMHEAT_MRS("pmccntr_el0");
}

ASMHEAT_FUNCTION uint64_t asmheat_nanoseconds(void) {
    uint64_t hertz = ASMHEAT_MRS("cntfrq_el0"), count = ASMHEAT_MRS("cntvct_el0");
    return hertz ? count / hertz * 1000000000 + count % hertz * 1000000000 / hertz : 0;
}

#endif

ASMHEAT_FUNCTION uint64_t asmheat_start(struct asmheat_caliper *it) {
    it->is_running = 1;
    it->started = it->why_timer ? asmheat_nanoseconds() : asmheat_cycles(it);
    return it->repeats;
}

ASMHEAT_FUNCTION void asmheat_stop(struct asmheat_caliper *it) {
    it->ticks = (it->why_timer ? asmheat_nanoseconds() : asmheat_cycles(it)) - it->started;
    it->is_running = 0;
}

/* Each add waits one cycle for the one before. Some cores skip the wait when they add a constant. */
ASMHEAT_FUNCTION uint64_t asmheat_hertz(void) {
    uint64_t start = asmheat_nanoseconds(), sum = 0, step = 1, taken;
    for (int round = 0; round < 200; round++)
        __asm__ volatile(".rept 1000\n" ASMHEAT_ADD "\n.endr" : "+&r"(sum) : "r"(step) : "cc");
    taken = asmheat_nanoseconds() - start;
    return taken ? (uint64_t)200000 * 1000000000 / taken : 0;
}

/* The line is printed at once, so that those of two threads do not mix. */
struct asmheat_line {
    char text[1536];
    int length;
};

ASMHEAT_FUNCTION void asmheat_put(struct asmheat_line *line, const char *text) {
    while (*text) line->text[line->length++] = *text++;
}

/* Only the end of a very long text is kept. */
ASMHEAT_FUNCTION void asmheat_put_text(struct asmheat_line *line, const char *before, const char *text) {
    const char *end = text;
    while (*end) end++;
    asmheat_put(line, before);
    asmheat_put(line, "\"");
    for (text = end - text > ASMHEAT_NAME_BYTES ? end - ASMHEAT_NAME_BYTES : text; text < end; text++) {
        if (*text == '"' || *text == '\\') asmheat_put(line, "\\");
        line->text[line->length++] = (unsigned char)*text < ' ' ? ' ' : *text;
    }
    asmheat_put(line, "\"");
}

ASMHEAT_FUNCTION void asmheat_put_number(struct asmheat_line *line, const char *before, uint64_t number) {
    uint64_t place = 1;
    asmheat_put(line, before);
    while (number / place >= 10) place *= 10;
    for (; place; place /= 10) line->text[line->length++] = (char)('0' + number / place % 10);
}

ASMHEAT_FUNCTION void asmheat_put_cost(struct asmheat_line *line, const char *before, uint64_t ticks,
                                       uint64_t repeats) {
    uint64_t hundredths = (ticks * 100 + repeats / 2) / repeats;
    asmheat_put_number(line, before, hundredths / 100);
    asmheat_put_number(line, hundredths % 100 < 10 ? ".0" : ".", hundredths % 100);
}

ASMHEAT_FUNCTION void asmheat_put_cpu(struct asmheat_line *line) {
#ifdef __x86_64__
    uint32_t vendor[4] = {0, 0, 0, 0}, id, unused;
    __asm__ volatile("cpuid" : "=a"(id), "=b"(vendor[0]), "=d"(vendor[1]), "=c"(vendor[2]) : "a"(0));
    asmheat_put_text(line, ",\"architecture\":\"x86-64\",\"vendor\":", (const char *)vendor);
    __asm__ volatile("cpuid" : "=a"(id), "=b"(vendor[0]), "=d"(vendor[1]), "=c"(unused) : "a"(1));
    asmheat_put_number(line, ",\"cpu\":", id);
#else
    asmheat_put_number(line, ",\"architecture\":\"aarch64\",\"cpu\":", ASMHEAT_MRS("midr_el1"));
#endif
}

ASMHEAT_FUNCTION uint64_t asmheat_less(uint64_t ticks, uint64_t bias) { return ticks > bias ? ticks - bias : 0; }

ASMHEAT_FUNCTION void asmheat_report(struct asmheat_caliper *it) {
    struct asmheat_line line;
    uint64_t bias = it->empty[it->samples / 2], median = asmheat_less(it->full[it->samples / 2], bias);
    uint64_t least = asmheat_less(it->full[0], it->empty[0]);
    line.length = 0;
    asmheat_put_text(&line, "asmheat-caliper {\"format\":1,\"name\":", it->name);
    asmheat_put_text(&line, ",\"unit\":", it->why_timer ? "ns" : "cycles");
    asmheat_put_cost(&line, ",\"min\":", least < median ? least : median, it->repeats);
    asmheat_put_cost(&line, ",\"median\":", median, it->repeats);
    asmheat_put_cost(&line, ",\"p90\":", asmheat_less(it->full[it->samples * 9 / 10], bias), it->repeats);
    asmheat_put_cost(&line, ",\"bias\":", bias, it->repeats);
    asmheat_put_text(&line, ",\"clock\":", it->why_timer ? "timer" : it->clock);
    if (it->why_timer) {
        asmheat_put_text(&line, ",\"whyTimer\":", it->why_timer);
        asmheat_put_number(&line, ",\"hertz\":", it->hertz[it->samples / 2]);
    }
    asmheat_put_number(&line, ",\"items\":", it->items);
    asmheat_put_number(&line, ",\"samples\":", (uint64_t)it->samples);
    asmheat_put_number(&line, ",\"repeats\":", it->repeats);
    asmheat_put_text(&line, ",\"file\":", it->file);
    asmheat_put_number(&line, ",\"line\":", it->line);
    asmheat_put_cpu(&line);
    asmheat_put(&line, "}\n");
    line.text[line.length] = 0;
#ifdef ASMHEAT_PRINT
    ASMHEAT_PRINT(line.text);
#else
    asmheat_call(ASMHEAT_WRITE, 2, (long)line.text, line.length, 0, 0);
#endif
}

ASMHEAT_FUNCTION void asmheat_insert(uint64_t *sorted, int count, uint64_t value) {
    for (int at = 0; at < count; at++) {
        uint64_t held = sorted[at];
        if (value < held) sorted[at] = value, value = held;
    }
    sorted[count] = value;
}

ASMHEAT_FUNCTION struct asmheat_caliper *asmheat_begin(struct asmheat_caliper *it, const char *name,
                                                       uint64_t items, const char *file, uint64_t line) {
    /* The name may be a temporary of the caller's. */
    int length = 0;
    for (; name[length] && length < ASMHEAT_NAME_BYTES; length++) it->name[length] = name[length];
    it->name[length] = 0;
    it->items = items, it->file = file, it->line = line;
    it->why_timer = 0, it->repeats = 1, it->spent = 0;
    it->samples = it->has_run = it->is_running = 0;
    asmheat_open(it);
    return it;
}

/* Takes in the batch that has just run, and says whether to run another. */
ASMHEAT_FUNCTION int asmheat_next(struct asmheat_caliper *it) {
    if (it->is_running) return asmheat_close(it), 0;
    /* The first batch only warms the caches. */
    if (it->has_run < 2) return ++it->has_run;
    if (!it->why_timer && !asmheat_counted_throughout(it)) {
        it->why_timer = "interrupted", it->samples = 0, it->spent = 0;
        return 1;
    }
    /* A batch must be long enough that reading the clock hardly counts. One that was held up only seemed so. */
    if (it->ticks < (it->samples ? ASMHEAT_BATCH_TICKS / 4 : ASMHEAT_BATCH_TICKS) && it->repeats < 1 << 20) {
        it->repeats *= 2, it->samples = 0, it->spent = 0;
        return 1;
    }
    it->spent += it->ticks;
    asmheat_insert(it->full, it->samples, it->ticks);
    /* The bias is the same batch with nothing in it. They take turns, so that all meet the same clock speed. */
    ASMHEAT_BATCH(it, "") {}
    if (it->why_timer) asmheat_insert(it->hertz, it->samples, asmheat_hertz());
    asmheat_insert(it->empty, it->samples++, it->ticks);
    if (it->samples < (it->spent < 2000000000 ? ASMHEAT_SAMPLES : ASMHEAT_FEWEST_SAMPLES)) return 1;
    asmheat_report(it);
    return asmheat_close(it), 0;
}

#endif
