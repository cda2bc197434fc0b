// The sandbox of the first release, built from git's history. A copy without that history skips this.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { join } from "edgeroom/client";
import { expect, onTestFinished, test } from "vitest";
import { game } from "../../src/sandbox/game.ts";
import { move } from "../../src/sandbox/movement.ts";
import { bundleWorker, startWorker, until } from "../workerd/harness.js";
import { leadersOf } from "./play.js";

const RELEASE = "20069e1";
const root = fileURLToPath(new URL("../..", import.meta.url));
const tree = `${root}.build/sandbox-${RELEASE}`;
const hasHistory = spawnSync("git", ["cat-file", "-e", RELEASE], { cwd: root }).status === 0;

/** Gives what the released page plays with: its client, its game and its `move`. */
async function buildRelease() {
  rmSync(tree, { recursive: true, force: true });
  mkdirSync(tree, { recursive: true });
  const paths = ["src", "scripts", "tsconfig.json"];
  const input = execFileSync("git", ["archive", RELEASE, ...paths], { cwd: root, maxBuffer: 1e8 });
  execFileSync("tar", ["-x", "-C", tree], { input });
  execFileSync(process.execPath, [`${tree}/scripts/build-inspector.js`]);
  const source = `export { join } from "edgeroom/client"; export * from ${JSON.stringify(`${tree}/src/sandbox/game.ts`)};`;
  writeFileSync(`${tree}/bundle.js`, await bundleWorker({ source, tree }));
  return import(`${tree}/bundle.js`);
}

test.runIf(hasHistory)(
  "ST5, ST7: a released room opens with its gold ranked and a boat, and its page plays on, told of the portal",
  async () => {
    const old = await buildRelease();
    const objects = { ROOMS: "Room", DIRECTORY: "Directory" };
    const server = await startWorker({ entry: `${tree}/src/sandbox/worker.ts`, tree, objects });
    onTestFinished(() => server.stop());
    async function enter(version, options) {
      const client = await version.join(version.game, server.roomUrl("lobby"), { move: version.move, ...options });
      onTestFinished(() => client.leave());
      return client;
    }
    const ann = await enter(old, { name: "Ann" });
    const seenTypes = new Set();
    ann.on("spawn", ({ type }) => seenTypes.add(type));
    async function earn(value) {
      const { x, y, z } = ann.avatar;
      await server.admin("lobby", "/actions/mint", { x, y: y + 1, z, value });
      return ann.call("take", { coin: await until(() => ann.all("coin").find((coin) => coin.value === value)) });
    }
    const [x, y, z] = [ann.avatar.x + 3, ann.avatar.y + 2, ann.avatar.z].map(Math.floor);
    await ann.call("build", { x, y, z, block: "brick" });
    await earn(7);

    const { epoch } = ann;
    await server.kill();
    await server.restart({ entry: `${root}src/sandbox/worker.ts`, tree: root });
    await until(() => ann.epoch > epoch && ann.status === "connected");
    const bob = await enter({ join, game, move }, { name: "Bob" });
    expect(leadersOf(bob)).toEqual(["Ann 7"]);
    expect(bob.all("boat")).toHaveLength(1);
    await bob.call("throwSnowball", { direction: { x: 0, y: 1, z: -1 } });

    await ann.call("dig", { x, y, z });
    expect(await earn(8)).toBe(15);
    await until(() => leadersOf(bob)[0] === "Ann 15" && ann.avatar.gold === 15);
    expect(ann.avatar).not.toHaveProperty("bag");
    expect([...seenTypes].sort(), "what the released page can draw").toEqual(["coin", "creature", "door", "hero"]);
    expect(ann.stats.rejected).toEqual({});

    const news = [];
    ann.onEvent("news", ({ text }) => news.push(text));
    // It steers by where the room has it, in ever smaller steps, so it ends in the portal however late its input comes.
    await until(() => {
      const toward = (axis) => Math.max(-1, Math.min(1, (bob.first("portal")[axis] - ann.avatar[axis]) / 4));
      ann.setInput({ dx: toward("x"), dz: toward("z") });
      return news.includes("There is a portal here. Reload the page to see it and go through.");
    }, 60_000);
    ann.setInput({ dx: 0, dz: 0 });
    await ann.call("goHome");
    expect({ name: ann.name, gold: ann.avatar.gold }).toEqual({ name: "lobby", gold: 15 });

    const { guestKey } = ann;
    await ann.leave();
    const fresh = await enter(old, { name: "Ann", guestKey });
    expect(fresh.avatar.gold).toBe(15);
    await fresh.leave();
    const updated = await enter({ join, game, move }, { name: "Ann", guestKey });
    expect(updated.avatar).toMatchObject({ gold: 15, bag: new Map([["brick", 1]]) });
    expect(server.logs.filter(({ level }) => level === "error")).toEqual([]);
  },
);
