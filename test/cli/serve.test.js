import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { fileURLToPath } from "node:url";
import { join, joinOrCreate, listRooms } from "edgeroom/client";
import { expect, onTestFinished, test } from "vitest";
import { filesUnder } from "../../src/cli/disk.ts";
import { ADMIN_KEY, until } from "../workerd/harness.js";
import { shell } from "./run.js";
import { game } from "./served/game.js";

const PROJECT = fileURLToPath(new URL("served", import.meta.url));
const PAY_KEY = 'a "key" with\na new line';

/** Resolves once the server listens. Its `events` are what the Worker has logged. */
async function serve({ start }, ...options) {
  const { child, result } = start(["serve", PROJECT, "--state", "rooms", "--json", ...options]);
  onTestFinished(() => child.kill("SIGKILL"));
  let output = "";
  child.stdout.on("data", (text) => {
    output += text;
  });
  const events = () => (output.match(/^\{.*\n/gm) ?? []).map((line) => JSON.parse(line));
  const started = await until(() => events().find(({ url }) => url) ?? (child.exitCode !== null && result));
  expect(started).toHaveProperty("url");
  const children = execFileSync("ps", ["-A", "-o", "pid=,ppid=,comm="], { encoding: "utf8" });
  const workerdPid = Number(children.match(new RegExp(`(\\d+) +${child.pid} .*workerd`))[1]);
  return { ...started, port: new URL(started.url).port, child, workerdPid, result, events };
}

function leaveAtEnd(room) {
  onTestFinished(() => void room.leave().catch(() => {}));
  return room;
}

test("ST1, XR1: matches, mail and timers outlive kill -9, a rename and SIGTERM", async () => {
  const terminal = shell({ PAY_KEY });
  const first = await serve(terminal, "--port", "0");
  const { url, port } = first;
  const players = [];
  for (const name of ["Ann", "Bob", "Cat"]) players.push(leaveAtEnd(await joinOrCreate(game, url, { name })));
  expect(Map.groupBy(players, ({ name }) => name).size, "two seats in each match").toBe(2);

  let earning = true;
  const earnings = players.map(async (player) => {
    const answers = [];
    while (earning) answers.push(await player.call("earn"));
    return answers;
  });
  const earnMore = (golds = players.map(({ avatar }) => avatar.gold)) =>
    until(() => players.every(({ avatar }, index) => avatar.gold >= golds[index] + 5));
  await earnMore();
  // Nobody is in this room or comes to it, so only its stored alarm can ring.
  expect((await fetch(`${url}/wind/attic?ms=2500`, { method: "POST" })).status).toBe(200);
  first.child.kill("SIGKILL");
  await first.result;
  await expect(fetch(`${url}/health`), "workerd has gone with the command").rejects.toThrow();

  const second = await serve(terminal, "--port", port, "--env", "renamed");
  const rings = () => [first, second].flatMap(({ events }) => events().filter(({ event }) => event === "rang"));
  expect(await until(() => rings()[0])).toEqual({ event: "rang", room: "attic" });
  await earnMore();
  process.kill(second.workerdPid, "SIGKILL");
  expect(await second.result).toMatchObject({ status: 1, stderr: expect.stringMatching(/workerd_failed.*SIGKILL/) });

  const lock = terminal.path("rooms/edgeroom.lock");
  writeFileSync(lock, "Not a database. ".repeat(100));
  expect(await terminal.refusal("serve", PROJECT, "--state", "rooms")).toMatch(/edgeroom.lock is damaged: delete it/);
  rmSync(lock);
  const third = await serve(terminal, "--port", port);
  await earnMore();
  earning = false;
  const answers = await Promise.all(earnings);
  for (const golds of answers) expect(golds, "each call ran once").toEqual(golds.map((_, index) => index + 1));
  const bank = leaveAtEnd(await join(game, `${url}/rooms/bank`));
  await until(() => bank.first("ledger").coins >= answers.flat().length);
  expect(bank.first("ledger").coins, "each letter came once").toBe(answers.flat().length);
  expect((await listRooms(url)).rooms.map(({ name }) => name)).toContain(players[2].name);
  expect(leaveAtEnd(await joinOrCreate(game, url)).name, "the free seat is found").toBe(players[2].name);
  expect(readdirSync(terminal.path("rooms/data")), "where every later release has to look").toContain("game-Room");

  third.child.kill("SIGTERM");
  expect(await third.result, "it does not wait for its players").toMatchObject({ status: 0 });
});

test("it serves assets and bindings on loopback, with secrets from the environment and none left on disk", async () => {
  const terminal = shell({ PAY_KEY, EDGEROOM_ADMIN_KEY: ADMIN_KEY, UNRELATED: "private" });
  const { url, state, unset, events, port } = await serve(terminal, "--port", "0");
  expect({ url, unset }).toEqual({ url: `http://127.0.0.1:${port}`, unset: ["EDGEROOM_SECRET"] });
  expect(await (await fetch(url)).text()).toContain("<title>Mint</title>");
  expect(await (await fetch(`${url}/about`)).json()).toEqual({
    motto: "Dig.\n",
    byRules: { text: "Dig deeper.\n", bytes: [86, 79, 88, 10] },
    names: ["BOOKS", "DIRECTORY", "EDGEROOM_ADMIN_KEY", "FILES", "JOBS", "JOINS", "NOTES", "PAY_KEY", "ROOMS", "TAX"],
    key: PAY_KEY,
    tax: { percent: 3 },
  });
  expect(await (await fetch(`${url}/stores`, { method: "POST" })).json()).toEqual(["in KV", "in R2", "in D1"]);
  expect(await until(() => events().find(({ event }) => event === "consumed"))).toMatchObject({ body: "in a queue" });

  leaveAtEnd(await join(game, `${url}/rooms/lobby`));
  expect(await terminal.json("status", `${url}/rooms/lobby`)).toMatchObject({ game: "mint" });
  const stored = filesUnder(state).filter((path) => path !== "edgeroom.lock");
  expect(stored.filter((path) => readFileSync(`${state}/${path}`).includes(ADMIN_KEY))).toEqual([]);

  const match = (headers) => fetch(`${url}/match`, { method: "POST", body: '{"token":"bad"}', headers });
  await until(async () => (await match()).status === 429);
  expect((await match({ "CF-Connecting-IP": "127.0.0.2" })).status, "a proxy's other client").toBe(401);
  if (process.platform === "linux") {
    const other = request(`${url}/match`, { method: "POST", localAddress: "127.0.0.3" }).end('{"token":"bad"}');
    expect((await once(other, "response"))[0].resume().statusCode, "another address").toBe(401);
  }

  expect(await terminal.refusal("serve", PROJECT, "--state", "rooms", "--port", "0")).toMatch(/state_in_use/);
  const taken = await terminal.run("serve", PROJECT, "--state", "other", "--port", port);
  expect(taken).toMatchObject({ status: 1, stderr: expect.stringMatching(/in use.*workerd_failed/s) });
  expect(existsSync(terminal.path("other/build/wrangler.json")), "nor after a failure").toBe(false);
});

test("it says what is wrong with a project before it listens", async () => {
  const { refusal, run, path } = shell();
  const lastLine = async (...args) => (await run("serve", ...args)).stderr.trim().split("\n").at(-1);
  expect(await refusal("serve")).toMatch(/no_project/);
  expect(await refusal("serve", "--host", "localhost:80")).toMatch(/without a port/);
  writeFileSync(path("wrangler.toml"), "name = ");
  expect(await refusal("serve")).toMatch(/no_wrangler.*npm install/);
  symlinkSync(fileURLToPath(new URL("../../node_modules", import.meta.url)), path("node_modules"));
  expect(await refusal("serve")).toMatch(/build_failed: Mend .*wrangler.toml/);

  const config = 'name = "a"\nmain = "worker.js"\ncompatibility_date = "2026-12-08"\n';
  writeFileSync(path("wrangler.toml"), `${config}assets = { directory = "." }`);
  expect(await refusal("serve")).toMatch(/among the public assets/);
  writeFileSync(path("wrangler.toml"), config);
  mkdirSync(path("mine/build"), { recursive: true });
  expect(await refusal("serve", "--state", "mine")).toMatch(/has other files/);
  expect(readdirSync(path("mine"))).toEqual(["build"]);
  writeFileSync(path("worker.js"), "export default {");
  expect(await lastLine()).toMatch(/build_failed/);
  writeFileSync(path("worker.js"), 'throw new Error("No rules today."); export default {};');
  expect((await run("serve", "--port", "0")).stderr).toMatch(/No rules today.*workerd_failed/s);

  expect(await refusal("serve", PROJECT, "--state", "rooms")).toMatch(/missing_secret: Set PAY_KEY/);
  expect(await lastLine(PROJECT, "--state", "rooms", "--env", "clever")).toMatch(/unsupported_binding.*BRAIN \(ai\)/);
});
