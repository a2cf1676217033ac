// The names of the hosts in the user's SSH config, to pick from. What they mean is left to ssh.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { unlessUnreadable } from "../../../base/inputFile";
import { splitLines } from "../../../base/text";

const DIRECTIVE = /^\s*(host|include)(?:\s*=\s*|\s+)(.*)$/i;
const WORD = /"([^"]*)"|(#.*)|(\S+)/g;
const PATTERN_MARK = /[*?!]/;

export function configuredHosts(configFile = path.join(os.homedir(), ".ssh", "config")): string[] {
  return [...new Set(hostsIn(configFile, new Set()))];
}

function hostsIn(file: string, seen: Set<string>): string[] {
  if (seen.has(file)) return [];
  seen.add(file);
  const text =
    unlessUnreadable(() =>
      fs.statSync(file).isFile() ? new TextDecoder().decode(fs.readFileSync(file)) : "",
    ) ?? "";
  return splitLines(text).flatMap((line) => {
    const [, keyword = "", rest = ""] = DIRECTIVE.exec(line) ?? [];
    const words = [...rest.matchAll(WORD)].flatMap(([, quoted, , bare]) => quoted ?? bare ?? []);
    if (keyword.toLowerCase() === "host") return words.filter((word) => !PATTERN_MARK.test(word));
    return words.flatMap(includedFiles).flatMap((included) => hostsIn(included, seen));
  });
}

/** A relative path starts from `~/.ssh`, and any part of it may have wildcards. */
function includedFiles(pattern: string): string[] {
  const absolute = path.resolve(os.homedir(), ".ssh", pattern.replace(/^~(?=[/\\])/, os.homedir()));
  if (!/[*?]/.test(absolute)) return [absolute];
  const wildcard = path.basename(absolute).replace(/[.+^${}()|[\]\\]/g, "\\$&");
  const matcher = new RegExp(`^${wildcard.replaceAll("*", ".*").replaceAll("?", ".")}$`);
  return includedFiles(path.dirname(absolute)).flatMap((folder) => {
    const names = unlessUnreadable(() => fs.readdirSync(folder)) ?? [];
    return names.filter((name) => matcher.test(name)).map((name) => path.join(folder, name));
  });
}
