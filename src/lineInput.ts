// What a terminal's driver does for a program that reads lines: echo, erasing, and the keys that end things.

/** Arrows, function keys and the marks around a paste, none of which a line can hold. */
// eslint-disable-next-line no-control-regex
const ESCAPE_SEQUENCE = /\x1b(\[[0-?]*[ -/]*[@-~]|O.|.)?/g;
const [INTERRUPT, END_OF_INPUT, ERASE_LINE] = ["\x03", "\x04", "\x15"];
const ERASE = ["\x7f", "\b"];
const [SAVE_CURSOR, RESTORE_CURSOR, CLEAR_BELOW] = ["\x1b7", "\x1b8", "\x1b[J"];

interface LineListener {
  echo(text: string): void;
  /** Null ends the input. */
  send(text: string | null): void;
  interrupt(): void;
}

export class LineInput {
  private line: string[] = [];
  private hasEnded = false;

  constructor(private readonly listener: LineListener) {}

  /** One key, or a whole paste, whose lines go out together. */
  type(keys: string): void {
    let [echo, lines] = ["", ""];
    const wasOpen = !this.hasEnded;
    for (const key of keys.replace(ESCAPE_SEQUENCE, "").replace(/\r\n?/g, "\n")) {
      if (key === INTERRUPT) this.listener.interrupt();
      else if (this.hasEnded) continue;
      else if (key === "\n" || key === END_OF_INPUT) {
        this.hasEnded = key === END_OF_INPUT;
        lines += this.line.splice(0).join("") + (this.hasEnded ? "" : "\n");
        echo += this.hasEnded ? "^D\n" : "\n";
      } else echo += this.edit(key);
    }
    if (echo) this.listener.echo(echo);
    if (lines) this.listener.send(lines);
    if (wasOpen && this.hasEnded) this.listener.send(null);
  }

  end(): void {
    this.type(END_OF_INPUT);
  }

  /** Gives the echo. Tabs and wide characters take several cells, so an erasure draws the line again from its start. */
  private edit(key: string): string {
    if ((key >= " " && !ERASE.includes(key)) || key === "\t")
      return (this.line.push(key) === 1 ? SAVE_CURSOR : "") + key;
    if (this.line.length === 0 || ![...ERASE, ERASE_LINE].includes(key)) return "";
    this.line.splice(key === ERASE_LINE ? 0 : -1);
    return RESTORE_CURSOR + CLEAR_BELOW + this.line.join("");
  }
}
