import { openReplay } from "edgeroom/replay";
import { expect, test } from "vitest";
import { backupOf, coast, game, restore } from "./coast.js";

test("HI1, HI2: a room that is restored without its history has none of it, though it crashes at once", async () => {
  const { rooms, port } = coast();
  for (const name of ["Rex", "Tom", "Kit"]) {
    port.run((room) => room.spawn("pet", { name }));
    await rooms.step(2);
  }
  await port.crash();
  const backup = backupOf(port, false);
  await rooms.advance(5000);
  await restore(port, backup);
  await port.crash();
  port.run((room) => room.spawn("pet", { name: "New" }));
  await rooms.step(2);
  expect(port.history().map(({ changes }) => changes[0].after.name)).toEqual(["New"]);
  const replay = await openReplay(game, port.replay());
  expect(new Set(replay.all("pet").map(({ name }) => name))).toEqual(new Set(["Rex", "Tom", "Kit"]));
});
