import { defineGame, defineRoom, t } from "edgeroom";
import { openReplay } from "edgeroom/replay";
import { testRoom } from "edgeroom/testing";
import { expect, test } from "vitest";
import { times } from "../room/coin-room.js";

const barge = { ...t.position(), cargo: t.string({ max: 40_000, volatile: true }) };
/** So much that the barges need several pages, which take a tick each. */
const [SALT, COAL] = ["salt", "coal"].map((name) => name.repeat(10_000));
const game = defineGame({ name: "canal", entities: { barge } });

test.each([false, true])(
  "HI2: with motion %s, a crash inside a checkpoint moves nothing in the time before",
  async (motion) => {
    let storedInPart = 0;
    for (let ticks = 98; ticks < 108; ticks++) {
      let speed = 0;
      const onTick = (room) => {
        for (const each of speed > 0 ? room.all("barge") : []) Object.assign(each, { x: each.x + speed, cargo: COAL });
      };
      const sim = testRoom(
        defineRoom(game, { history: { motion }, limits: { tickBytes: 4096 }, idleMs: Infinity, onTick }),
      );
      await sim.join("ann");
      sim.run((room) => times(4, () => room.spawn("barge", { cargo: SALT })));
      await sim.advance(6000);
      const sinceMs = sim.object.nowMs - 100;
      speed = 1;
      await sim.step(ticks);
      await sim.crash();
      const stored = sim.run((room) => room.all("barge").flatMap(({ x, cargo }) => [x > 0, cargo === COAL]));
      if (stored.some(Boolean) && !stored.every(Boolean)) storedInPart++;
      const replay = await openReplay(game, sim.replay({ sinceMs }));
      expect(
        replay.all("barge").map(({ x, cargo }) => [x, cargo.slice(0, 4)]),
        `after ${ticks} ticks`,
      ).toEqual(times(4, () => [0, "salt"]));
    }
    expect(storedInPart).toBeGreaterThan(0);
  },
);
