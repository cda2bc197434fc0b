import type { Box, Model, Occupant, Point } from "../../voxel/types.ts";
import { VoxelWorld, type WorldOptions } from "../../voxel/world.ts";
import type { RoomState } from "../state.ts";

/** `room.world`. An overlay is part of its entity, so it is stored, rolled back and sent with it (VX4). */
export class RoomWorld extends VoxelWorld {
  readonly #state: RoomState;

  constructor(state: RoomState, options: WorldOptions) {
    super(options);
    this.#state = state;
  }

  override occupy(entity: Occupant, boxes: readonly Box[], name: string): void {
    const handle = this.#state.require(entity, "occupy");
    const checked = this.checkOverlay(boxes, name);
    this.#state.tagging.change(handle, {
      overlay: checked.length > 0 ? { material: name, boxes: checked } : undefined,
    });
  }

  override vacate(entity: Occupant): void {
    const handle = this.#state.find(entity, "vacate");
    if (handle) this.#state.tagging.change(handle, { overlay: undefined });
  }

  override paste(model: Model, at: Point): void {
    const { materials } = this;
    super.paste(model, at);
    if (this.materials !== materials) this.#state.changes.record(() => this.setMaterials(materials));
  }
}
