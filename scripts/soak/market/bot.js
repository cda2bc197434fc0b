// A player that comes and goes, and keeps its own record of the commands that took effect.
import { setTimeout as sleep } from "node:timers/promises";
import { join } from "../../../src/client/index.ts";
import { below, between } from "../dice.js";
import { digestOf } from "../digest.js";
import { game, materialOf, PLOT_CELLS } from "./game.js";

export class Bot {
  /** The commands that took effect, in order. */
  done = [];
  /** The commands that have been sent and not answered. */
  unanswered = [];
  #serial = 0;
  #run;
  #url;

  /** `run` is what all bots share: the number of `bots`, `over`, `counts` and `faults`. */
  constructor(number, run, url) {
    this.number = number;
    this.#run = run;
    this.#url = url;
  }

  async play() {
    const run = this.#run;
    while (!run.over) {
      await sleep(between(200, 3000));
      const room = await this.#join();
      if (!room) continue;
      const leaveAtMs = Date.now() + between(5000, 60_000);
      while (!run.over && Date.now() < leaveAtMs && room.status !== "closed") {
        room.setInput(Math.random() < 0.3 ? { dx: below(3) - 1, dz: below(3) - 1 } : { dx: 0, dz: 0 });
        await Promise.all(Array.from({ length: 1 + below(3) }, () => this.#command(room)));
        await sleep(between(500, 3000));
      }
      await room.leave();
    }
  }

  async #join() {
    const { counts, faults } = this.#run;
    const { number } = this;
    try {
      const room = await join(game, this.#url, { guestKey: `the key of soak bot number ${number}`, args: { number } });
      counts.joins++;
      room.on("status", (status) => status === "connected" && counts.reconnects++);
      room.on("error", (error) => faults.push(`bot ${number}: ${error.message}`));
      return room;
    } catch (error) {
      if (error.code !== "unreachable") faults.push(`bot ${number} was refused: ${error.message}`);
      return undefined;
    }
  }

  /** The room answers with its count of this bot's commands, so one that is lost or doubled shows in the next answer. */
  async #command(room) {
    const { bots, counts, faults } = this.#run;
    const serial = ++this.#serial;
    const command = Math.random() < 0.5 ? { serial } : { serial, to: below(bots), gold: 1 + below(100) };
    this.unanswered.push(command);
    try {
      const count = await room.call("gold" in command ? "pay" : "build", command);
      this.done.push(command);
      counts.acknowledged++;
      if (count !== this.done.length) faults.push(`bot ${this.number}: command ${this.done.length} ran as ${count}`);
    } catch (error) {
      faults.push(`bot ${this.number}: command ${serial} failed with ${error.code}: ${error.message}`);
    }
    this.unanswered.splice(this.unanswered.indexOf(command), 1);
  }
}

/** What the room's audit of each bot has to say, worked out from the acknowledged commands alone. */
export function expectedAudits(bots) {
  const audits = bots.map(({ done }) => ({
    gold: 0,
    commands: done.length,
    digest: digestOf(done),
    plot: new Array(PLOT_CELLS).fill("air"),
  }));
  for (const { number, done } of bots) {
    for (const { serial, to, gold } of done) {
      if (gold === undefined) {
        audits[number].plot[serial % PLOT_CELLS] = materialOf(serial);
      } else {
        audits[number].gold -= gold;
        audits[to].gold += gold;
      }
    }
  }
  return audits;
}
