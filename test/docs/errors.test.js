import { globSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

// The pages, the starter and the examples in doc comments have codes of their own.
const source = globSync("src/**/*.ts")
  .filter((path) => !/^src.(sandbox|inspector|cli.starter)|generated/.test(path))
  .map((path) => readFileSync(path, "utf8"))
  .join("\n")
  .replace(/\/\*\*.*?\*\//gs, "");
const firstCells = readFileSync("docs/errors.md", "utf8").match(/^\| `.*?\|/gm);
const listed = firstCells.flatMap((cell) => cell.match(/\w+/g));

test("the page of errors has every code that the source throws", () => {
  const thrown = new Set(Array.from(source.matchAll(/new (?:RoomError|Fault)\(\s*"(\w+)"/g), ([, code]) => code));
  expect(thrown.size).toBeGreaterThan(60);
  expect([...thrown].filter((code) => !listed.includes(code))).toEqual([]);
});

test("it has each code once, and none that the source lacks", () => {
  expect(listed.filter((code, index) => listed.indexOf(code) !== index)).toEqual([]);
  expect(listed.filter((code) => !source.includes(`"${code}"`))).toEqual([]);
});
