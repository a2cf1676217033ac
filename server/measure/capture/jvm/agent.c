// A JVMTI agent that writes the JVM's compiled code as a jitdump, in the folder that its option names.
// scripts/build-jvm-agent.sh builds it. It is linked against no C library, and uses whichever one the JVM has.

#include <fcntl.h>
#include <jvmti.h>
#include <jvmticmlr.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

// A test holds this against the source, so that the built files cannot fall behind.
__attribute__((used)) static const char source_hash[] = SOURCE_HASH;

// The record of frames is our own, since the format's has no place for inlining. server/read/locate/runtime/jit/frames.ts reads it.
enum { LOAD_RECORD = 0, FRAMES_RECORD = 0x41530001 };
enum { MAX_NAME = 2048, MAX_HEADER_DISTANCE = 1 << 20 };
// The JVM reports a method from another thread, a moment after it has begun to run.
static const uint64_t REPORT_DELAY_NS = 100000000;

struct prefix {
  uint32_t id, size;
  uint64_t time;
};

struct buffer {
  char *bytes;
  size_t length, capacity;
  int has_failed;
};

static int dump = -1, memory = -1;
static uint64_t started_ns, next_index;

static uint64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void append(struct buffer *to, const void *bytes, size_t length) {
  if (to->length + length > to->capacity) {
    char *grown = realloc(to->bytes, 2 * (to->length + length));
    if (!grown) to->has_failed = 1;
    if (!grown) return;
    to->bytes = grown;
    to->capacity = 2 * (to->length + length);
  }
  memcpy(to->bytes + to->length, bytes, length);
  to->length += length;
}

// One call writes a whole record, so those of several threads never mix.
static void write_record(uint32_t id, uint64_t time, struct iovec *parts, int count) {
  struct prefix prefix = {id, 0, time};
  parts[0] = (struct iovec){&prefix, sizeof prefix};
  for (int part = 0; part < count; part++) prefix.size += parts[part].iov_len;
  (void)!writev(dump, parts, count);
}

static void write_code(const char *name, const void *code, size_t size, uint64_t time) {
  struct {
    uint32_t pid, tid;
    uint64_t mapped_at, address, size, index;
  } load = {getpid(), syscall(SYS_gettid), (uintptr_t)code, (uintptr_t)code, size,
            __atomic_fetch_add(&next_index, 1, __ATOMIC_RELAXED)};
  struct iovec parts[] = {{0}, {&load, sizeof load}, {(void *)name, strlen(name) + 1}, {(void *)code, size}};
  write_record(LOAD_RECORD, time, parts, 4);
}

// JVMTI does not say which compiler made a method, but HotSpot exports the layout of its own structures for debuggers.
extern const char *gHotSpotVMStructs __attribute__((weak));
extern uint64_t gHotSpotVMStructEntryArrayStride __attribute__((weak)),
    gHotSpotVMStructEntryTypeNameOffset __attribute__((weak)),
    gHotSpotVMStructEntryFieldNameOffset __attribute__((weak)),
    gHotSpotVMStructEntryOffsetOffset __attribute__((weak));

static struct {
  long name, code_begin, code_offset, level, entry_bci;
} field;

static long offset_of(const char *type, const char *name) {
  for (const char *entry = &gHotSpotVMStructs ? gHotSpotVMStructs : NULL; entry;
       entry += gHotSpotVMStructEntryArrayStride) {
    const char *its_type = *(const char **)(entry + gHotSpotVMStructEntryTypeNameOffset);
    const char *its_name = *(const char **)(entry + gHotSpotVMStructEntryFieldNameOffset);
    if (!its_type || !its_name) break;
    if (!strcmp(its_type, type) && !strcmp(its_name, name))
      return *(const uint64_t *)(entry + gHotSpotVMStructEntryOffsetOffset);
  }
  return -1;
}

// It reads through /proc, so that a wrong guess about the layout cannot crash the JVM.
static int peek(uintptr_t address, void *into, size_t length) {
  return pread(memory, into, length, address) == (ssize_t)length;
}

// Up to JDK 22 a header has its code's address, and since then its offset.
static int is_header_of(uintptr_t code, uintptr_t address, const char *header) {
  int leads_there = field.code_begin >= 0
                        ? *(const uintptr_t *)(header + field.code_begin) == code
                        : *(const int32_t *)(header + field.code_offset) == (intptr_t)(code - address);
  char name[sizeof "nmethod"];
  return leads_there && peek(*(const uintptr_t *)(header + field.name), name, sizeof name) &&
         (!memcmp(name, "nmethod", sizeof name) || !memcmp(name, "native n", sizeof name));
}

// A method's header lies a little before its code. Gives "" if it is not found.
static const char *tier_of(uintptr_t code) {
  static const char *const tiers[][2] = {
      {"native", ""}, {"C1", "C1 OSR"}, {"C1 tier 2", "C1 tier 2 OSR"}, {"C1 tier 3", "C1 tier 3 OSR"}, {"C2", "C2 OSR"}};
  enum { STEP = 512, HEADER_BYTES = 512 };
  uint64_t window[(STEP + HEADER_BYTES) / 8];
  if (field.name < 0 || field.level < 0 || field.entry_bci < 0 || (field.code_begin < 0 && field.code_offset < 0))
    return "";
  for (uintptr_t start = (code & -8) - STEP; code - start < MAX_HEADER_DISTANCE; start -= STEP) {
    if (!peek(start, window, sizeof window)) break;
    for (int at = STEP - 8; at >= 0; at -= 8) {
      const char *header = (const char *)window + at;
      if (!is_header_of(code, start + at, header)) continue;
      unsigned char level = header[field.level];
      return level <= 4 ? tiers[level][*(const int32_t *)(header + field.entry_bci) != -1] : "";
    }
  }
  return "";
}

// `name` becomes "Ltally/Sums;.tally([JJ)J", and `file` "Sums.java", or "" for a class that names none.
static void describe(jvmtiEnv *jvmti, jmethodID method, char *name, char *file) {
  jclass owner = NULL;
  char *texts[4] = {0};
  (*jvmti)->GetMethodName(jvmti, method, &texts[1], &texts[2], NULL);
  if ((*jvmti)->GetMethodDeclaringClass(jvmti, method, &owner) == JVMTI_ERROR_NONE) {
    (*jvmti)->GetClassSignature(jvmti, owner, &texts[0], NULL);
    (*jvmti)->GetSourceFileName(jvmti, owner, &texts[3]);
  }
  snprintf(name, MAX_NAME, "%s.%s%s", texts[0] ?: "L?;", texts[1] ?: "?", texts[2] ?: "()V");
  snprintf(file, MAX_NAME, "%s", texts[3] ?: "");
  for (int text = 0; text < 4; text++) (*jvmti)->Deallocate(jvmti, (unsigned char *)texts[text]);
}

struct method {
  jmethodID id;
  jint line_count;
  jvmtiLineNumberEntry *lines;
};

// Gives a method's index among those of one record, and adds it if it is new.
static uint32_t index_of(jvmtiEnv *jvmti, jmethodID id, struct buffer *methods, struct buffer *names) {
  uint32_t index = 0;
  for (; index < methods->length / sizeof(struct method); index++)
    if (((struct method *)methods->bytes)[index].id == id) return index;
  struct method method = {id, 0, NULL};
  if ((*jvmti)->GetLineNumberTable(jvmti, id, &method.line_count, &method.lines) != JVMTI_ERROR_NONE)
    method = (struct method){id, 0, NULL};
  append(methods, &method, sizeof method);
  char name[MAX_NAME], file[MAX_NAME];
  describe(jvmti, id, name, file);
  append(names, name, strlen(name) + 1);
  append(names, file, strlen(file) + 1);
  return index;
}

// A method's entry has the index -1, and gets the first line. The table need not be in order.
static uint32_t line_at(const struct method *method, jint bytecode) {
  const jvmtiLineNumberEntry *best = NULL;
  for (const jvmtiLineNumberEntry *line = method->lines; line < method->lines + method->line_count; line++)
    if (line->start_location <= (bytecode < 0 ? 0 : bytecode) && (!best || line->start_location > best->start_location))
      best = line;
  return best ? best->line_number : 0;
}

static void write_frames(jvmtiEnv *jvmti, const jvmtiCompiledMethodLoadInlineRecord *record, const char *code,
                         uint64_t time) {
  struct buffer methods = {0}, names = {0}, frames = {0};
  for (const PCStackInfo *place = record->pcinfo; place < record->pcinfo + record->numpcs; place++)
    for (jint depth = 0; depth < place->numstackframes && !methods.has_failed; depth++) {
      uint32_t index = index_of(jvmti, place->methods[depth], &methods, &names);
      if (methods.has_failed) break;
      uint32_t line = line_at((struct method *)methods.bytes + index, place->bcis[depth]);
      uint32_t frame[] = {(const char *)place->pc - code, depth, index, line};
      append(&frames, frame, sizeof frame);
    }
  uint64_t head[] = {(uintptr_t)code, methods.length / sizeof(struct method)};
  struct iovec parts[] = {{0}, {head, sizeof head}, {names.bytes, names.length}, {frames.bytes, frames.length}};
  if (!methods.has_failed && !names.has_failed && !frames.has_failed) write_record(FRAMES_RECORD, time, parts, 4);
  for (uint64_t index = 0; index < head[1]; index++)
    (*jvmti)->Deallocate(jvmti, (unsigned char *)((struct method *)methods.bytes)[index].lines);
  free(methods.bytes);
  free(names.bytes);
  free(frames.bytes);
}

static uint64_t time_before_report(void) {
  uint64_t time = now_ns();
  return time > started_ns + REPORT_DELAY_NS ? time - REPORT_DELAY_NS : started_ns;
}

static void JNICALL on_method(jvmtiEnv *jvmti, jmethodID method, jint size, const void *code, jint map_length,
                              const jvmtiAddrLocationMap *map, const void *records) {
  uint64_t time = time_before_report();
  for (const jvmtiCompiledMethodLoadRecordHeader *record = records; record; record = record->next)
    if (record->kind == JVMTI_CMLR_INLINE_INFO) write_frames(jvmti, (const void *)record, code, time);
  char name[MAX_NAME], file[MAX_NAME], tiered[MAX_NAME + 32];
  describe(jvmti, method, name, file);
  snprintf(tiered, sizeof tiered, "%s [%s]", name, tier_of((uintptr_t)code));
  write_code(tiered, code, size, time);
}

static void JNICALL on_stub(jvmtiEnv *jvmti, const char *name, const void *code, jint size) {
  char marked[MAX_NAME];
  snprintf(marked, sizeof marked, "JVM stub %s", name);
  write_code(marked, code, size, time_before_report());
}

static int open_dump(const char *folder) {
  char path[4096];
  snprintf(path, sizeof path, "%s/jit-%d.dump", folder ?: ".", getpid());
  dump = open(path, O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
  struct {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
  } header = {0x4a695444, 1, sizeof header, ELF_MACHINE, 0, getpid(), started_ns, 0};
  // Mapping it as code makes the recording name the file.
  return dump >= 0 && write(dump, &header, sizeof header) == sizeof header &&
         mmap(NULL, sizeof header, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) != MAP_FAILED;
}

// Whatever fails, the program still runs, and its code then has no names.
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *folder, void *reserved) {
  jvmtiEnv *jvmti;
  if (dump >= 0) return JNI_OK;
  started_ns = now_ns();
  if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK || !open_dump(folder)) return JNI_OK;
  memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
  field.name = offset_of("CodeBlob", "_name");
  field.code_begin = offset_of("CodeBlob", "_code_begin");
  field.code_offset = offset_of("CodeBlob", "_code_offset");
  field.level = offset_of("nmethod", "_comp_level");
  field.entry_bci = offset_of("nmethod", "_entry_bci");
  jvmtiCapabilities wanted = {
      .can_generate_compiled_method_load_events = 1, .can_get_source_file_name = 1, .can_get_line_numbers = 1};
  jvmtiEventCallbacks callbacks = {.CompiledMethodLoad = on_method, .DynamicCodeGenerated = on_stub};
  (*jvmti)->AddCapabilities(jvmti, &wanted);
  (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
  (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, NULL);
  (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
  return JNI_OK;
}
