// The first release itself, built from git's history, beside this version. A copy without that history skips these.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { signToken } from "edgeroom/auth";
import { join } from "edgeroom/client";
import { testRoom } from "edgeroom/testing";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { extractPage } from "../docs/examples.js";
import { bundleWorker, SECRET, startWorker, until } from "../workerd/harness.js";
import { game, housesOf, rules, STANDING } from "./town.js";

const RELEASE = "20069e1";
const root = fileURLToPath(new URL("../..", import.meta.url));
const tree = `${root}.build/release-${RELEASE}`;
const entry = new URL("town-worker.js", import.meta.url);
const hasHistory = spawnSync("git", ["cat-file", "-e", RELEASE], { cwd: root }).status === 0;

/** The release's `join` and `testRoom`, and the town as it defines it. */
let old;

async function buildRelease() {
  rmSync(tree, { recursive: true, force: true });
  mkdirSync(tree, { recursive: true });
  const input = execFileSync("git", ["archive", RELEASE, "src", "scripts", "docs", "test/schema", "tsconfig.json"], {
    cwd: root,
    maxBuffer: 1e8,
  });
  execFileSync("tar", ["-x", "-C", tree], { input });
  execFileSync(process.execPath, [`${tree}/scripts/build-inspector.js`]);
  const source = `export { join } from "edgeroom/client"; export { testRoom } from "edgeroom/testing";
    export * from "../frozen/town.js";`;
  writeFileSync(`${tree}/bundle.js`, await bundleWorker({ source, tree }));
  old = await import(`${tree}/bundle.js`);
}

async function enter(version, server, room, playerId) {
  const token = await signToken(SECRET, { playerId, expiresInS: 600 });
  const client = await version.join(version.game, server.roomUrl(room), { token });
  onTestFinished(() => client.leave());
  return client;
}

/** Bob is away with two letters waiting. The last changes are only in the journal. */
async function settleTown(server, room) {
  const bob = await enter(old, server, room, "bob");
  await bob.call("earn");
  await server.admin(room, "/actions/found", {});
  await until(async () => (await server.admin(room)).phase === "parked");
  for (const number of [1, 2]) await server.admin(room, "/actions/write", { number });
  await server.admin(room, "/actions/raze", {});
}

async function tablesOf(server, room) {
  const tables = await server.sql(room, "SELECT name, sql AS definition FROM sqlite_master WHERE name LIKE 'room_%'");
  for (const table of tables) {
    const rows = await server.sql(room, `SELECT key, hex(data) AS data FROM ${table.name}`);
    table.rows = rows.map(({ key, data }) => [key, Buffer.from(data, "hex").toString("base64")]);
  }
  return tables;
}

describe.runIf(hasHistory)("the first release", () => {
  beforeAll(buildRelease);

  test("its sandbox, its starter, its tests of types and its manual's examples type-check against this version", () => {
    const pages = readdirSync(`${tree}/docs`).filter((name) => name.endsWith(".md"));
    const examples = pages.flatMap((path) =>
      extractPage({ path, text: readFileSync(`${tree}/docs/${path}`, "utf8") }, `${tree}/examples/${path}`),
    );
    expect(examples.length).toBeGreaterThan(15);
    const include = ["src/sandbox", "src/cli/starter", "test/schema", "examples", `${root}src/worker/cloudflare.d.ts`];
    const config = { extends: `${root}tsconfig.json`, include, compilerOptions: { noUnusedLocals: false } };
    writeFileSync(`${tree}/today.json`, JSON.stringify(config));
    const tsc = [`${root}node_modules/typescript/bin/tsc`, "--project", `${tree}/today.json`];
    expect(spawnSync(process.execPath, tsc, { encoding: "utf8" })).toMatchObject({ stdout: "", status: 0 });
  });

  test("ST5, CM2: its rooms and backups open here, and its client plays on through the upgrade and a restart", async () => {
    const server = await startWorker({ entry, tree });
    onTestFinished(() => server.stop());
    await settleTown(server, "town");
    const backup = await (await server.adminFetch("town", "/backup")).bytes();
    const [ann, cy] = [await enter(old, server, "town", "ann"), await enter({ join, game }, server, "town", "cy")];
    const house = ann.first("house");
    let gold = 0;
    for (const deploy of [{ entry, tree: root }, {}]) {
      const before = ann.epoch;
      const calls = [ann.call("earn"), cy.call("earn")];
      await server.kill();
      await server.restart(deploy);
      gold++;
      expect(await Promise.all(calls)).toEqual([gold, gold]);
      await until(() => [ann, cy].every(({ epoch, status }) => epoch > before && status === "connected"));
    }
    expect([housesOf(ann), housesOf(cy)]).toEqual([STANDING, STANDING]);
    expect([ann.get(house) === house, ann.stats.rejected, cy.stats.rejected]).toEqual([true, {}, {}]);
    await server.admin("copy", "/restore", backup);
    expect(housesOf(await enter(old, server, "copy", "ann"))).toEqual(STANDING);
  });

  test("ST9: a room that it filled until its checkpoint threw, and could never open again, opens here", async () => {
    const before = old.testRoom(old.rules);
    const failures = [];
    before.object.onLog = ({ level, event }) => level === "error" && failures.push(event);
    for (let call = 0; call < 31; call++) {
      before.run((room) =>
        Array.from({ length: 100 }, () => room.spawn("house", { number: call, sign: "x".repeat(40_000) })),
      );
      await before.step();
    }
    await before.advance(6000);
    expect(failures).toContain("reset");
    expect(() => before.run(() => {})).toThrow();
    const sim = testRoom(rules);
    sim.object.onLog = () => {};
    for (const { name, sql } of before.object.sql.exec("SELECT name, sql FROM sqlite_master WHERE type = 'table'")) {
      sim.object.sql.exec(sql);
      for (const { key, data } of before.object.sql.exec(`SELECT key, data FROM ${name}`)) {
        sim.object.sql.exec(`INSERT INTO ${name} (key, data) VALUES (?, ?)`, key, data);
      }
    }
    const signs = () => sim.run((room) => room.all("house").filter(({ sign }) => sign.length === 40_000).length);
    expect(signs()).toBe(3100);
    await sim.crash();
    expect(signs()).toBe(3100);
  });

  // FREEZE_TOWN=1 has the release write the fixtures that upgrade.test.js opens.
  test.runIf(process.env.FREEZE_TOWN)("its town is recorded", async () => {
    const server = await startWorker({ entry, tree });
    onTestFinished(() => server.stop());
    const save = (file, data) =>
      writeFileSync(`${root}test/fixtures/format-1/${file}.gz`, gzipSync(data, { level: 9 }));
    await settleTown(server, "town");
    save("crashed-town.json", JSON.stringify(await tablesOf(server, "town")));
    save("town.backup", await (await server.adminFetch("town", "/backup")).bytes());
    await until(async () => (await server.admin("town")).phase === "parked");
    const parked = await tablesOf(server, "town");
    expect(parked).toHaveLength(4);
    save("parked-town.json", JSON.stringify(parked));
  });
});
