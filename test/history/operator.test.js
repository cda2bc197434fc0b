// History as an operator gets at it, on workerd: the routes and the command.
import { readFileSync } from "node:fs";
import { join } from "edgeroom/client";
import { openReplay } from "edgeroom/replay";
import { afterAll, beforeAll, expect, test } from "vitest";
import { shell } from "../cli/run.js";
import { startWorker } from "../workerd/harness.js";
import { game } from "./vault.js";

let server;
let url;
let sword;
beforeAll(async () => {
  server = await startWorker({ entry: new URL("./vault-worker.js", import.meta.url) });
  url = server.roomUrl("vault");
  const ann = await join(game, url);
  await ann.call("forge", { edge: 3 });
  await ann.call("build", { x: 1, y: 2, z: 3 });
  const { type, id, generation } = ann.first("sword");
  sword = { type, id, generation };
  await server.admin("vault", "/actions/sharpen", { sword });
  await ann.call("give", { sword, to: "bob\u001b[2J" });
  await ann.leave();
});
afterAll(() => server?.stop());

test("HI1: the route gives pages, and an operator's action is recorded as the operator's", async () => {
  const first = await server.admin("vault", `/history?id=${sword.id}&generation=${sword.generation}&limit=1`);
  const second = await server.admin("vault", `/history?type=sword&limit=1&cursor=${first.cursor}`);
  expect([...first.entries, ...second.entries].map(({ cause }) => cause)).toMatchObject([
    { kind: "command", name: "forge" },
    { kind: "admin", name: "sharpen", args: { sword } },
  ]);
  for (const route of ["/history?sinceMs=soon", "/history?limit=5000", "/replay?allFields=yes"]) {
    expect((await server.adminFetch("vault", route)).status, route).toBe(400);
  }
});

test("HI2: neither history nor a replay can be had without the admin key", async () => {
  for (const route of ["history", "replay"])
    expect((await server.fetch(`/admin/rooms/vault/${route}`)).status).toBe(401);
});

test("edgeroom history prints readable lines, or JSON", async () => {
  const { run, json, refusal } = shell();
  const { stdout } = await run("history", url, "--since", "1h");
  expect(stdout).toMatch(/Z {2}admin sharpen with sword .*\n {2}change sword \d+:g1: edge 3 -> 4\n/);
  expect(stdout).toContain("cell 1,2,3: air -> wood");
  expect(stdout).not.toContain("\u001b");
  const { entries, more } = await json("history", url, "--type", "sword", "--limit", "2");
  expect({ names: entries.map(({ cause }) => cause.name), more }).toEqual({ names: ["forge", "sharpen"], more: true });
  expect(await refusal("history", url, "--since", "yesterday")).toMatch(/such as 90s/);
});

test("edgeroom history takes a key as it prints one, and doubts a filter that finds nothing", async () => {
  const { run, json } = shell();
  expect((await json("history", url, "--id", `${sword.id}:g1`)).entries).toHaveLength(3);
  expect((await json("history", url, "--id", `${sword.id}:g2`)).entries).toEqual([]);
  const { stdout } = await run("history", url, "--type", "swrod", "--player", "Bob");
  expect(stdout).toMatch(/nothing that matches.\nThe game has no type "swrod". It has .*sword.*\n--player takes/);
});

test("HI2: edgeroom replay saves a file that plays", async () => {
  const { json, path } = shell();
  await json("replay", url, "span.replay");
  const replay = await openReplay(game, readFileSync(path("span.replay")));
  expect(replay.all("sword")).toEqual([]);
  await replay.seek(replay.endMs);
  expect({ edge: replay.get(sword).edge, cell: replay.world.get(1, 2, 3).name }).toEqual({ edge: 4, cell: "wood" });
});

test("history is in a backup only when asked for", async () => {
  const { json } = shell();
  const swordsAfter = async (name, ...options) => {
    await json("backup", url, name, ...options);
    await json("restore", name, server.roomUrl(name));
    await server.admin(name, "/actions/sharpen", { sword });
    const { entries } = await server.admin(name, "/history?type=sword");
    return entries.map(({ cause }) => cause.name);
  };
  expect(await swordsAfter("bare")).toEqual(["sharpen"]);
  expect(await swordsAfter("whole", "--history")).toEqual(["forge", "sharpen", "give", "sharpen"]);
});
