// Functions that do not come back. An edge past a call to one would join unrelated code, and make up loops.

const NAMES = [
  /^(abort|exit|_exit|_Exit|quick_exit|pthread_exit|v?errx?|(_|sig)?longjmp|__longjmp_chk)(@|$)/,
  /^__(assert|assert_perror|stack_chk|chk|fortify)_fail|^__(libc|malloc)_(fatal|assert)|^malloc_printerr/,
  /^(_Unwind_Resume|__cxa_(re)?throw|__cxa_bad_|__clang_call_terminate|std::terminate|std::__throw_)/,
  /^(core::panicking::|core::\w+::\w+_failed|core::(slice::index|str)::\w+_fail|std::process::(exit|abort))/,
  /^alloc::(alloc::handle_alloc_error|raw_vec::(capacity_overflow|handle_error))/,
  /^stub (UncommonTrapBlob|DeoptimizationBlob|.*(rethrow_Java|throw_\w+))/,
  // After growing its stack, a Go function starts afresh.
  /^runtime\.(panic[A-Za-z]|goPanic|gopanic|throw|fatal|morestack)/,
];

const ANY_NAME = new RegExp(NAMES.map(({ source }) => source).join("|"));

export function neverReturns(name: string | undefined): boolean {
  return name !== undefined && ANY_NAME.test(name);
}
