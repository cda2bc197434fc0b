import { Fault } from "../../base/errors.ts";
import type { Lookups } from "../../schema/prediction.ts";
import type { Transaction, WriteGuard } from "../core/transaction.ts";
import type { Handle } from "../world/handle.ts";
import type { Steered } from "./connection.ts";
import type { Seat } from "./seat.ts";

/**
 * The `get` and `near` of `move`, for one player at a time. Once either has given an entity, the writes of that call are
 * watched: kept to what the player owns, and noted for its client (PR2). A `move` that uses neither pays for none of it.
 */
export class MoveLookups implements WriteGuard<Handle> {
  private seat: Seat | undefined;
  private steered: { written: Set<Handle>; read: Set<Handle> } | undefined;
  private readonly transaction: Transaction<Handle>;
  private readonly lookups: Lookups<Handle>;

  constructor(transaction: Transaction<Handle>, lookups: Lookups<Handle>) {
    this.transaction = transaction;
    this.lookups = lookups;
  }

  begin(seat: Seat): void {
    this.seat = seat;
  }

  end(): Steered | undefined {
    const { steered } = this;
    if (steered) this.transaction.guardWrites(undefined);
    this.seat = this.steered = undefined;
    return steered;
  }

  readonly get: Lookups<Handle>["get"] = (ref) => {
    const entity = this.lookups.get(ref);
    if (entity) this.noteRead(entity);
    return entity;
  };

  readonly near: Lookups<Handle>["near"] = (point, radius, type) => {
    const entities = this.lookups.near(point, radius, type);
    for (const entity of entities) this.noteRead(entity);
    return entities;
  };

  private noteRead(entity: Handle): void {
    if (!this.seat || entity === this.seat.avatar) return;
    if (!this.steered) this.transaction.guardWrites(this);
    this.steered ??= { written: new Set(), read: new Set() };
    this.steered.read.add(entity);
  }

  beforeWrite(entity: Handle): void {
    if (entity === this.seat?.avatar) return;
    if (entity.ownerId !== this.seat?.id) {
      throw new Fault("read_only", `move may write only what its player owns, which this ${entity.type} is not.`);
    }
    this.steered?.written.add(entity);
  }
}
