import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { readVox } from "edgeroom/formats";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { cellsOf, palette, schem, schemTags, shape, vox } from "../formats/files.js";
import { startWorker } from "../workerd/harness.js";
import { shell } from "./run.js";

let server;
beforeAll(async () => {
  server = await startWorker({
    entry: new URL("../../src/cli/starter/common/src/worker.ts", import.meta.url),
    objects: { ROOMS: "Room", DIRECTORY: "Directory" },
  });
});
afterAll(() => server?.stop());

/** A sloping sheet across 64 chunks or more, so that it takes several batches. */
const sheet = vox([
  shape(
    [120, 120, 20],
    Array.from({ length: 120 * 120 }, (_, i) => [i % 120, Math.floor(i / 120), (i % 120) % 20, 1 + (i % 2)]),
  ),
  palette({ 1: 0xff0000, 2: 0x0000ff }),
]);
const ABOVE_GROUND = ["--min", "-64,0,-64"];
const cellsIn = async (path) => cellsOf(await readVox(readFileSync(path)));

test("an import that was interrupted is run again, survives a kill, and exports the same cells", async () => {
  const { json, refusal, path } = shell();
  writeFileSync(path("misnamed.schem"), sheet);
  let batches = 0;
  const flaky = createServer(async (request, response) => {
    if (request.url.endsWith("/chunks") && ++batches === 2) return request.destroy();
    const { method, headers } = request;
    const body = method === "POST" ? Buffer.concat(await request.toArray()) : undefined;
    const answer = await server.fetch(request.url, { method, body, headers: { Authorization: headers.authorization } });
    response.writeHead(answer.status).end(await answer.text());
  }).listen(0, "127.0.0.1");
  onTestFinished(() => flaky.close());
  await once(flaky, "listening");
  const args = [
    "import",
    "misnamed.schem",
    `http://127.0.0.1:${flaky.address().port}/rooms/a%20b`,
    "--at",
    "-61,2,-59",
  ];

  expect(await refusal(...args)).toMatch(/32 of \d+ chunks are in: run it again/);
  expect(await json(...args)).toMatchObject({ room: "a b", created: false, cells: 14_400, max: [58, 21, 60] });
  await server.kill();
  await server.restart();

  const exported = await json("export", server.roomUrl("a b"), "out.vox", ...ABOVE_GROUND);
  expect(exported).toMatchObject({ min: [-61, 2, -59], cells: 14_400 });
  expect(await cellsIn(path("out.vox"))).toEqual(cellsOf(await readVox(sheet)));
});

test("a model's air is left alone, unless it replaces", async () => {
  const { json, refusal, path } = shell();
  const url = server.roomUrl("air");
  writeFileSync(path("pit"), schem(schemTags([3, 1, 1], { air: 0, stone: 1 }, [0, 1, 0])));
  const ground = async () => (await json("export", url, "out.vox", "--min", "-3,-1,-1", "--max", "3,-1,1")).cells;

  expect(await json("import", "pit", url, "--at", "-1,-1,0")).toMatchObject({ created: true, cells: 1 });
  expect(await ground()).toBe(21);
  await json("import", "pit", url, "--at", "-1,-1,0", "--replace");
  expect(await ground()).toBe(19);
  // The schematic's stone became the game's own.
  expect(new Set(Object.values(await cellsIn(path("out.vox"))))).toEqual(new Set(["#8a8a8a"]));
  // The box above touched four chunks of ground, and a generated chunk is stored (VX9).
  expect(await json("export", url, "out.vox")).toMatchObject({ cells: 4 * 256 - 2 });
  expect(await refusal("export", url, "out.vox", ...ABOVE_GROUND)).toMatch(/only air/);
});

test("a model that does not fit is refused whole, with where it would", async () => {
  const { json, refusal, path } = shell();
  const url = server.roomUrl("small");
  writeFileSync(path("sheet.vox"), sheet);
  writeFileSync(
    path("tall.vox"),
    vox([
      shape(
        [1, 1, 99],
        [
          [0, 0, 0, 1],
          [0, 0, 98, 1],
        ],
      ),
    ]),
  );
  expect(await refusal("import", "sheet.vox", url)).toMatch(/does not fit.*--at -56,0,-56/);
  expect(await refusal("import", "tall.vox", url)).toMatch(/1×99×1 model does not fit.*128×48×128/);
  expect(await json("status", url)).toMatchObject({ game: "vault", chunks: 0 });
});

test("a backup restores into another room, and a damaged one changes nothing", async () => {
  const { json, refusal, path } = shell();
  const [from, to] = [server.roomUrl("from"), server.roomUrl("to")];
  writeFileSync(path("sheet.vox"), sheet);
  await json("import", "sheet.vox", from, "--at", "-60,0,-60");
  const { bytes } = await json("backup", from, "room.backup");
  expect(await json("restore", "room.backup", to)).toMatchObject({ room: "to" });

  writeFileSync(path("cut.backup"), readFileSync(path("room.backup")).subarray(0, bytes - 1));
  expect(await refusal("restore", "cut.backup", to)).toMatch(/bad_backup/);
  await json("export", to, "out.vox", ...ABOVE_GROUND);
  expect(await cellsIn(path("out.vox"))).toEqual(cellsOf(await readVox(sheet)));
});

test("a wrong key and a missing room are named", async () => {
  expect(await shell({ EDGEROOM_ADMIN_KEY: "wrong" }).refusal("status", server.roomUrl("x"))).toMatch(
    /unauthorized.*EDGEROOM_ADMIN_KEY in the environment/,
  );
  expect(await shell().refusal("backup", server.roomUrl("never"), "x")).toMatch(/not_found/);
});
