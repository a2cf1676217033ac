import assert from "node:assert/strict";
import { purposeOf } from "../../server/engine/explain/routines";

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
