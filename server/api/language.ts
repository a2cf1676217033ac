/** What a function was written in, as far as advice depends on it. "c" includes C++, and any language that is not listed. */
export type Language = "c" | "rust" | "go" | "assembly" | ManagedLanguage;

/** Their runtimes compile them as they run, so there are no build flags to advise. Each stands for its runtime's other languages too. */
export type ManagedLanguage = "csharp" | "java";

export function isManaged(language: Language): language is ManagedLanguage {
  return language === "csharp" || language === "java";
}
