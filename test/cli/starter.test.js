import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import "../../src/cli/starter/rules.test.ts";

const manifest = (path) => JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8"));

test("the starter asks for the tools that Edgeroom is tested with", () => {
  const starter = manifest("../../src/cli/starter/package.json");
  expect(manifest("../../package.json")).toMatchObject({
    engines: starter.engines,
    devDependencies: starter.devDependencies,
  });
});
