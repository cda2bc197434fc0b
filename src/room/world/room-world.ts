import * as v from "valibot";
import { byName } from "../../schema/spec.ts";
import type { Box, Material, Model, Occupant, Point } from "../../voxel/types.ts";
import { VoxelWorld, type WorldOptions } from "../../voxel/world.ts";
import type { DurablePart } from "../core/durable.ts";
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

export const materialsShape = v.array(
  v.object({
    name: v.string(),
    solid: v.boolean(),
    fluid: v.boolean(),
    hazard: v.boolean(),
    opaque: v.boolean(),
    color: v.string(),
  }),
);
type StoredMaterials = v.InferOutput<typeof materialsShape>;

export function storeMaterials(materials: readonly Material[]): StoredMaterials {
  return materials.map(({ name, solid, fluid, hazard, opaque, color }) => ({
    name,
    solid,
    fluid,
    hazard,
    opaque,
    color,
  }));
}

/** A world's list of materials, which `paste` adds to. Stored chunks hold places in it, so none ever moves. */
export class MaterialList implements DurablePart<StoredMaterials> {
  readonly shape = materialsShape;
  private stored: readonly Material[];
  private readonly world: VoxelWorld;

  constructor(world: VoxelWorld) {
    this.world = world;
    this.stored = world.materials;
  }

  takeChanges(): StoredMaterials | undefined {
    return this.world.materials === this.stored ? undefined : this.snapshot();
  }

  snapshot(): StoredMaterials {
    this.stored = this.world.materials;
    return storeMaterials(this.stored);
  }

  apply(materials: StoredMaterials): void {
    this.world.setMaterials(Object.freeze(materials.map((material) => Object.freeze(material))));
    this.stored = this.world.materials;
  }

  /** After a deploy, takes on the game's materials by name. One that the game has dropped keeps its place. */
  upgrade(defined: readonly Material[]): void {
    const kept = this.world.materials.map((material) => byName(defined, material.name) ?? material);
    this.world.setMaterials(Object.freeze([...kept, ...defined.filter(({ name }) => !byName(kept, name))]));
  }
}
