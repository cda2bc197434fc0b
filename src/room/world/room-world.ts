import type { Box, Model, Occupant, Point } from "../../voxel/types.ts";
import { VoxelWorld, type WorldOptions } from "../../voxel/world.ts";
import type { Transaction } from "../core/transaction.ts";
import type { Entities } from "./entities.ts";

/** `room.world`. An overlay is part of its entity, so it is stored, rolled back and sent with it (VX4). */
export class RoomWorld extends VoxelWorld {
  readonly #entities: Entities;
  readonly #transaction: Transaction;

  constructor(entities: Entities, transaction: Transaction, options: WorldOptions) {
    super(options);
    this.#entities = entities;
    this.#transaction = transaction;
  }

  override occupy(entity: Occupant, boxes: readonly Box[], name: string): void {
    const handle = this.#entities.require(entity, "occupy");
    const checked = this.checkOverlay(boxes, name);
    this.#entities.setTags(handle, { overlay: checked.length > 0 ? { material: name, boxes: checked } : undefined });
  }

  override vacate(entity: Occupant): void {
    const handle = this.#entities.find(entity, "vacate");
    if (handle) this.#entities.setTags(handle, { overlay: undefined });
  }

  override paste(model: Model, at: Point): void {
    const { materials } = this;
    super.paste(model, at);
    if (this.materials !== materials) this.#transaction.record(() => this.setMaterials(materials));
  }
}
