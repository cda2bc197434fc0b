// What a tick costs when its budget is spent in full, for each kind of work. It shows whether the prices are right.
import { trusted, type Values } from "../../src/base/data.ts";
import { DEFAULT_LIMITS } from "../../src/base/limits.ts";
import { type TestRoom, testRoom } from "../../src/testing/index.ts";
import type { RoomControls } from "../../src/testing/internals.ts";
import { cpuNs, type Options, type Row } from "../measure.ts";
import { FLOODS, floodRules } from "./flood-game.ts";

/** One client cannot spend the part of the budget that is kept for the others. */
const FLOODERS = 4;

async function tickMs(command: string, args: Values | undefined, ticks: number): Promise<number> {
  const sim = trusted<TestRoom & RoomControls>(testRoom(floodRules));
  sim.object.onLog = (entry) => entry.level === "error" && console.error(entry);
  const flooders = [];
  for (let i = 0; i < FLOODERS; i++) flooders.push({ client: await sim.join(`flooder ${i}`), unanswered: 0 });
  const times: number[] = [];
  for (let tick = 0; tick < 2 * ticks; tick++) {
    for (const flooder of flooders) {
      // Large arguments go a few at a time, to stay within the rate of messages.
      for (const most = args ? 3 : DEFAULT_LIMITS.unansweredCommands; flooder.unanswered < most; flooder.unanswered++) {
        void flooder.client.call(command, args).then(() => flooder.unanswered--);
      }
    }
    sim.deliver();
    times.push(cpuNs(() => sim.tick()) / 1e6);
    await sim.advance(0);
  }
  // The first half warms the code up.
  return times.slice(ticks).reduce((sum, time) => sum + time) / ticks;
}

export async function budget({ quick }: Options): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [name, [command, args]] of Object.entries(FLOODS)) {
    rows.push({ name, unit: "ms", ours: await tickMs(command, args, quick ? 1 : 25) });
  }
  return rows;
}
