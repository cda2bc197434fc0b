import type { MoveContext } from "../../schema/game.ts";
import { lend } from "../../schema/lend.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { RoomLog } from "../core/log.ts";
import type { Transaction } from "../core/transaction.ts";
import type { Connections } from "./connections.ts";
import type { ReplicationPort } from "./replication-port.ts";
import type { Seats } from "./seats.ts";

interface Needs {
  config: Config;
  clock: Clock;
  log: RoomLog;
  transaction: Transaction;
  world: MoveContext["world"];
  seats: Seats;
  connections: Connections;
  replicator: ReplicationPort;
}

/** The three phases of a tick that turn input into motion. */
export class Movement {
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** Gives each connection its input for this tick. */
  stepInputs(): void {
    const { clock, connections, replicator } = this.needs;
    for (const connection of connections.all()) {
      const viewer = replicator.viewerOf(connection);
      connection.input.advance(clock.tickAtMs, viewer.avatarIsStill, viewer.hasLapsed(clock.nowMs));
    }
  }

  /** Only once the connections are settled for the tick: the press of one that was dropped meanwhile is sent again. */
  spendPresses(): void {
    const { seats, connections } = this.needs;
    for (const { input, seat } of connections.all()) if (input.press) seats.spendPress(seat, input.press[0]);
  }

  /** Steps each avatar once, whatever its client has sent. */
  moveAvatars(): void {
    const { config, clock, log, transaction, world, seats, connections } = this.needs;
    const { move } = config;
    if (!move) return;
    const context = { dt: 1 / config.tickRate, tick: clock.tick, world };
    transaction.restricted("volatile", () => {
      for (const seat of seats.all()) {
        const { avatar } = seat;
        try {
          if (avatar) transaction.refusePromise(move(avatar, lend(connections.inputOf(seat)), context));
        } catch (error) {
          log.report("move", error, { playerId: seat.id });
        }
      }
    });
  }
}
