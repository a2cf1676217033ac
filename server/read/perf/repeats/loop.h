// What the two loops over repeats share. scripts/build-repeats.sh compiles each to WebAssembly, with no C library.

#include <stdbool.h>
#include <stdint.h>

#define EXPORT(name) __attribute__((export_name(name)))
#define IMPORT(name) __attribute__((import_module("host"), import_name(name)))
// V8 does not inline, and a call for each sample would take as long as the rest.
#define INLINE static inline __attribute__((always_inline))
#define READ(type, bytes) (((const struct __attribute__((packed, may_alias)) { type value; } *)(bytes))->value)

// A test holds this against the sources, so that the built files cannot fall behind.
EXPORT("sourceHash") const char *source_hash(void) { return SOURCE_HASH; }

// Room for the pieces of the recording that are being read.
// loop.ts shares it out: two chunks of ../chunks.ts, and a copy of one.
static uint8_t input[3 << 20];
EXPORT("inputStart") uint8_t *input_start(void) { return input; }
EXPORT("inputSize") uint32_t input_size(void) { return sizeof input; }

// An odd constant with well-mixed bits. The high bits of a product with it depend on all bits of the other factor.
#define MIXER UINT64_C(0x9e3779b97f4a7c15)

static uint32_t slot_of(uint64_t key, int bits) { return key * MIXER >> (64 - bits); }

// The tables are too large for the core's caches. In a short loop over a batch, their misses overlap.
enum { BATCH = 64 };

// Sums by key and kind. They lie side by side in the order that they came, so few of them touch few pages.
enum { SLOT_BITS = 18, MOST_SUMS = 1 << (SLOT_BITS - 1) };
struct sum {
  uint64_t key;
  uint32_t kind, slot;
  uint64_t count, totals[TOTALS];
};
static struct sum sums[1 + MOST_SUMS];
static uint32_t sum_count, sum_slots[1 << SLOT_BITS];

struct term {
  uint64_t key;
  uint32_t kind, values[TOTALS];
};
static struct term terms[BATCH];
static uint32_t term_count;

static void pass_on_sum(const struct sum *);

static void pass_on_sums(void) {
  for (uint32_t index = 1; index <= sum_count; index++) {
    pass_on_sum(&sums[index]);
    sum_slots[sums[index].slot] = 0;
  }
  sum_count = 0;
}

INLINE struct sum *sum_for(uint64_t key, uint32_t kind) {
  uint32_t slot = slot_of(key + kind * MIXER, SLOT_BITS);
  for (; sum_slots[slot]; slot = (slot + 1) % (1 << SLOT_BITS)) {
    struct sum *sum = &sums[sum_slots[slot]];
    if (sum->key == key && sum->kind == kind) return sum;
  }
  sums[sum_slots[slot] = ++sum_count] = (struct sum){.key = key, .kind = kind, .slot = slot};
  return &sums[sum_count];
}

static void sum_terms(void) {
  if (sum_count + term_count > MOST_SUMS) pass_on_sums();
  for (const struct term *term = terms, *end = terms + term_count; term < end; term++) {
    struct sum *sum = sum_for(term->key, term->kind);
    sum->count++;
    for (int index = 0; index < TOTALS; index++) sum->totals[index] += term->values[index];
  }
  term_count = 0;
}

INLINE void add_term(struct term term) {
  terms[term_count++] = term;
  if (term_count == BATCH) sum_terms();
}

static void flush_sums(void) {
  sum_terms();
  pass_on_sums();
}
