import { Fault } from "../../base/errors.ts";
import { lend } from "../../schema/lend.ts";
import type { Lookups, MotionContext } from "../../schema/prediction.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { RoomLog } from "../core/log.ts";
import type { Transaction } from "../core/transaction.ts";
import type { Handle } from "../world/handle.ts";
import type { ReadonlySlots } from "../world/slots.ts";
import type { Connections } from "./connections.ts";
import { MoveLookups } from "./move-lookups.ts";
import type { ReplicationPort } from "./replication-port.ts";
import type { Seats } from "./seats.ts";

interface Needs {
  config: Config;
  clock: Clock;
  log: RoomLog;
  transaction: Transaction<Handle>;
  slots: ReadonlySlots;
  world: MotionContext["world"];
  seats: Seats;
  connections: Connections;
  replicator: ReplicationPort;
  game: Lookups<Handle>;
}

/** The phases of a tick that turn input into motion. */
export class Movement {
  private readonly lookups: MoveLookups;
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
    this.lookups = new MoveLookups(needs.transaction, needs.game);
  }

  /** Gives each connection its input for this tick. */
  stepInputs(): void {
    const { clock, connections, replicator } = this.needs;
    for (const connection of connections.all()) {
      const viewer = replicator.viewerOf(connection);
      connection.input.advance(clock.tickAtMs, viewer.avatarIsStill, viewer.hasLapsed(clock.nowMs));
    }
  }

  /**
   * Marks this tick's presses as spent. It comes after the jobs, so a connection that they dropped sends its press
   * again.
   */
  spendPresses(): void {
    const { seats, connections } = this.needs;
    for (const { input, seat } of connections.all()) if (input.press) seats.spendPress(seat, input.press[0]);
  }

  /** Steps each entity that has a `motion` once. */
  moveEntities(): void {
    const { config, log, transaction, slots } = this.needs;
    if (config.motion.size === 0) return;
    const context = this.context();
    let stepping: Handle | undefined;
    transaction.guardWrites({
      beforeWrite(entity) {
        if (entity !== stepping) throw new Fault("read_only", "motion may write only the entity that it is given.");
      },
    });
    transaction.restricted("volatile", () => {
      for (const table of slots.tables) {
        const motion = config.motion.get(table.name);
        if (!motion) continue;
        for (stepping of slots.handlesOf(table).all()) {
          try {
            transaction.refusePromise(motion(stepping, context));
          } catch (error) {
            log.report(`motion.${table.name}`, error);
          }
        }
      }
    });
    transaction.guardWrites(undefined);
  }

  /** Steps each avatar once, whatever its client has sent. */
  moveAvatars(): void {
    const { config, log, transaction, seats, connections } = this.needs;
    const { lookups } = this;
    const { move } = config;
    if (!move) return;
    const context = { ...this.context(), get: lookups.get, near: lookups.near };
    transaction.restricted("volatile", () => {
      for (const seat of seats.all()) {
        const { avatar } = seat;
        lookups.begin(seat);
        try {
          if (avatar) transaction.refusePromise(move(avatar, lend(connections.inputOf(seat)), context));
        } catch (error) {
          log.report("move", error, { playerId: seat.id });
        }
        const steered = lookups.end();
        const connection = connections.of(seat);
        if (connection) connection.steered = steered;
      }
    });
  }

  private context(): MotionContext {
    const { config, clock, world } = this.needs;
    return { dt: 1 / config.tickRate, tick: clock.tick, world };
  }
}
