import { testRooms } from "edgeroom/testing";
import { expect, test } from "vitest";
import { arrive, harbourRules } from "./harbour.js";

test("PR2: an avatar that has stopped is drawn still in a room with another tick rate", async () => {
  const commands = { dash: (room, player) => room.transfer(player, "island") };
  const sims = testRooms((name) => harbourRules({ commands, tickRate: name === "port" ? 30 : 10 }), { strict: true });
  const ann = await arrive(sims.room("port"), "ann", { predict: {} });
  ann.setInput({ dx: 1 });
  await sims.advance(2000);
  ann.setInput({ dx: 0 });
  await sims.settle(ann.call("dash"));
  await sims.advance(1000);
  expect(ann.name).toBe("island");
  for (let waitedMs = 0; waitedMs < 8000; waitedMs += 500) {
    await sims.advance(500);
    expect(ann.pose(ann.avatar).x).toBeCloseTo(ann.avatar.x);
  }
});

test("arguments that refer to themselves are refused at once, also after a journey", async () => {
  const commands = { dash: (room, player) => room.transfer(player, "island") };
  const sims = testRooms(() => harbourRules({ commands }));
  const ann = await arrive(sims.room("port"), "ann", { predict: {} });
  await sims.settle(ann.call("dash"));
  await sims.advance(1000);
  expect(ann.name).toBe("island");
  const knot = {};
  for (let thread = 0; thread < 50; thread++) knot[thread] = knot;
  await expect(ann.call("dash", knot)).rejects.toMatchObject({ code: "invalid_value" });
});
