// Counts the SPE records at addresses that were met before. ../spe/repeats.ts says what to expect, and gets the sums.
// It takes only records in the usual order of packets, which ../spe/usualRecord.ts describes.

#define TOTALS 3
#include "loop.h"

IMPORT("passOnRecords")
void pass_on_records(uint32_t row, double records, uint32_t operation, uint32_t subclass, uint32_t events, int32_t source,
                     double issue, double total, double translation);

enum { END = 0x01, EVENTS = 0x42, SOURCE = 0x43, OPERATION = 0x48, CONTEXT = 0x64, TIMESTAMP = 0x71 };
enum { TOTAL = 0x98, ISSUE, TRANSLATION, PC = 0xb0, BRANCH_TARGET, VIRTUAL, PHYSICAL };
enum { INDEX_MASK = 0xfc, SIZE_MASK = 0xcf, ADDRESS_SIZE = 9, CONTEXT_SIZE = 5, COUNTER_SIZE = 3, MOST_PADDING = 32 };
enum { MISSING = -1 };
// A counter of 12 bits stops here. The reader must see each record that reaches it.
enum { HIGH_LATENCY = 4095 };

struct record {
  uint64_t pc, timestamp;
  bool is_timed;
  int32_t context, source, translation;
  uint32_t operation, subclass, events, issue, total;
};

static const uint8_t *after_padding(const uint8_t *at) {
  for (const uint8_t *last = at + MOST_PADDING; at < last; at += sizeof(uint64_t))
    if (READ(uint64_t, at)) return at + __builtin_ctzll(READ(uint64_t, at)) / 8;
  return at;
}

// Reads the first four bytes, at most, of a packet whose header gives its size.
static const uint8_t *read_word(const uint8_t *packet, uint32_t *word) {
  uint32_t size = 1 << (*packet >> 4 & 3);
  *word = READ(uint32_t, packet + 1) & (size < 4 ? (1 << 8 * size) - 1 : UINT32_MAX);
  return packet + 1 + size;
}

static const uint8_t *read_access(const uint8_t *at, struct record *record) {
  at += ADDRESS_SIZE;
  if (*at == TRANSLATION) record->translation = READ(uint16_t, at + 1), at += COUNTER_SIZE;
  if (*at == PHYSICAL) at += ADDRESS_SIZE;
  at = after_padding(at);
  if ((*at & SIZE_MASK) != SOURCE) return at;
  uint32_t source;
  at = read_word(at, &source);
  record->source = source;
  return source <= UINT16_MAX ? at : 0;
}

// Returns where the record ends, or null if it is no usual one.
static const uint8_t *read_record(const uint8_t *at, struct record *record) {
  if (*at != PC) return 0;
  *record = (struct record){READ(uint64_t, at + 1), .context = MISSING, .source = MISSING, .translation = MISSING};
  at = after_padding(at + ADDRESS_SIZE);
  if ((*at & INDEX_MASK) == CONTEXT) record->context = READ(int32_t, at + 1), at += CONTEXT_SIZE;
  if ((*at & INDEX_MASK) != OPERATION || (at[2] & SIZE_MASK) != EVENTS) return 0;
  record->operation = at[0] & ~INDEX_MASK;
  record->subclass = at[1];
  at = read_word(at + 2, &record->events);
  if (*at != ISSUE || at[COUNTER_SIZE] != TOTAL) return 0;
  record->issue = READ(uint16_t, at + 1);
  record->total = READ(uint16_t, at + COUNTER_SIZE + 1);
  at += 2 * COUNTER_SIZE;
  if (*at == BRANCH_TARGET) at += ADDRESS_SIZE;
  else if (*at == VIRTUAL && !(at = read_access(at, record))) return 0;
  at = after_padding(at);
  if (*at != TIMESTAMP) return *at == END ? at + 1 : 0;
  record->is_timed = true;
  record->timestamp = READ(uint64_t, at + 1);
  return at + ADDRESS_SIZE;
}

// Records of one kind at one address differ only in their latencies, whose totals fall in one bucket of the histogram.
union kind {
  struct {
    uint32_t source : 16, has_source : 1, operation : 2, subclass : 1, has_translation : 1, is_out_of_order : 1, bucket : 6;
  };
  uint32_t bits;
};

static void count(uint32_t row, const struct record *record) {
  union kind kind = {.bits = 0};
  kind.source = record->source;
  kind.has_source = record->source != MISSING;
  kind.operation = record->operation;
  kind.subclass = record->subclass;
  kind.has_translation = record->translation != MISSING;
  kind.is_out_of_order = record->total < record->issue;
  kind.bucket = __builtin_clzg(record->total, 32);
  uint64_t key = (uint64_t)row << 32 | record->events;
  add_term((struct term){key, kind.bits, {record->issue, record->total, record->translation}});
}

static void pass_on_sum(const struct sum *sum) {
  union kind kind = {.bits = sum->kind};
  pass_on_records(sum->key >> 32, sum->count, kind.operation | OPERATION, kind.subclass, sum->key,
                  kind.has_source ? kind.source : MISSING, sum->totals[0], sum->totals[1],
                  kind.has_translation ? (double)sum->totals[2] : MISSING);
}

EXPORT("flush") void flush(void) { flush_sums(); }

// The thread that runs: its process, the context that its records carry, and the times for which both hold.
static struct {
  int32_t pid, context;
  double from, until;
} owner;

EXPORT("setOwner") void set_owner(int32_t pid, int32_t context, double from, double until) {
  owner = (typeof(owner)){pid, context, from, until};
}

// The times of records whose timestamps have this `high` half, as in ../spe/counterClock.ts. MISSING is for those with none.
static struct { double high, low, time, fraction, tick; } anchor;

EXPORT("setAnchor") void set_anchor(double high, double low, double time, double fraction, double tick) {
  anchor = (typeof(anchor)){high, low, time, fraction, tick};
}

// A site is an address in one process, between two times. An empty one holds at no time.
enum { SITE_BITS = 15 };
struct site {
  double address, from, until;
  int32_t pid;
  uint32_t row;
};
static struct site sites[1 << SITE_BITS];

static uint32_t home_of(double address, int32_t pid) { return slot_of((int64_t)address + pid * MIXER, SITE_BITS); }

static bool is_same_site(const struct site *site, double address, int32_t pid) {
  return (site->address == address) & (site->pid == pid);
}

// No process has this id. The kernel's addresses are the same in all.
enum { KERNEL = INT32_MIN };

EXPORT("expectSite") void expect_site(double address, bool is_kernel, double from, double until, uint32_t row) {
  int32_t pid = is_kernel ? KERNEL : owner.pid;
  uint32_t home = home_of(address, pid);
  bool is_taken = sites[home].from < sites[home].until && !is_same_site(&sites[home], address, pid);
  sites[home ^ is_taken] = (struct site){address, from, until, pid, row};
}

static uint32_t run_length;
EXPORT("runLength") uint32_t last_run_length(void) { return run_length; }

// Counts the owner's records that start before `limit` for as long as they are repeats, and returns where that ends.
EXPORT("countRun") const uint8_t *count_run(const uint8_t *at, const uint8_t *limit) {
  struct record record;
  run_length = 0;
  for (const uint8_t *next; at < limit && (next = read_record(at, &record)); at = next, run_length++) {
    double high = record.is_timed ? (double)(uint32_t)(record.timestamp >> 32) : MISSING;
    if (record.context != owner.context || high != anchor.high || record.total >= HIGH_LATENCY) break;
    double time = anchor.time + __builtin_floor(anchor.fraction + ((uint32_t)record.timestamp - anchor.low) * anchor.tick);
    // The top byte holds the exception level, and bit 55 tells the kernel's half of the addresses from the user's.
    double address = (int64_t)(record.pc << 8) >> 8;
    int32_t pid = record.pc >> 61 & 3 ? KERNEL : owner.pid;
    uint32_t home = home_of(address, pid);
    const struct site *site = &sites[home ^ !is_same_site(&sites[home], address, pid)];
    if (!is_same_site(site, address, pid) || !(time >= site->from && time < site->until)) break;
    if (!(time >= owner.from && time < owner.until)) break;
    count(site->row, &record);
  }
  return at;
}
