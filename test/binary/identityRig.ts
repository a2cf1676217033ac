/** `NAME` is its hot function, so that builds can be told apart by what they are called. */
export const APP = `#ifndef ROUNDS
#define ROUNDS 4e7
#endif

__attribute__((noinline)) unsigned long NAME(unsigned long n) {
  unsigned long x = 1;
  while (n--) x = x * 33 + (x >> 7);
  return x;
}

int main(int count, char **words) { return NAME(ROUNDS * count) == 1; }
`;
export const HOT_LINE = "x = x * 33";
export const FIXED_ID = `-Wl,--build-id=0x${"12".repeat(20)}`;
export const PERF = "perf record -q -N --no-bpf-event -e cpu-clock:u -o perf.data";
/** A shell word for "café" in Latin-1. */
export const RAW = `"$(printf 'caf\\351')"`;

export const hottest = ({ functions }) => functions[0].name;
