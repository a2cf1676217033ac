import assert from "node:assert/strict";
import { calledName, isLibrary, purposeOf } from "../../server/engine/explain/routines";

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

  it("is told by its name alone in a static binary", () => {
    const labels = ["__ieee754_pow_fma", "__strncpy_evex", "__solver_MOD_step"];
    const routines = labels.map((label) => ({ label, title: label, sites: [], module: { name: "program" } }));
    assert.deepEqual(purposesOf(...labels), ["maths", "copy", "other"]);
    assert.deepEqual(routines.map(calledName), ["pow", "strncpy", "__solver_MOD_step"]);
    assert.deepEqual(routines.map(isLibrary), [true, true, false]);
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
