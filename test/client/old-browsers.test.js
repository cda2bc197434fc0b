// The names that a page's code uses are checked by scripts/typecheck.js, with the files in oldest-browser/.
import { readFileSync } from "node:fs";
import { build, transform } from "esbuild";
import { expect, test } from "vitest";

/** Whether esbuild would have to rewrite some code for the oldest browsers. */
async function needsRewriting(code) {
  const written = async (target) => (await transform(code, { target, logLevel: "silent" })).code;
  return (await written(["safari15.4", "chrome99", "firefox98"])) !== (await written("esnext"));
}

test.each(["class A { static {} }", "/(?<=a)b/.test(c)", "/[a--b]/v.test(c)"])("CL1: %s is too new", async (code) => {
  expect(await needsRewriting(code)).toBe(true);
});

test("CL1: every module that a page may load has only syntax that Safari 15.4 reads", async () => {
  // Without a bundler's tree shaking, as under a development server, a page loads the room's modules too.
  const entryPoints = ["src/index.ts", "src/client/index.ts", "src/voxel/index.ts"];
  const options = { entryPoints, bundle: true, format: "esm", metafile: true, write: false, outdir: "unused" };
  const paths = Object.keys((await build(options)).metafile.inputs);
  expect(paths).toContain("src/room/api/define-room.ts");
  const tooNew = [];
  for (const path of paths) {
    const { code } = await transform(readFileSync(path, "utf8"), { loader: path.endsWith(".ts") ? "ts" : "js" });
    if (await needsRewriting(code)) tooNew.push(path);
  }
  expect(tooNew).toEqual([]);
});
