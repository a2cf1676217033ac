// Counts the samples that repeat an earlier one, by their raw fields. samples.ts says what to expect, and gets the sums.

#define TOTALS 1
#include "loop.h"

IMPORT("passOnSite") void pass_on_site(uint32_t site, uint32_t misc, double samples, double period);
IMPORT("passOnStack") void pass_on_stack(uint32_t event, int32_t place, int32_t callers, double samples, double period);
IMPORT("noteActivity") void note_activity(double time);

enum { SAMPLE = 9, MISC = 4, SIZE = 6, FIELD = 8, ABSENT = -1, NO_STACK = -1 };

// Where the fields of a sample lie. The call chain, if there is one, follows the `fixed_size` bytes.
static struct layout { int32_t id, ip, pid, time, period, fixed_size; } layout;
// Timestamps that agree but for this many low bits fall in one slot of activity.
static uint32_t activity_bits;
// The reader's times are nanoseconds from this timestamp.
static uint64_t origin;

EXPORT("configure")
void configure(int32_t id, int32_t ip, int32_t pid, int32_t time, int32_t period, int32_t fixed_size, uint32_t bits) {
  layout = (struct layout){id, ip, pid, time, period, fixed_size};
  activity_bits = bits;
}

EXPORT("setOrigin") void set_origin(uint32_t high) { origin = (uint64_t)high << 32; }

// The timestamps for which something holds. Those of 0, and the last of all, stand for no time and are in none.
struct span { uint64_t start, length; };

static uint64_t timestamp_of(double time) {
  if (time <= -(double)origin) return 1;
  if (time >= 0x1p64 - origin) return UINT64_MAX;
  return time < 0 ? origin - (uint64_t)-time : origin + (uint64_t)__builtin_ceil(time);
}

static double time_of(uint64_t timestamp) {
  return timestamp < origin ? -(double)(origin - timestamp) : timestamp - origin;
}

static struct span span_of(double from, double until) {
  uint64_t start = timestamp_of(from), end = timestamp_of(until);
  return (struct span){start, end > start ? end - start : 0};
}

INLINE bool holds(struct span span, uint64_t timestamp) { return timestamp - span.start < span.length; }

// A site is one thread's samples of one event at one address, for a span of time. What every sample needs of it is one
// cache line.
enum { SITE_BITS = 14 };
struct site {
  uint64_t address, thread;
  struct span span;
  uint64_t samples, period;
  uint32_t id, least_period;
  // The record's `misc`, and its size without the entries of the chain at `chain`, which is 0 if it has none.
  uint16_t misc, rest, chain, event;
};
static _Alignas(64) struct site sites[1 << SITE_BITS];
// By site: its own place in the table of stacks.
static int32_t places[1 << SITE_BITS];
// By event. A fixed period is for samples that carry none.
static struct { uint32_t most, fixed; } periods[1 << 16];

static const uint8_t *after(const uint8_t *sample) { return sample + READ(uint16_t, sample + SIZE); }

static uint64_t field_or_zero(const uint8_t *sample, int32_t field) {
  return field == ABSENT ? 0 : READ(uint64_t, sample + field);
}

static uint32_t home_of(uint64_t address, uint64_t thread, uint64_t id) {
  return slot_of(address + (thread + id) * MIXER, SITE_BITS);
}

static bool is_same_site(const struct site *site, uint64_t address, uint64_t thread, uint64_t id) {
  return ((site->address ^ address) | (site->thread ^ thread) | (site->id ^ id)) == 0;
}

// It is negative if the chain does not fit.
static int64_t rest_of(const uint8_t *sample, uint32_t size, uint32_t chain) {
  if (!chain) return size;
  if (chain + FIELD > size || READ(uint32_t, sample + chain + 4)) return -1;
  return size - (int64_t)READ(uint32_t, sample + chain) * FIELD;
}

// As in ../sampleCheck.ts, a timer's sample may also have the periods of the ticks that it missed.
static bool is_sound(uint64_t period, const struct site *site) {
  if (period >= site->least_period && period <= periods[site->event].most) return true;
  return site->least_period && period && period <= UINT32_MAX && period % site->least_period == 0;
}

// Callers are known by a 64-bit hash of the chain's bytes. Even among the most that are kept, the chance that two
// share one is one in 500 million. Any more take the slow way.
enum { CHAIN_BITS = 19, MOST_CHAINS = 1 << (CHAIN_BITS - 1) };
struct chain {
  uint64_t hash;
  struct span span;
  int32_t callers;
};
// The first stands for an unknown chain, and holds at no time.
static struct chain chains[1 + MOST_CHAINS];
static uint32_t chain_count, chain_slots[1 << CHAIN_BITS];

static uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * MIXER;
  return hash ^ hash >> 32;
}

// A chain begins with its length and the mark of a context. As a rule the sampled address follows, which is left out.
INLINE bool hash_chain(const uint8_t *sample, uint32_t event, uint64_t *result) {
  const uint8_t *head = sample + layout.fixed_size, *at = head + 2 * FIELD, *end = after(sample);
  if (at > end || (end - at) % FIELD) return false;
  bool has_own = at < end && READ(uint64_t, at) == READ(uint64_t, sample + layout.ip);
  uint64_t owner = (uint64_t)READ(uint32_t, sample + layout.pid) << 32 | READ(uint32_t, sample + MISC);
  // Two halves take every other field, so that their multiplications overlap.
  uint64_t even = mix(mix(MIXER, owner), READ(uint64_t, head));
  uint64_t odd = mix(mix(1, event * 2 + has_own), READ(uint64_t, head + FIELD));
  for (at += has_own * FIELD; at + FIELD < end; at += 2 * FIELD) {
    even = mix(even, READ(uint64_t, at));
    odd = mix(odd, READ(uint64_t, at + FIELD));
  }
  if (at < end) even = mix(even, READ(uint64_t, at));
  *result = mix(even * MIXER, odd);
  return true;
}

// The slot that holds the hash, or else the free one where it belongs.
static uint32_t *chain_slot_of(uint64_t hash) {
  uint32_t slot = hash >> (64 - CHAIN_BITS);
  while (chain_slots[slot] && chains[chain_slots[slot]].hash != hash) slot = (slot + 1) % (1 << CHAIN_BITS);
  return &chain_slots[slot];
}

static void pass_on_sum(const struct sum *sum) {
  pass_on_stack(sum->kind, sum->key >> 32, sum->key, sum->count, sum->totals[0]);
}

// A sample whose site is known.
struct match {
  const uint8_t *sample;
  struct site *site;
  uint64_t hash, timestamp;
  uint32_t period;
  int32_t callers;
};

INLINE bool match_site(const uint8_t *sample, const uint8_t *end, const struct layout *fields, struct match *match) {
  if (sample + fields->fixed_size > end || READ(uint32_t, sample) != SAMPLE) return false;
  uint32_t size = READ(uint16_t, sample + SIZE);
  uint64_t address = READ(uint64_t, sample + fields->ip), thread = READ(uint64_t, sample + fields->pid);
  uint64_t id = field_or_zero(sample, fields->id), period = field_or_zero(sample, fields->period);
  uint64_t timestamp = READ(uint64_t, sample + fields->time);
  uint32_t home = home_of(address, thread, id);
  // With a second choice, two hot addresses with one home do not keep evicting each other.
  struct site *site = &sites[home ^ (sites[home].address != address)];
  if (!is_same_site(site, address, thread, id) || site->misc != READ(uint16_t, sample + MISC)) return false;
  if (!holds(site->span, timestamp) || !is_sound(period, site)) return false;
  if (sample + size > end || rest_of(sample, size, site->chain) != site->rest) return false;
  match->sample = sample;
  match->site = site;
  match->timestamp = timestamp;
  match->period = fields->period == ABSENT ? periods[site->event].fixed : period;
  return true;
}

INLINE bool match_callers(struct match *match) {
  const struct chain *chain = &chains[*chain_slot_of(match->hash)];
  match->callers = chain->callers;
  return holds(chain->span, match->timestamp);
}

INLINE void count(const struct match *match) {
  static uint64_t active_slot = UINT64_MAX;
  uint64_t slot = match->timestamp >> activity_bits;
  if (slot != active_slot) note_activity(time_of(match->timestamp));
  active_slot = slot;
  match->site->samples++;
  match->site->period += match->period;
}

// Counts samples for as long as they are repeats, and returns where that ends. This is the hottest loop that we have.
EXPORT("countRun") const uint8_t *count_run(const uint8_t *at, const uint8_t *end) {
  const struct layout fields = layout;
  for (struct match match; match_site(at, end, &fields, &match); at = after(at)) count(&match);
  return at;
}

// The same where stacks are read. Batches begin small, since what follows an unknown chain was matched in vain.
EXPORT("countRunWithStacks") const uint8_t *count_run_with_stacks(const uint8_t *at, const uint8_t *end) {
  const struct layout fields = layout;
  struct match batch[BATCH];
  for (uint32_t size = 1;; size = size < BATCH ? 2 * size : BATCH) {
    struct match *last = batch, *match = batch;
    for (; last < batch + size && match_site(at, end, &fields, last); last++, at = after(at))
      if (places[last->site - sites] != NO_STACK && !hash_chain(at, last->site->event, &last->hash)) break;
    while (match < last && (places[match->site - sites] == NO_STACK || match_callers(match))) match++;
    for (const struct match *known = batch; known < match; known++) {
      const struct site *site = known->site;
      int32_t place = places[site - sites];
      count(known);
      if (place != NO_STACK)
        add_term((struct term){(uint64_t)place << 32 | (uint32_t)known->callers, site->event, {known->period}});
    }
    if (match < last) return match->sample;
    if (last < batch + size) return at;
  }
}

static void pass_on(const struct site *site) {
  if (site->samples) pass_on_site(site - sites, site->misc, site->samples, site->period);
}

// Makes a site for the repeats of a sound sample, in place of an older one, and returns its number.
EXPORT("expectSite")
uint32_t expect_site(const uint8_t *sample, uint32_t event, int32_t place, uint32_t chain, double from, double until,
                     uint32_t least_period, uint32_t most_period, uint32_t fixed_period) {
  uint64_t address = READ(uint64_t, sample + layout.ip), thread = READ(uint64_t, sample + layout.pid);
  uint64_t id = field_or_zero(sample, layout.id);
  uint32_t home = home_of(address, thread, id);
  struct site *site = &sites[home ^ (sites[home].rest && sites[home].address != address)];
  pass_on(site);
  *site = (struct site){
      .address = address, .thread = thread, .id = id, .span = span_of(from, until), .least_period = least_period,
      .misc = READ(uint16_t, sample + MISC), .chain = chain, .rest = rest_of(sample, READ(uint16_t, sample + SIZE), chain),
      .event = event,
  };
  places[site - sites] = place;
  periods[event].most = most_period;
  periods[event].fixed = fixed_period;
  return site - sites;
}

// Notes the callers of a sound sample, while there is room.
EXPORT("expectCallers")
void expect_callers(const uint8_t *sample, uint32_t event, int32_t callers, double from, double until) {
  uint64_t hash;
  if (!hash_chain(sample, event, &hash)) return;
  uint32_t *slot = chain_slot_of(hash);
  if (!*slot && chain_count == MOST_CHAINS) return;
  if (!*slot) *slot = ++chain_count;
  chains[*slot] = (struct chain){hash, span_of(from, until), callers};
}

// Call it once, after the last sample.
EXPORT("finish") void finish(void) {
  for (uint32_t index = 0; index < 1 << SITE_BITS; index++) pass_on(&sites[index]);
  flush_sums();
}
