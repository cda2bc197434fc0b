import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { schem, schemTags } from "../formats/files.js";
import { startWorker } from "../workerd/harness.js";
import { extractExamples, folder, pages, root } from "./examples.js";

const examples = extractExamples();
// Rapier's wasm loads only as wrangler bundles it, so physics.test.js runs that page.
const runnable = examples.filter(({ page }) => page !== "docs/physics.md");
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
  expect(shown).toHaveLength(5);
  for (const { name, code } of shown)
    expect(code).toBe(readFileSync(join(root, "src/cli/starter/common/src", name), "utf8"));
});

test.each(pages)("the links in $path lead somewhere", ({ path, text }) => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const links = [...text.replace(/^```.*?^```$/gms, "").matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)];
  const broken = links.filter(([, target, anchor]) => {
    const file = target ? join(root, dirname(path), target) : join(root, path);
    if (!existsSync(file)) return true;
    const headings = anchor ? [...readFileSync(file, "utf8").matchAll(/^#+ (.*)$/gm)] : [];
    return anchor && !headings.some(([, heading]) => anchorOf(heading) === anchor);
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
