import { RoomError } from "../../base/errors.ts";
import type { Block } from "../../voxel/block.ts";
import { chunkAt } from "../../voxel/keys.ts";
import type { Box, Material, Model, Occupant, Point } from "../../voxel/types.ts";
import { type ChunkSource, VoxelWorld } from "../../voxel/world.ts";

/**
 * A client's world. Only a predicted command can write to it, and all that such a guess writes is taken back before the
 * room's next frame is applied (PR1). Untyped code that tries any other write is told what to do instead.
 */
export class ReplicaWorld extends VoxelWorld {
  /** By key, the room's own blocks of the chunks that guesses have edited. */
  readonly #beneath = new Map<number, Block>();
  readonly #undo: (() => void)[] = [];
  /** While a guess runs, the chunks that it has edited. */
  #edited: Set<number> | undefined;

  constructor(materials: readonly Material[], bounds: Box | undefined, load: ChunkSource["load"]) {
    const beforeEdit = (key: number, current: () => Block) => this.#beforeEdit(key, current);
    super({ materials, bounds, source: { load, beforeEdit }, residentBytes: Infinity });
  }

  get beneathGuesses(): ReadonlyMap<number, Block> {
    return this.#beneath;
  }

  /** Lets a function write. If it throws, its writes are taken back. */
  guess<T>(run: () => T): T {
    const kept = this.#undo.length;
    const { materials } = this;
    this.#edited = new Set();
    try {
      this.#undo.push(() => this.materials !== materials && this.setMaterials(materials));
      return run();
    } catch (error) {
      this.takeBackGuesses(kept);
      throw error;
    } finally {
      this.#edited = undefined;
    }
  }

  takeBackGuesses(kept = 0): void {
    this.#edited = undefined;
    while (this.#undo.length > kept) this.#undo.pop()?.();
    if (kept === 0) this.#beneath.clear();
  }

  #beforeEdit(key: number, current: () => Block): void {
    if (!this.#edited || this.#edited.has(key)) return;
    const block = current();
    this.#edited.add(key);
    if (!this.#beneath.has(key)) this.#beneath.set(key, block);
    this.#undo.push(() => this.install(...chunkAt(key), block));
  }

  override place(entity: Occupant, boxes: readonly Box[], name: string): void {
    if (this.#edited) {
      const key = { type: entity.type, id: entity.id, generation: entity.generation };
      const before = this.overlay.of(key);
      this.#undo.push(() => super.place(key, before?.boxes ?? [], before?.name ?? "air"));
    }
    super.place(entity, boxes, name);
  }

  override set(x: number, y: number, z: number, name: string): void {
    this.#checkGuessing();
    super.set(x, y, z, name);
  }

  override fill(min: Point, max: Point, name: string): void {
    this.#checkGuessing();
    super.fill(min, max, name);
  }

  override paste(model: Model, at: Point): void {
    this.#checkGuessing();
    super.paste(model, at);
  }

  override occupy(entity: Occupant, boxes: readonly Box[], name: string): void {
    this.#checkGuessing();
    super.occupy(entity, boxes, name);
  }

  override vacate(entity: Occupant): void {
    this.#checkGuessing();
    super.vacate(entity);
  }

  #checkGuessing(): void {
    if (!this.#edited) throw new RoomError("read_only", "A client's world is read-only. Change it with a command.");
  }
}
