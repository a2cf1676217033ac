// Takes secrets out of a command line before it leaves the machine, in an export or a report.

const HIDDEN = "[hidden]";
const SECRET_NAME = String.raw`[\w.-]*(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|(?:api|access|private|_)[-_]?key)(?![a-z])[\w.-]*`;
/** A value as a shell would read it, for a whole script that is one word. */
const VALUE = String.raw`(?:"[^"]*"|'[^']*'|[^\s;&|])+`;
const SECRET_OPTION = new RegExp(`^--?${SECRET_NAME}$`, "i");
const SECRET_WORD = new RegExp(`^(${SECRET_NAME}(?:=|: )).+`, "is");
const SECRET_WITHIN = new RegExp(`(?<![\\w.-])(${SECRET_NAME}=|--${SECRET_NAME} +|Bearer +)${VALUE}`, "gi");
const URL_PASSWORD = /(?<=:\/\/[^\s/:@]{0,256}:)[^\s/@]+(?=@)/g;
const ASSIGNMENT = /^([A-Za-z_]\w*=).+/s;
const KERNEL_ADDRESS = /(?<![0-9a-f])ff[0-9a-f]{14}(?![0-9a-f])/gi;
/** The patterns are only tried on words up to this long. Of a longer one, the rest is left out. */
const MAX_WORD_LENGTH = 4096;

/** Hides all that `env` sets, and any value whose name says that it is a secret. Other arguments describe the run. */
export function withoutSecrets(words: string[]): string[] {
  let isInEnv = false;
  return words.map((whole, index) => {
    const word = whole.length > MAX_WORD_LENGTH ? `${whole.slice(0, MAX_WORD_LENGTH)}…` : whole;
    if (isInEnv && ASSIGNMENT.test(word)) return word.replace(ASSIGNMENT, `$1${HIDDEN}`);
    const previous = words[index - 1] ?? "";
    isInEnv = /(^|\/)env$/.test(word) || (isInEnv && (word.startsWith("-") || /^-[uC]$/.test(previous)));
    if (previous.length <= MAX_WORD_LENGTH && SECRET_OPTION.test(previous) && !word.startsWith("-"))
      return HIDDEN;
    if (!/^\S+=\S* +\S/.test(word) && SECRET_WORD.test(word)) return word.replace(SECRET_WORD, `$1${HIDDEN}`);
    return withoutKernelAddresses(word).replace(SECRET_WITHIN, `$1${HIDDEN}`).replace(URL_PASSWORD, HIDDEN);
  });
}

/** Such as that of a breakpoint, in the name of its event. */
export function withoutKernelAddresses(text: string): string {
  return text.replace(KERNEL_ADDRESS, HIDDEN);
}
