// Puts ssh's questions (an unknown host key, a passphrase, a one-time code) to the user. ssh runs the program
// named by SSH_ASKPASS for each; ours is `askpass.ts`, which hands the question to us over a private socket.

import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { createInterface } from "node:readline";
import type { Question } from "../../../api/measuring";
import { commandLine } from "../host/shell";

/** Undefined if the user declines. We never answer in their place. */
export type Ask = (question: Question) => Promise<string | undefined>;

export class Prompter {
  readonly environment: Record<string, string>;
  /** The last question that got no answer. */
  unanswered?: string;
  /** Once set, the answers that got us in are known to be right. */
  isLoggedIn = false;
  private readonly passphrases = new Map<string, string>();
  private pending = 0;
  private readonly server = net.createServer((socket) => this.serve(socket));

  /**
   * `folder` is private to this user. With no `ask` there is nobody to answer, and every question is declined.
   * Where each script must log in anew, it `remembers` a passphrase, in memory, for the scripts that follow.
   */
  constructor(
    folder: string,
    private readonly ask: Ask | undefined,
    private readonly remembers: boolean,
  ) {
    const isWindows = process.platform === "win32";
    const address = isWindows ? `\\\\.\\pipe\\${path.basename(folder)}` : path.join(folder, "q");
    const words = [process.execPath, path.join(__dirname, "askpass.js"), address];
    const program = path.join(folder, isWindows ? "askpass.cmd" : "askpass");
    const script = isWindows
      ? `@set ELECTRON_RUN_AS_NODE=1\r\n@${words.map((word) => `"${word}"`).join(" ")} %*\r\n`
      : `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${commandLine(words)} "$@"\n`;
    fs.writeFileSync(program, script, { mode: 0o700 });
    this.server.listen(address).unref();
    // Before OpenSSH 8.4, it takes a display to make ssh use the program.
    this.environment = {
      SSH_ASKPASS: program,
      SSH_ASKPASS_REQUIRE: "force",
      DISPLAY: process.env.DISPLAY ?? "none",
    };
  }

  get isAsking(): boolean {
    return this.pending > 0;
  }

  close(): void {
    this.server.close();
  }

  /** A question is one line of JSON. Windows's pipes cannot be half closed to mark its end. */
  private serve(socket: net.Socket): void {
    createInterface(socket)
      .on("error", () => undefined) // ssh has given up on the question.
      .once("line", (line) => {
        void this.answer(JSON.parse(line) as string).then((answer) =>
          socket.end(answer === undefined ? "" : `${answer}\n`),
        );
      });
  }

  private async answer(text: string): Promise<string | undefined> {
    const isSecret = !/authenticity of host|\(yes\/no|'yes'/.test(text);
    // On Windows only a question's first line arrives, and nobody can vouch for a key without its fingerprint.
    if (!isSecret && !/\(yes\/no|'yes'/.test(text)) return "no";
    if (this.isLoggedIn && this.passphrases.has(text)) return this.passphrases.get(text);
    this.pending++;
    const answer = await this.ask?.({ text, isSecret }).catch(() => undefined);
    this.pending--;
    if (answer === undefined) this.unanswered = text;
    else if (this.remembers && /passphrase for key|'s password:/.test(text))
      this.passphrases.set(text, answer);
    return answer;
  }
}
