import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import "../../src/cli/starter/common/src/rules.test.ts";

const manifest = (path) => JSON.parse(readFileSync(new URL(`../../${path}/package.json`, import.meta.url), "utf8"));

test.each(["plain", "react"])("the %s template asks for the tools that Edgeroom is tested with", (name) => {
  const [common, template] = [manifest("src/cli/starter/common"), manifest(`src/cli/starter/${name}`)];
  const packages = { ...common.devDependencies, ...template.dependencies, ...template.devDependencies };
  // Only check-package installs this one.
  delete packages["@vitejs/plugin-react"];
  expect(manifest(".")).toMatchObject({ engines: common.engines, devDependencies: packages });
});
