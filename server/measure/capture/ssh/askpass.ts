// The program that ssh runs to ask a question: `askpass.js SOCKET QUESTION`. See prompter.ts.

import net from "node:net";

const [address, ...words] = process.argv.slice(2);

// "none" marks a notice, such as "touch your security key", which takes no answer.
if (process.env.SSH_ASKPASS_PROMPT !== "none") {
  process.exitCode = 1;
  net
    .connect(address)
    .on("error", () => undefined)
    .on("data", (answer) => {
      process.stdout.write(answer);
      process.exitCode = 0;
    })
    .write(`${JSON.stringify(words.join(" "))}\n`);
}
