// A game's writes to fields, before and after its room has woken several times. If each wake gave entities new shapes,
// V8 would give up on the game's compiled code, and the same loop would get slower.
import { defineRoom } from "../../src/index.ts";
import { testRoom } from "../../src/testing/index.ts";
import { median, type Options, type Row, row } from "../measure.ts";
import { game } from "./edgeroom-game.ts";

const WAKES = 6;

export async function writes({ quick }: Options): Promise<Row[]> {
  const [entities, ticks] = quick ? [100, 2] : [5000, 100];
  const timesNs: number[] = [];
  const rules = defineRoom(game, {
    idleMs: Infinity,
    onCreate(room) {
      for (let i = 0; i < entities; i++) room.spawn("unit");
    },
    onJoin(_room, player) {
      player.viewAt = [-1000, 0, -1000];
    },
    interest: { radius: 48 },
    onTick(room) {
      const units = room.all("unit");
      const along = (room.tick % 100) / 4;
      const startMs = performance.now();
      for (let i = 0; i < units.length; i++) {
        const unit = units[i];
        unit.x = (i % 250) + along;
        unit.z = i / 20 + along;
        unit.yaw = along / 4;
      }
      timesNs.push(((performance.now() - startMs) * 1e6) / (3 * entities));
    },
  });
  const sim = testRoom(rules);
  await sim.join("watcher");
  // The first half of each boot's ticks warms the code up.
  const measure = async () => {
    timesNs.length = 0;
    await sim.step(2 * ticks);
    if (timesNs.length <= ticks) throw new Error("The room did not tick.");
    return median(timesNs.slice(ticks));
  };
  const fresh = await measure();
  let woken = fresh;
  for (let wakes = 0; wakes < WAKES; wakes++) {
    await sim.hibernate();
    sim.run(() => {});
    woken = await measure();
  }
  return [row("one write to a field, after six wakes", "ns", woken, fresh, "Edgeroom before any wake")];
}
