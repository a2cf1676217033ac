// Scores the lookup on a program whose source says which names must lead to which loop. A loop is known by the
// number that it multiplies by, so the verdict does not depend on any name.

import fs from "node:fs";
import { UserError } from "../../server/base/errors";
import { openProfile } from "../../server/measure/runs/openProfile";
import { chooseFunction, matchingFunctions } from "../../server/profile/lookup";
import { Profile } from "../../server/profile/profile";
import { chooseOnStacks, requireCallGraph } from "../../server/profile/stacks/choice";
import { chooseUnrecorded } from "../../server/profile/unrecorded";
import { perfRecord } from "../support/tools";

const FIRST_FACTOR = 0x51ab0000;

function casesIn(source: string) {
  return [...fs.readFileSync(source, "utf8").matchAll(/(0x\w\w)\b.* find: (.*)/g)].flatMap(([, id, names]) =>
    names.split("; ").map((query) => ({ query, factor: FIRST_FACTOR + Number(id) })),
  );
}

function holds({ code }, factor: number) {
  const bytes = Buffer.from(Uint32Array.of(factor).buffer);
  return code?.binary.bytesAt(code.routine.start, code.routine.end).includes(bytes) === true;
}

/** Each miss is "COMMAND NAME: what came instead". */
export async function scoreNames(source: string, program: string) {
  const recording = perfRecord(`${program}.data`, [program], ["-g", "-F", "5000"]);
  const [profile, unrecorded] = [await openProfile(recording), Profile.ofProgram(program)];
  const event = profile.mainEvent;
  const sampled = (found) => found.filter(({ cost }) => cost.sampleCount > 0);
  const commands = {
    annotate: (query) => sampled([chooseFunction(profile, query, event).subject]),
    // A function that is on a stack itself comes before its closures, whose callers are others.
    callers: (query) => {
      const { label } = chooseOnStacks(requireCallGraph(profile, event), query, event).subject;
      return profile.functions().filter((other) => other.label.startsWith(label));
    },
    diff: (query) => sampled(matchingFunctions(profile, query, event)),
    // With no samples to go by, it must show the loop or name the code that has it.
    analyze: (query) => {
      const { subject, problems } = chooseUnrecorded(unrecorded, query);
      const [module] = unrecorded.modules;
      const all = module.binary.routines.map((routine) => module.functionOf(routine));
      return [subject, ...all.filter(({ label }) => problems.some(({ message }) => message.includes(label)))];
    },
  };
  const verdicts = casesIn(source).flatMap(({ query, factor }) =>
    Object.entries(commands).map(([command, find]) => {
      try {
        const found = find(query);
        if (found.some((subject) => holds(subject, factor))) return undefined;
        return `${command} ${query}: ${found.map(({ label }) => label).join(", ")}`;
      } catch (error) {
        if (error instanceof UserError) return `${command} ${query}: ${error.message}`;
        throw error;
      }
    }),
  );
  for (const opened of [profile, unrecorded]) opened.close();
  return { total: verdicts.length, misses: verdicts.filter(Boolean) };
}
