import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { expect, test } from "vitest";

test("edgeroom/client, with prediction, is at most 55 KB gzipped and holds no room code", async () => {
  const { outputFiles, metafile } = await build({
    entryPoints: ["src/client/index.ts"],
    bundle: true,
    minify: true,
    format: "esm",
    metafile: true,
    write: false,
  });
  const sources = Object.keys(metafile.inputs);
  expect(sources).toContain("src/client/prediction/prediction.ts");
  expect(sources.filter((path) => /^src\/(room|storage|worker|auth)\//.test(path))).toEqual([]);
  expect(gzipSync(outputFiles[0].contents, { level: 9 }).length).toBeLessThanOrEqual(55_000);
});

test("a page that defines its game takes no room code from edgeroom", async () => {
  const contents = `export { defineGame, defineMove, t, RoomError } from "./src/index.ts";`;
  const { metafile } = await build({
    stdin: { contents, resolveDir: "." },
    bundle: true,
    metafile: true,
    write: false,
  });
  const [{ inputs }] = Object.values(metafile.outputs);
  expect(Object.keys(inputs)).toContain("src/schema/game.ts");
  expect(Object.keys(inputs).filter((path) => path.startsWith("src/room/"))).toEqual([]);
});
