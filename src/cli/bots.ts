import { performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { signToken } from "../auth/index.ts";
import { trusted, type Values } from "../base/data.ts";
import { RoomError, show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { guestKeyFor } from "../client/api/guest.ts";
import { joinThrough } from "../client/api/room.ts";
import { type Host, realHost, socketUrl } from "../client/connection/host.ts";
import type { Game } from "../schema/infer.ts";
import { byName, type CommandSpec, type Ref } from "../schema/spec.ts";
import { seededRandom } from "../testing/random.ts";
import { advised, requestFailed, withWayOut } from "./advice.ts";
import { discoverGame } from "./discover.ts";
import { Tally, Times, watchedHost } from "./measurements.ts";
import { randomValues } from "./random-values.ts";
import { parseRoomUrl } from "./room-url.ts";
import { readSecret } from "./secrets.ts";
import { counted, type Report, table, withProgress } from "./terminal.ts";

const JOINS_AT_ONCE = 16;
const PROBE_MS = 5000;

interface Options {
  count: number;
  seconds: number;
  rate: number;
  seed: number;
  call?: string[];
  args?: Values;
  tokens?: boolean;
  audience?: string;
  env?: string;
}

/** A client's room, for a game whose types are known only at run time. */
interface Bot {
  readonly status: string;
  readonly stats: { bytesIn: number; bytesOut: number };
  all(type: string): Iterable<Ref>;
  on(name: "status", handler: (status: string, error?: RoomError) => void): void;
  onEvent(name: string, handler: () => void): void;
  setInput(values: Values): void;
  call(name: string, args: Values): Promise<unknown>;
  leave(): Promise<void>;
}

class LoadTest {
  readonly bots: Bot[] = [];
  readonly stop = new AbortController();
  readonly refused = new Tally();
  readonly dropped = new Tally();
  readonly commands = new Tally();
  readonly joinMs = new Times();
  readonly tickIntervalMs = new Times();
  readonly roundTripMs = new Times();
  readonly commandMs = new Times();
  private playing = false;
  private readonly game: Game;
  private readonly options: Options;
  private readonly called: CommandSpec[];

  constructor(game: Game, options: Options) {
    this.game = game;
    this.options = options;
    const { commands } = game.$.schema;
    this.called = (options.call ?? []).map((name) => {
      const command = byName(commands, name);
      if (command) return command;
      const known = commands.map((other) => other.name).join(", ") || "none";
      throw new RoomError("invalid_value", `The game has no command ${show(name)}. It has: ${known}.`);
    });
  }

  async joinAll(unwatched: Host, tokenFor: (name: string) => Promise<string> | undefined): Promise<void> {
    const { count, args } = this.options;
    const host = watchedHost(unwatched, {
      tickInterval: (ms) => this.playing && this.tickIntervalMs.add(ms),
      roundTrip: (ms) => this.playing && this.roundTripMs.add(ms),
    });
    let next = 0;
    let failure: unknown;
    await withProgress("joined", async (bar) => {
      bar.start(count);
      const joinInTurn = async () => {
        while (next < count && !this.stop.signal.aborted) {
          const name = `bot-${++next}`;
          const start = performance.now();
          try {
            const who = { name, token: await tokenFor(name), guestKey: guestKeyFor(), args };
            this.add(trusted(await joinThrough(this.game, host, trusted(who))));
            this.joinMs.add(performance.now() - start);
          } catch (error) {
            failure = error;
            this.refused.add(error);
          }
          bar.update(this.bots.length);
        }
      };
      await Promise.all(Array.from({ length: JOINS_AT_ONCE }, joinInTurn));
    });
    if (this.bots.length === 0) throw failure;
  }

  /** Plays until the time is up, and gives what was measured over that time, for each bot. */
  async play() {
    const { seconds } = this.options;
    const sum = (field: "bytesIn" | "bytesOut") => this.bots.reduce((total, bot) => total + bot.stats[field], 0);
    const before = { at: performance.now(), in: sum("bytesIn"), out: sum("bytesOut") };
    const loop = performance.eventLoopUtilization();
    const elapsed = () => (performance.now() - before.at) / 1000;
    this.playing = true;
    const driven = Promise.all(this.bots.map((bot, index) => this.drive(bot, index)));
    await withProgress("seconds", async (bar) => {
      bar.start(seconds);
      while (elapsed() < seconds && !this.stop.signal.aborted) {
        await Promise.race([sleep(100), driven]);
        bar.update(Math.floor(elapsed()));
      }
    }).finally(() => {
      this.playing = false;
    });
    const played = Math.max(elapsed(), 0.001);
    const perSecond = (bytes: number) => Math.round(bytes / this.bots.length / played);
    return {
      seconds: Math.round(played * 10) / 10,
      bytesInPerSecond: perSecond(sum("bytesIn") - before.in),
      bytesOutPerSecond: perSecond(sum("bytesOut") - before.out),
      busy: Math.round(performance.eventLoopUtilization(loop).utilization * 100) / 100,
    };
  }

  async leaveAll(): Promise<void> {
    this.stop.abort();
    await Promise.allSettled(this.bots.map((bot) => bot.leave()));
  }

  private add(bot: Bot): void {
    this.bots.push(bot);
    // An event waits for a handler before it is acknowledged.
    for (const { name } of this.game.$.schema.events) bot.onEvent(name, () => {});
    bot.on("status", (status, error) => {
      if (status === "connected" || this.stop.signal.aborted) return;
      this.dropped.add(error ?? status);
      if (this.playing && this.bots.every((other) => other.status === "closed")) this.stop.abort();
    });
  }

  private async drive(bot: Bot, index: number): Promise<void> {
    const { rate, seed } = this.options;
    const chance = { random: seededRandom(seed * LIMITS.players + index), refs: (type: string) => [...bot.all(type)] };
    // Bots start out of step, as players do.
    await sleep((chance.random() * 1000) / rate);
    for (let turn = index; this.playing; turn++) {
      if (bot.status === "connected") {
        try {
          bot.setInput(randomValues(this.game.$.schema.input, chance));
        } catch (error) {
          // Presses pile up while a room is stalled, which the tick intervals show.
          if (!(error instanceof RoomError && error.code === "too_many_presses")) throw error;
        }
        const command = this.called[Math.floor(chance.random() * this.called.length)];
        if (command && turn % rate === 0) this.call(bot, command.name, randomValues(command.args, chance));
      }
      await sleep(1000 / rate);
    }
  }

  private async call(bot: Bot, name: string, args: Values): Promise<void> {
    const start = performance.now();
    let outcome: unknown = "ok";
    try {
      await bot.call(name, args);
      this.commandMs.add(performance.now() - start);
    } catch (error) {
      outcome = error;
    }
    if (this.playing) this.commands.add(outcome);
  }
}

function report(test: LoadTest, played: Awaited<ReturnType<LoadTest["play"]>>): Report {
  const { refused, dropped, commands, joinMs, tickIntervalMs, roundTripMs, commandMs } = test;
  const joined = test.bots.length;
  const lines = table([
    ["played", `${counted(joined, "bot")} for ${played.seconds} s`],
    ["refused", refused],
    ["dropped", dropped],
    ["join", joinMs],
    ["tick interval", tickIntervalMs],
    ["round trip", roundTripMs],
    ["commands", commands],
    ["command time", commandMs],
    ["bytes a second", `${played.bytesInPerSecond} to each bot, ${played.bytesOutPerSecond} from each`],
  ]);
  if (played.busy > 0.8) lines.push("This process was busy most of the time, so the times overstate the room's.");
  return {
    data: { joined, refused, dropped, joinMs, tickIntervalMs, roundTripMs, commands, commandMs, ...played },
    lines,
  };
}

/** A WebSocket does not say why it could not connect, so a plain request is made to find out. */
async function explain(error: unknown, base: string, signed: boolean): Promise<unknown> {
  if (!(error instanceof RoomError)) return error;
  if (error.code === "unauthorized") {
    const advice = "Check EDGEROOM_SECRET, and --audience if the Worker has one.";
    return advised(error, signed ? advice : "Bots that are not guests need --tokens.");
  }
  if (error.code !== "unreachable") return withWayOut(error);
  return fetch(`${base}/health`, { method: "HEAD", redirect: "manual", signal: AbortSignal.timeout(PROBE_MS) }).then(
    () => advised(error, "Is a room at that URL?"),
    (cause) => requestFailed(base, cause),
  );
}

export async function bots(given: string, options: Options): Promise<Report> {
  const { base, name: room } = parseRoomUrl(given);
  const host = realHost(socketUrl(`${base}/rooms/${encodeURIComponent(room)}`));
  const secret = options.tokens ? readSecret("EDGEROOM_SECRET", options.env).value : undefined;
  const terms = { room, audience: options.audience, expiresInS: options.seconds + 3600 };
  const tokenFor = (playerId: string) => (secret ? signToken(secret, { playerId, ...terms }) : undefined);
  const fail = async (error: unknown) => Promise.reject(await explain(error, base, secret !== undefined));
  const game = await discoverGame(host, await tokenFor("bot-1"), options.args).catch(fail);
  const test = new LoadTest(game, options);
  process.once("SIGINT", () => test.stop.abort());
  try {
    await test.joinAll(host, tokenFor).catch(fail);
    return report(test, await test.play());
  } finally {
    await test.leaveAll();
  }
}
