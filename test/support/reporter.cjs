// Mocha's usual report, then what was skipped and how to enable it, then one line of totals.

const { reporters } = require("mocha");

module.exports = class Reporter extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    const skipped = new Map();
    runner.on("pending", (test) => {
      let suite = test.parent;
      while (!suite.skipReason && suite.parent) suite = suite.parent;
      skipped.set(suite.fullTitle() || test.fullTitle(), suite.skipReason ?? "no reason given");
    });
    // A long run shows the cause at once, and not only in its summary.
    runner.on("fail", (_, error) => console.log(`       ${error.message.slice(0, 600)}`));
    runner.once("end", () => {
      for (const [title, reason] of skipped) console.log(`Skipped "${title}": ${reason}`);
      const { passes, failures, pending } = runner.stats;
      console.log(`${passes} passed, ${failures} failed${pending > 0 ? `, ${pending} skipped` : ""}`);
    });
  }
};
