/** What a function was written in, as far as advice depends on it. "c" includes C++, and any language that is not listed. */
export type Language = "c" | "rust" | "go" | "assembly";
