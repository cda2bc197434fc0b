import { openReplay } from "edgeroom/replay";
import { expect, test } from "vitest";
import { game } from "../../src/sandbox/game.ts";
import { heroNamed, openSandbox, takeCoin } from "./play.js";

test("a replay has every step of a walk and the land under it, and nobody's gold", async () => {
  const { sim, ann } = await openSandbox();
  await takeCoin(sim, ann, 1);
  ann.setInput({ dx: 1 });
  await sim.step(3);
  const steps = [];
  for (let count = 0; count < 5; count++) {
    await sim.step();
    steps.push(sim.run((room) => ({ atMs: room.now, x: room.player("ann").avatar.x })));
  }

  const replay = await openReplay(game, sim.replay());
  for (const { atMs, x } of steps.toReversed()) {
    await replay.seek(atMs);
    expect(replay.pose(heroNamed(replay, "Ann")).x).toBeCloseTo(x, 1);
  }
  expect(steps[4].x).toBeGreaterThan(steps[0].x + 0.5);
  expect(replay.world.get(-30, -1, -30).name).toBe("planks");
  expect(heroNamed(replay, "Ann").gold).toBeUndefined();
});
