import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { schem, schemTags } from "../formats/files.js";
import { startWorker } from "../workerd/harness.js";
import { extractExamples, folder, pages, root } from "./examples.js";

const examples = extractExamples();
// Rapier's wasm loads only as wrangler bundles it, so physics.test.js runs that page.
// The starter's page.ts needs a browser, where check-package plays it.
const runnable = examples.filter(({ page, name }) => page !== "docs/physics.md" && name !== "page.ts");
const isTest = ({ name }) => name.endsWith(".test.ts");
const isWorker = ({ code }) => code.includes('"edgeroom/worker"');
const isPlayer = ({ code }) => code.includes("localhost:8787");

test("every example type-checks", () => {
  const config = { extends: join(root, "tsconfig.json"), include: [".", join(root, "src/worker/cloudflare.d.ts")] };
  writeFileSync(
    join(folder, "tsconfig.json"),
    JSON.stringify({ ...config, compilerOptions: { noUnusedLocals: false, jsxImportSource: "react" } }),
  );
  const tsc = join(root, "node_modules/typescript/bin/tsc");
  const { stdout, status } = spawnSync(process.execPath, [tsc, "--project", folder], { encoding: "utf8" });
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
  expect(examples.length).toBeGreaterThan(15);
});

for (const { page, file } of examples.filter(isTest)) describe(page, () => import(file));

test.each(runnable.filter((example) => ![isTest, isWorker, isPlayer].some((is) => is(example))))(
  "$page: $name runs",
  async ({ file, home }) => {
    writeFileSync(join(home, "house.schem"), schem(schemTags([1, 1, 1], { "minecraft:stone": 0 }, [0])));
    process.chdir(home);
    onTestFinished(() => process.chdir(root));
    await expect(import(file)).resolves.toBeDefined();
  },
);

test.each(runnable.filter(isWorker))(
  "$page: $name serves on workerd, and its client plays",
  async ({ page, file, code }) => {
    const objects = { ROOMS: "Room", ...(code.includes("Directory") && { DIRECTORY: "Directory" }) };
    const server = await startWorker({ entry: file, objects });
    onTestFinished(() => server.stop());
    expect((await server.fetch("/health")).status).toBe(200);
    for (const player of examples.filter((example) => example.page === page && isPlayer(example))) {
      const printed = vi.spyOn(console, "log").mockImplementation(() => {});
      const local = player.file.replace(/\.ts$/, ".local.js");
      writeFileSync(local, player.code.replace("http://localhost:8787", server.url));
      await import(local);
      expect(printed).toHaveBeenCalled();
      printed.mockRestore();
    }
  },
);

test("the first game is the starter that init writes", () => {
  const shown = examples.filter(({ page }) => page === "docs/first-game.md");
  const starter = (path) => readFileSync(join(root, "src/cli/starter", path), "utf8");
  expect(shown).toHaveLength(9);
  for (const { name, code } of shown)
    expect(code).toBe(starter(`${name === "page.ts" ? "plain" : "common"}/src/${name}`));
  expect(readFileSync(join(root, "docs/first-game.md"), "utf8")).toContain(starter("plain/public/index.html"));
});

const linksIn = (text) => [
  ...text.replace(/^```.*?^```$/gms, "").matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g),
];

test("the manual links only to what the package ships, but for the pages about the source", () => {
  const { files } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const shipped = [...files, "README.md", "LICENSE"];
  const targets = pages
    .filter(({ path }) => path !== "docs/architecture.md")
    .flatMap(({ path, text }) => linksIn(text).map(([, target]) => (target ? posix.join(path, "..", target) : path)));
  expect(targets.filter((target) => !shipped.some((name) => `${target}/`.startsWith(`${name}/`)))).toEqual([]);
});

test.each(["docs/README.md", "llms.txt"])("%s lists every page", (index) => {
  const listed = linksIn(pages.find(({ path }) => path === index).text).map(([, to]) => posix.join(index, "..", to));
  const manual = pages.map(({ path }) => path).filter((path) => /^docs\/(?!README)/.test(path));
  expect(listed.sort()).toEqual(manual.sort());
});

test.each(pages)("the links in $path lead somewhere", ({ path, text }) => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const broken = linksIn(text).filter(([, target, anchor]) => {
    const file = target ? join(root, dirname(path), target) : join(root, path);
    if (!existsSync(file)) return true;
    const headings = anchor ? [...readFileSync(file, "utf8").matchAll(/^#+ (.*)$/gm)] : [];
    return anchor && !headings.some(([, heading]) => anchorOf(heading) === anchor);
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
