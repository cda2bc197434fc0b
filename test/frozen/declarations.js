// Gathers the declarations that each entry point exports, and all that those mention.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const OUT = ".build/declarations";

/** A declaration file's top-level statements by name, and where each name that it imports or passes on comes from. */
function parse(path) {
  const statements = readFileSync(path, "utf8")
    .replace(/^( +)readonly \$: (\{\n.*?^\1\}|\w+);\n/gms, "")
    .split(/^(?=[a-z])/m);
  const declared = new Map();
  const sources = new Map();
  for (const statement of statements) {
    const [, names, from] = statement.match(/^(?:import|export)(?: type)? \{(.*)\} from "(\..*)\.[jt]s"/) ?? [];
    for (const name of names?.match(/\w+/g) ?? [])
      if (name !== "type") sources.set(name, join(dirname(path), `${from}.d.ts`));
    const name = statement.match(/^(?:export )?(?:declare )?(?:function|const|class|interface|type) (\w+)/)?.[1];
    if (name) declared.set(name, statement.replace(/^(export )?(declare )?/, ""));
  }
  return { declared, sources };
}

export function describeApi() {
  const flags = ["--project", "tsconfig.build.json", "--outDir", OUT, "--emitDeclarationOnly", "--removeComments"];
  const { status, stdout } = spawnSync(process.execPath, [
    "node_modules/typescript/bin/tsc",
    ...flags,
    "--declarationMap",
    "false",
  ]);
  if (status !== 0) throw new Error(String(stdout));
  const found = new Set();
  const gather = (path, name) => {
    const { declared, sources } = parse(path);
    const text = declared.get(name);
    if (sources.has(name)) gather(sources.get(name), name);
    if (!text || found.has(text)) return;
    found.add(text);
    for (const word of new Set(text.match(/\b[A-Z]\w*|(?<=typeof )\w+/g))) gather(path, word);
  };
  const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
  const entries = Object.entries(exports).filter(([, { types }]) => types);
  const lines = entries.map(([entry, { types }]) => {
    const path = types.replace("./dist", OUT);
    const names = [...parse(path).sources.keys()].sort();
    for (const name of names) gather(path, name);
    return `${join("edgeroom", entry)}: ${names.join(", ")}\n`;
  });
  return [...lines, "\n", ...[...found].sort()].join("");
}
