// A player that travels, posts parcels, reloads its page and leaves, and keeps its own record of what took effect.
import { setTimeout as sleep } from "node:timers/promises";
import { signToken } from "../../../src/auth/index.ts";
import { join } from "../../../src/client/index.ts";
import { SECRET } from "../../../test/workerd/harness.js";
import { below, between } from "../dice.js";
import { game, NOWHERE } from "./game.js";

const pick = (list) => list[below(list.length)];

export class Trader {
  /** The commands that took effect, in order, each with the town that it ran in. */
  done = [];
  /** The commands that have been sent and not answered. */
  unanswered = [];
  tally = { journeys: 0, overtaken: 0, forwarded: 0 };
  #serial = 0;
  /** The towns of the present seat, the newest last. The URL of any of them leads to it. */
  #trail;
  #run;
  #server;
  #towns;

  constructor(number, run, server, towns) {
    this.number = number;
    this.#run = run;
    this.#server = server;
    this.#towns = towns;
    this.#trail = [towns[number % towns.length]];
  }

  async play() {
    const run = this.#run;
    let room;
    do {
      await sleep(between(200, 1500));
      const page = { isGone: false };
      room = await this.#join(page);
      const stopAtMs = Date.now() + between(3000, 20_000);
      while (!run.over && Date.now() < stopAtMs && room.status !== "closed") {
        await Promise.all(Array.from({ length: 1 + below(3) }, () => this.#command(room, ...this.#choose())));
        await sleep(between(0, 1000));
      }
      if (run.over || Math.random() < 0.5) await this.#leave(room);
      // This reload may come in the middle of a journey.
      else await this.#command(room, "travel", { to: pick(this.#towns) });
      page.isGone = true;
    } while (room.status !== "closed" || !run.over);
  }

  #choose() {
    const to = Math.random() < 0.05 ? NOWHERE : pick(this.#towns);
    const post = ["post", { to, gold: 1 + below(100), wanted: to !== NOWHERE && Math.random() < 0.9 }];
    return pick([["travel", { to }], post, post, ["take", {}], ["take", {}]]);
  }

  /** A page that was reloaded says no goodbye and connects no more, so the client that it leaves behind gets no valid token. */
  async #join(page) {
    const { counts, faults } = this.#run;
    const { number } = this;
    const town = pick(this.#trail);
    const token = () => (page.isGone ? "gone" : signToken(SECRET, { playerId: `bot-${number}`, expiresInS: 600 }));
    const options = { token, args: { number } };
    for (; ; await sleep(between(200, 1500))) {
      try {
        const room = await join(game, this.#server.roomUrl(town), options);
        counts.joins++;
        if (room.name !== town) this.tally.forwarded++;
        room.on("status", (status) => status === "connected" && counts.reconnects++);
        room.on("error", (error) => faults.push(`bot ${number}: ${error.message}`));
        return room;
      } catch (error) {
        if (error.code !== "unreachable") faults.push(`bot ${number} was refused with ${error.code}: ${error.message}`);
      }
    }
  }

  /** A command that runs shows that no journey is under way, and so where the trader is going to wait. */
  async #leave(room) {
    // On the way a call rejects at once, so without the wait this would never let the client arrive.
    while (room.status !== "closed" && !(await this.#command(room, "take", {}))) await sleep(50);
    this.#trail = this.#trail.slice(-1);
    await room.leave();
  }

  /** Returns whether it ran. The count in the answer travels with the avatar, so a stale copy of that shows at once. */
  async #command(room, name, args) {
    const { counts, faults } = this.#run;
    const command = { serial: ++this.#serial, ...args };
    this.unanswered.push(command);
    try {
      const { count, town } = await room.call(name, command);
      this.done.push({ ...command, town });
      counts.acknowledged++;
      if (town !== this.#trail.at(-1)) {
        this.#trail.push(town);
        this.tally.journeys++;
      }
      if (count !== this.done.length) faults.push(`bot ${this.number}: command ${this.done.length} ran as ${count}`);
      return true;
    } catch (error) {
      if (error.code === "travelled") this.tally.overtaken++;
      else faults.push(`bot ${this.number}: command ${command.serial} failed with ${error.code}: ${error.message}`);
      return false;
    } finally {
      this.unanswered.splice(this.unanswered.indexOf(command), 1);
    }
  }
}
