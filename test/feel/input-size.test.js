import { defineGame, defineRoom, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { expect, test } from "vitest";

const game = defineGame({ name: "notes", entities: {}, input: { note: t.string({ max: 2000 }), tap: t.trigger() } });

test("FL3: input that cannot fit a message is refused, and a backlog is sent in messages that do", async () => {
  let taps = 0;
  const onTick = (room) => {
    taps += room.players.filter((player) => player.input.tap).length;
  };
  const sim = testRoom(defineRoom(game, { limits: { messageBytes: 512 }, onTick }));
  const ann = await sim.join("ann");
  expect(() => ann.setInput({ note: "x".repeat(500) })).toThrow(expect.objectContaining({ code: "too_large" }));

  sim.link(ann).cut();
  await sim.step();
  ann.setInput({ note: "y".repeat(350) });
  for (let tap = 0; tap < 100; tap++) ann.setInput({ tap: true });
  sim.link(ann).restore();
  await sim.advance(8000);
  expect([taps, ann.stats.snapshots]).toEqual([100, 2]);
  expect(sim.run((room) => room.player("ann").input.note)).toHaveLength(350);
});
