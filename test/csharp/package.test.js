import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { metaFiles, PACKAGE, packagePaths } from "../../scripts/unity-meta.js";

const read = (path) => readFileSync(join(PACKAGE, path), "utf8");

test("every file that Unity imports has its .meta, as `node scripts/unity-meta.js` writes them", () => {
  const found = packagePaths().filter((path) => path.endsWith(".meta"));
  expect(found).toContain("Runtime/Room.cs.meta");
  expect(Object.fromEntries(found.map((path) => [path, read(path)]))).toEqual(metaFiles());
});

test("the C# client has the npm package's version", () => {
  const { version } = JSON.parse(read("../../package.json"));
  expect(JSON.parse(read("package.json")).version).toBe(version);
  expect(read("DotNet~/Edgeroom.csproj")).toContain(`<Version>${version}</Version>`);
});

test("the C# client uses no reflection, and only its default socket starts work on other threads", () => {
  const sources = packagePaths().filter((path) => path.endsWith(".cs"));
  const using = (pattern) => sources.filter((path) => pattern.test(read(path)));
  expect(using(/System\.Reflection|Activator|\bdynamic\b|GetType\(|Linq\.Expressions/)).toEqual([]);
  expect(using(/Task\.(Run|Delay|Factory)|ThreadPool|new Thread|new Timer/)).toEqual([
    "Runtime/Platform/SystemSocket.cs",
  ]);
});
