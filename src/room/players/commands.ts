// Commands take effect exactly once (CM2). A client numbers them, and sends again all that are unanswered after every
// snapshot. The room runs only the number that is next, and commits that number and the result together with whatever
// the handler wrote. So after any crash a command has either run and left its result, or not run at all.

import type { Values } from "../../base/data.ts";
import { RoomError, show } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { packBriefly } from "../../base/msgpack.ts";
import type { Packed } from "../../base/unpack.ts";
import { WORK, type WorkMeter } from "../../base/work.ts";
import type { Result, SpawnedKey } from "../../protocol/frames.ts";
import type { ReceivedCommand } from "../../protocol/messages.ts";
import { showAs } from "../../protocol/wire-1/schema.ts";
import { flattenMaps } from "../../schema/maps.ts";
import { byName } from "../../schema/spec.ts";
import { checkValue } from "../../schema/values.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { FairQueue, Job } from "../core/fair-queue.ts";
import type { RoomLog } from "../core/log.ts";
import type { RoomMetadata } from "../core/metadata.ts";
import { briefly } from "../core/refusals.ts";
import type { Transaction } from "../core/transaction.ts";
import type { Handlers } from "../jobs/handlers.ts";
import type { Handle } from "../world/handle.ts";
import type { Connection } from "./connection.ts";
import type { Connections } from "./connections.ts";
import { EarlyCommands } from "./early-commands.ts";
import type { ReplicationPort } from "./replication-port.ts";
import type { Seat } from "./seat.ts";
import type { Seats } from "./seats.ts";

export interface CommandsArrival {
  kind: "commands";
  connection: Connection;
  commands: readonly ReceivedCommand[];
}

export interface CommandCallbacks {
  command(name: string, seat: Seat, args: Values): unknown;
}

interface Needs {
  config: Config;
  clock: Clock;
  log: RoomLog;
  transaction: Transaction;
  metadata: RoomMetadata;
  work: WorkMeter;
  jobs: FairQueue;
  handlers: Handlers;
  seats: Seats;
  connections: Connections;
  replicator: ReplicationPort;
  game: CommandCallbacks;
}

/** Lines up each connection's commands as jobs, runs them in order, and records their results. */
export class Commands {
  private readonly resultBytes = new WeakMap<Result, number>();
  private readonly early = new EarlyCommands();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** Whether any command is waiting for its step. */
  get anyEarly(): boolean {
    return !this.early.isEmpty;
  }

  submit({ connection, commands }: CommandsArrival): void {
    const { nowMs } = this.needs.clock;
    this.lineUp(
      connection,
      commands.filter((command) => !this.early.keep(connection, command, nowMs)),
    );
  }

  /** Submits the commands whose step has come. */
  submitDue(): void {
    const { early } = this;
    if (early.isEmpty) return;
    for (const connection of early.connections())
      this.lineUp(connection, early.takeDue(connection, this.needs.clock.nowMs));
  }

  /** Submits all of a connection's early commands, since its exit has to come after all that its client sent. */
  submitEarly(connection: Connection): void {
    this.lineUp(connection, this.early.takeDue(connection, Infinity));
  }

  private lineUp(connection: Connection, commands: readonly ReceivedCommand[]): void {
    for (const command of commands) this.needs.jobs.submit(connection.line, this.jobFor(connection, command));
  }

  /** After a transfer has failed, runs the commands that waited for it, ahead of any that have come since. */
  resume(connection: Connection): void {
    const deferred = connection.waiting.takeDeferred().map((command) => this.jobFor(connection, command));
    this.needs.jobs.putFirst(connection.line, deferred);
  }

  private jobFor(connection: Connection, command: ReceivedCommand): Job {
    const { metadata } = this.needs;
    const { seat } = connection;
    return {
      spender: { claimant: seat.id, handler: `commands.${command[1]}` },
      name: () => `command ${seat.client}.${command[0]}`,
      run: (refusal) => this.runIfNext(connection, command, refusal),
      heldBy: () => (this.hasUnreadResults(seat) && !connection.exit ? "unacknowledgedBytes" : undefined),
      isFree: () =>
        this.isCutOff(connection) ||
        command[0] !== seat.sequence + 1 ||
        !!(metadata.closing ?? seat.ending ?? seat.profile.departure),
    };
  }

  /** A client whose socket has closed will send its commands again, so they need not wait for it to read. */
  private isCutOff(connection: Connection): boolean {
    if (connection.exit === "disconnect" && this.hasUnreadResults(connection.seat)) return true;
    return !this.needs.connections.isCurrent(connection) || connection.closeReason !== undefined;
  }

  /** Results are kept until they are acknowledged, so a client that does not read them cannot have ever more. */
  private hasUnreadResults({ results }: Seat): boolean {
    let bytes = 0;
    for (const result of results) {
      const [, code, value] = result;
      if (code !== null || (typeof value !== "object" && typeof value !== "string")) continue;
      if (!this.resultBytes.has(result)) this.resultBytes.set(result, packBriefly(value).length);
      bytes += this.resultBytes.get(result) ?? 0;
    }
    return bytes > this.needs.config.limits.unacknowledgedBytes;
  }

  private runIfNext(connection: Connection, command: ReceivedCommand, refusal: RoomError | undefined): void {
    const { log, seats } = this.needs;
    const { seat } = connection;
    const [sequence] = command;
    if (seat.profile.departure && sequence > seat.sequence && !this.isCutOff(connection)) {
      connection.waiting.defer(command);
      return;
    }
    connection.waiting.remove(sequence);
    if (this.isCutOff(connection)) {
      log.reject("old_connection");
    } else if (sequence <= seat.sequence) {
      // Its result has gone out on this connection already, with the snapshot if not later.
      log.reject("duplicate");
    } else if (sequence > seat.sequence + 1) {
      // On its next socket the client sends again all that is unanswered.
      log.reject("sequence");
      const problem = `Command ${sequence} came where ${seat.sequence + 1} was next. Number them with no gaps.`;
      connection.closeAfterFrame(new RoomError("command_gap", problem));
    } else {
      // Nobody will read those of a client that is leaving.
      if (connection.exit === "leave" && this.hasUnreadResults(seat)) seats.acknowledgeResults(seat, seat.sequence);
      seats.addResult(seat, refusal ? [sequence, refusal.code, refusal.message] : this.answer(connection, command));
    }
  }

  private answer(connection: Connection, [sequence, name, given, drawnTick, step]: ReceivedCommand): Result {
    try {
      const { value, spawned } = connection.asOfTick(drawnTick, () => this.call(connection, name, given));
      const keys = step === undefined ? [] : this.keysShown(connection.seat, spawned);
      return keys.length > 0 ? [sequence, null, value, keys] : [sequence, null, value];
    } catch (error) {
      return [sequence, ...briefly(this.needs.handlers.refusal(`commands.${name}`, error))];
    }
  }

  private keysShown(seat: Seat, spawned: readonly Handle[]): SpawnedKey[] {
    const shown = spawned.values().filter((handle) => handle.alive && this.needs.replicator.discloses(seat, handle));
    return Array.from(shown.take(LIMITS.predictedSpawns), ({ type, id, generation }) => [type, id, generation]);
  }

  private call(connection: Connection, name: string, given: Packed): { value: unknown; spawned: readonly Handle[] } {
    const { config, transaction, metadata, work, handlers, replicator, game } = this.needs;
    const { seat } = connection;
    const rule = config.commands.get(name);
    metadata.checkOpen();
    if (seat.ending) throw seat.ending;
    if (!rule) throw new RoomError("unknown_command", `This room has no command ${show(name)}.`);
    work.units += given.values * WORK.argumentValue + given.byteLength * WORK.argumentByte;
    const named: Handle[] = [];
    const args = handlers.liveArguments(rule.args, given.unpack(), name, (handle) => {
      named.push(handle);
      return replicator.discloses(seat, handle);
    });
    const cause = { kind: "command", name, playerId: seat.id, args } as const;
    const { value, written } = handlers.runForCaller(
      { where: `commands.${name}`, playerId: seat.id, cause },
      (running) => {
        const returned = game.command(name, seat, args);
        transaction.refusePromise(returned);
        const checked = rule.returns ? checkValue(rule.returns, returned, `The result of ${name}`) : undefined;
        const { schema } = config.wires[connection.protocol];
        const shown = schema === config.schema ? checked : showAs(byName(schema.commands, name)?.returns, checked);
        const value = flattenMaps(shown);
        running.budget.spendBytes(packBriefly(value).length);
        return { value, written: running };
      },
    );
    // The result was worked out from the named entities as they are now, so the caller is shown them too (CM3).
    const ids = [...named, ...written.rows].map(({ id }) => id);
    replicator.viewerOf(connection).promise(ids, written.chunks);
    return { value, spawned: written.spawned };
  }
}
