// The rules of docs/architecture.md that a compiler does not check. Biome refuses import cycles.
import { globSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { SyntaxKind } from "typescript/ast";
import { API } from "typescript/sync";
import { expect, test } from "vitest";

/** Under each folder, its subfolders from the top down. A file may import from its own and from those after it. */
const LAYERS = {
  src: "sandbox cli inspector testing worker auth react replay client room storage protocol schema formats voxel base",
  "src/room": "host api persistence replication players jobs world core",
  "src/client": "api connection prediction replica",
};

const filesOf = (pattern) => globSync(pattern).map((path) => path.replaceAll("\\", "/"));
const api = new API();
const sources = filesOf("src/**/*.{ts,tsx}")
  .filter((path) => !path.startsWith("src/cli/starter/") && !path.includes(".generated."))
  .map((path) => ({ path, ...outline(path) }));
api.close();

function outline(path) {
  const { statements } = api.createSourceFile(path, readFileSync(path, "utf8")).sourceFile;
  const exported = statements.filter(({ modifiers }) =>
    modifiers?.some(({ kind }) => kind === SyntaxKind.ExportKeyword),
  );
  const declarations = exported.flatMap((statement) => [...(statement.declarationList?.declarations ?? [statement])]);
  return {
    imports: statements.flatMap(({ moduleSpecifier }) => moduleSpecifier?.text ?? []),
    exports: new Set(declarations.flatMap(({ name }) => name?.text ?? [])),
  };
}

const imports = sources.flatMap(({ path, imports }) =>
  imports.map((name) => ({ from: path, to: name.startsWith(".") ? posix.join(path, "..", name) : name })),
);
const offending = (isWrong) => imports.filter(isWrong).map(({ from, to }) => `${from} imports ${to}`);

test.each(Object.entries(LAYERS))("imports point down the layers of %s, type imports included", (root, list) => {
  const layers = list.split(" ");
  const layerOf = (path) =>
    path.startsWith(`${root}/`) ? path.slice(root.length + 1).match(/^(.*?)\//)?.[1] : undefined;
  const used = new Set(sources.map(({ path }) => layerOf(path)).filter(Boolean));
  expect([...used].sort(), "every folder has a place in the list").toEqual(layers.toSorted());
  const depth = (path) => layers.indexOf(layerOf(path));
  expect(offending(({ from, to }) => depth(to) >= 0 && depth(to) < depth(from))).toEqual([]);
});

test("the client and the room do not import each other", () => {
  expect(offending(({ from, to }) => from.startsWith("src/client/") && to.startsWith("src/room/"))).toEqual([]);
});

test("the sandbox uses only the public entry points, and nothing else does", () => {
  const inSandbox = (path) => path.startsWith("src/sandbox/");
  expect(offending(({ from, to }) => inSandbox(from) && to.startsWith("src/") && !inSandbox(to))).toEqual([]);
  expect(offending(({ from, to }) => !inSandbox(from) && to.split("/")[0] === "edgeroom")).toEqual([]);
});

test("only the boot, the lifecycle and the tests' probe are handed a whole room", () => {
  const users = imports.filter(({ to }) => to === "src/room/host/wiring.ts").map(({ from }) => from);
  expect(users.sort()).toEqual([
    "src/room/host/boot.ts",
    "src/room/host/lifecycle.ts",
    "src/testing/probe.ts",
    "src/testing/virtual-object.ts",
  ]);
});

test("no two exported things share a name", () => {
  // The sandbox's `Room` is the Durable Object class that wrangler.toml names.
  const named = sources.filter(({ path }) => path !== "src/sandbox/worker.ts");
  const exports = named.flatMap(({ path, exports }) => Array.from(exports, (name) => ({ name, path })));
  expect(exports.length).toBeGreaterThan(500);
  const shared = [...Map.groupBy(exports, ({ name }) => name).values()].filter((same) => same.length > 1);
  expect(shared.flat()).toEqual([]);
});

const defined = new Set(readFileSync("docs/guarantees.md", "utf8").match(/(?<=^\*\*)[A-Z]{2}\d+(?=\. )/gm));

test("every rule is named in the title of a test", () => {
  const tests = filesOf("test/**/*.test.js").map((path) => readFileSync(path, "utf8"));
  const titles = tests.join("\n").match(/(?<=\(\s*["`])([A-Z]{1,2}\d{1,2}[:,]? )+/g);
  const named = new Set(titles.join("").match(/\w+/g));
  expect(defined.size).toBeGreaterThan(80);
  expect([...defined].filter((rule) => !named.has(rule))).toEqual([]);
});

test("tests and comments cite only rules that the docs define", () => {
  const citations = filesOf("{src,test}/**/*.{ts,tsx,js}")
    .filter((path) => !path.includes(".generated."))
    .flatMap((path) => Array.from(readFileSync(path, "utf8").matchAll(CITATION), ([rule]) => ({ rule, path })));
  expect(citations.length).toBeGreaterThan(defined.size);
  expect(citations.filter(({ rule }) => !defined.has(rule))).toEqual([]);
});

/** One or two capitals and a small number, where a title or a remark starts, or in a list of such. */
const CITATION = /(?<=["`(]|\d,? )[A-Z]{1,2}\d{1,2}(?=[:,)] ?| )/g;
