// Gathers, from the compiler's own declaration files, what each entry point exports and all that those exports mention.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { SyntaxKind } from "typescript/ast";
import { API, SymbolFlags } from "typescript/sync";

const FOLDER = ".build/declarations";
const OUT = resolve(FOLDER);

function emitDeclarations() {
  const flags = ["--project", "tsconfig.build.json", "--outDir", OUT, "--emitDeclarationOnly", "--removeComments"];
  const { status, stdout } = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc", ...flags]);
  if (status !== 0) throw new Error(String(stdout));
}

/** A `$` property is for Edgeroom's own use, and so is no part of the API. */
const isInternal = (node) => node.kind === SyntaxKind.PropertySignature && node.name.text === "$";

function* publicNodes(node) {
  yield node;
  if (isInternal(node)) return;
  const children = [];
  node.forEachChild((child) => void children.push(child));
  for (const child of children) yield* publicNodes(child);
}

/** A statement's text, without `export`, `declare` and its internal properties. */
function textOf(statement, nodes) {
  const { text } = statement.getSourceFile();
  let start = statement.modifiers?.at(-1)?.end ?? statement.pos;
  let kept = "";
  for (const { pos, end } of nodes.filter(isInternal)) {
    kept += text.slice(start, pos);
    start = end;
  }
  return `${(kept + text.slice(start, statement.end)).trim()}\n`;
}

function describe(program, entries) {
  const { checker } = program.getProject();
  const found = new Set();
  const gather = (symbol) => {
    const target = symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    for (const handle of target.declarations.filter(({ path }) => path.includes(`/${FOLDER}/`))) {
      const declaration = handle.resolve();
      const statement = declaration.kind === SyntaxKind.VariableDeclaration ? declaration.parent.parent : declaration;
      if (statement.parent.kind !== SyntaxKind.SourceFile) continue;
      const nodes = [...publicNodes(statement)];
      const text = textOf(statement, nodes);
      if (found.has(text)) continue;
      found.add(text);
      const names = nodes.filter(({ kind }) => kind === SyntaxKind.Identifier);
      for (const mentioned of checker.getSymbolAtLocation(names)) if (mentioned) gather(mentioned);
    }
  };
  const lines = entries.map(([entry, path]) => {
    const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)));
    for (const symbol of exported) gather(symbol);
    const names = exported.map(({ name }) => name).sort();
    return `${entry}: ${names.join(", ")}\n`;
  });
  return [...lines, "\n", ...[...found].sort()].join("");
}

export function describeApi() {
  emitDeclarations();
  const entries = Object.entries(JSON.parse(readFileSync("package.json", "utf8")).exports)
    .filter(([, { types }]) => types)
    .map(([entry, { types }]) => [join("edgeroom", entry), types.replace("./dist", OUT)]);
  const api = new API();
  try {
    const paths = entries.map(([, path]) => path);
    return describe(api.createProgram(paths, { skipLibCheck: true, allowImportingTsExtensions: true }), entries);
  } finally {
    api.close();
  }
}
