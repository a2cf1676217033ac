import assert from "node:assert/strict";
import path from "node:path";
import { calledName, isLibrary, purposeOf } from "../../server/engine/explain/routines";
import { Profile } from "../../server/profile/profile";
import { prebuilt } from "../support/prebuilt";

const purposesOf = (...labels) => labels.map((label) => purposeOf([{ label, module: { name: "program" } }]));

describe("the purpose of a routine", () => {
  it("is told through the C library's prefixes, versions and variants", () => {
    assert.deepEqual(
      purposesOf(
        "__GI___libc_write",
        "__memmove_avx_unaligned_erms",
        "__strlen_asimd",
        "_int_free",
        "malloc@plt",
        "__isoc99_sscanf",
      ),
      ["systemCall", "copy", "length", "allocation", "allocation", "format"],
    );
  });

  it("is that of the C library by a reserved name, but only in a static binary", () => {
    const source =
      "#include <math.h>\nvolatile double x;\nvoid __log_append(void) {}\nint main() { return pow(x, x); }";
    const folder = prebuilt({ "a.c": source }, "gcc a.c -o dynamic -lm; gcc -static a.c -o static -lm");
    const readingOf = (program, name) => {
      const profile = Profile.ofProgram(path.join(folder, program));
      const [module] = profile.modules;
      const routine = module.binary.routines.find(({ symbols }) =>
        symbols.some((symbol) => symbol.name === name),
      );
      const subject = module.functionOf(routine);
      return [isLibrary(subject), calledName(subject), purposeOf([subject])];
    };
    assert.deepEqual(readingOf("static", "__ieee754_pow_sse2"), [true, "pow", "maths"]);
    assert.deepEqual(readingOf("dynamic", "__log_append"), [false, "__log_append", "other"]);
  });

  it("is that of a regular expression, whatever that allocates", () => {
    const stack = (...labels) => purposeOf(labels.map((label) => ({ label, module: { name: "libc.so.6" } })));
    assert.deepEqual(
      [stack("_int_malloc", "regexec"), stack("_int_malloc", "fopen")],
      ["regex", "allocation"],
    );
  });

  it("is not given to a name that only starts like a library's", () => {
    const names = ["memset_stats", "strlength_score", "qsort_mine", "printf_row", "free_list", "read_header"];
    assert.deepEqual(new Set(purposesOf(...names)), new Set(["other"]));
  });
});
