/** Ties long work to the front end that waits for it. */
export interface Task {
  signal?: AbortSignal;
  /** `fraction` runs from 0 to 1, where it is known. */
  report?: (message: string, fraction?: number) => void;
}
