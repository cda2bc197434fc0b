import { expect, test } from "vitest";
import { useArena } from "../workerd/arena-server.js";
import { shell } from "./run.js";

const arena = useArena();
const exists = async (room) => (await arena.server.adminFetch(room)).ok;

async function roomNamed(name) {
  await arena.server.admin(name, "/create", {});
  return arena.server.roomUrl(name);
}

test("reset deletes a room only once its name has been typed", async () => {
  const { converse } = shell();
  const url = await roomNamed("caf\u00e9 2");
  for (const typed of ["yes\n", "\n", ""]) {
    const { status, stderr } = await converse(["reset", url], () => typed);
    expect(status).toBe(1);
    expect(stderr).toMatch(/deletes the room café 2 .*`edgeroom backup` first.*nothing was deleted/s);
  }
  expect(await exists("caf\u00e9 2")).toBe(true);
  expect(await converse(["reset", url], () => "cafe\u0301 2\n")).toMatchObject({
    status: 0,
    stdout: "Deleted café 2.\n",
  });
  expect(await exists("caf\u00e9 2")).toBe(false);
});

test("with no terminal it takes --yes, and it says when there is no room", async () => {
  const { json, refusal } = shell();
  const url = await roomNamed("scripted");
  expect(await refusal("reset", url)).toMatch(/not_confirmed.*add --yes.*edgeroom backup/);
  expect(await json("reset", url, "--yes")).toEqual({ room: "scripted", deleted: true });
  expect(await refusal("reset", url, "--yes")).toMatch(/not_found: There is no such room/);
});

test("a room that is restored while the question waits is kept", async () => {
  const url = await roomNamed("rescued");
  const backup = await (await arena.server.adminFetch("rescued", "/backup")).bytes();
  const { stderr } = await shell().converse(["reset", url], async () => {
    await arena.server.admin("rescued", "/restore", backup);
    return "rescued\n";
  });
  expect(stderr).toMatch(/newer one was kept/);
  expect(await exists("rescued")).toBe(true);
});

test("a room that does not open points to the way out, and that way works", async () => {
  const { server } = arena;
  const { json, refusal } = shell();
  const [damaged, outdated] = [await roomNamed("damaged"), await roomNamed("outdated")];
  await server.evict("damaged");
  await server.sql("damaged", "UPDATE room_meta SET data = x'00'");
  await server.restart({
    source: `
      import { defineGame, defineRoom, t } from "edgeroom";
      import { createApp, roomObject } from "edgeroom/worker";
      export { Directory } from "edgeroom/worker";
      export const Room = roomObject(defineRoom(defineGame({ name: "arena", entities: { bank: { gold: t.bool() } } }), {}));
      export default createApp({ binding: "ROOMS", guests: true });`,
  });
  expect(await refusal("status", damaged)).toMatch(/corrupt.*edgeroom restore.*edgeroom reset/);
  for (const command of ["status", "bots"]) {
    expect(await refusal(command, outdated)).toMatch(/needs_migration.*edgeroom backup.*edgeroom reset/);
  }
  await json("backup", outdated, "old.backup");
  for (const url of [damaged, outdated]) await json("reset", url, "--yes");
  const refused = await refusal("restore", "old.backup", outdated);
  expect(refused).toMatch(/needs_migration/);
  expect(refused, "it is the backup that does not open").not.toMatch(/edgeroom reset/);
});
