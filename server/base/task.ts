/** Ties long work to the front end that waits for it. */
export interface Task {
  signal?: AbortSignal;
  /** `fraction` runs from 0 to 1, where it is known. */
  report?: (message: string, fraction?: number) => void;
}

/** Waits for `promise`, but gives undefined after `timeoutMs`. The timer keeps the process alive only until then. */
export async function within<T>(timeoutMs: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<undefined>(
    (resolve) => (timer = setTimeout(() => resolve(undefined), timeoutMs)),
  );
  return Promise.race([promise, timeout]).finally(() => clearTimeout(timer));
}
