import * as v from "valibot";
import { byName } from "../../schema/spec.ts";
import { countShape } from "../../storage/shapes.ts";
import type { Material } from "../../voxel/types.ts";
import type { VoxelWorld } from "../../voxel/world.ts";
import type { DurablePart, PagedCollection } from "../core/durable.ts";

export const materialShape = v.object({
  name: v.string(),
  solid: v.boolean(),
  fluid: v.boolean(),
  hazard: v.boolean(),
  opaque: v.boolean(),
  color: v.string(),
});
type StoredMaterial = v.InferOutput<typeof materialShape>;

export function storeMaterial({ name, solid, fluid, hazard, opaque, color }: Material): StoredMaterial {
  return { name, solid, fluid, hazard, opaque, color };
}

/** The list from the id `from` on. */
type Patch = { from: number; materials: StoredMaterial[] };

/** A world's list of materials, which `paste` adds to. Stored chunks hold places in it, so none ever moves. */
export class MaterialList implements DurablePart<Patch> {
  readonly shape = v.object({ from: countShape, materials: v.array(materialShape) });
  readonly collections: { materials: PagedCollection<StoredMaterial> };
  private journalled: readonly Material[];
  private firstUnsaved = Infinity;
  private readonly world: VoxelWorld;

  constructor(world: VoxelWorld) {
    this.world = world;
    this.journalled = world.materials;
    this.collections = {
      materials: {
        shape: materialShape,
        keys: () => world.materials.keys(),
        takeUnsavedKeys: () => this.takeUnsavedIds(),
        store: (id) => storeMaterial(world.materials[id]),
        load: (items) => this.replace(Array.from(items, ([, material]) => material)),
      },
    };
  }

  takeChanges(): Patch | undefined {
    const { materials } = this.world;
    const from = materials === this.journalled ? -1 : materials.findIndex((each, id) => each !== this.journalled[id]);
    this.journalled = materials;
    if (from < 0) return undefined;
    this.firstUnsaved = Math.min(this.firstUnsaved, from);
    return { from, materials: materials.slice(from).map(storeMaterial) };
  }

  apply({ from, materials }: Patch): void {
    this.firstUnsaved = Math.min(this.firstUnsaved, from);
    this.replace([...this.world.materials.slice(0, from), ...materials]);
  }

  private takeUnsavedIds(): number[] {
    const ids = this.firstUnsaved < Infinity ? [...this.world.materials.keys()].slice(this.firstUnsaved) : [];
    this.firstUnsaved = Infinity;
    return ids;
  }

  private replace(materials: Material[]): void {
    this.world.setMaterials(Object.freeze(materials.map((material) => Object.freeze(material))));
    this.journalled = this.world.materials;
  }

  /** After a deploy, takes on the game's materials by name. One that the game has dropped keeps its place. */
  upgrade(defined: readonly Material[]): void {
    const kept = this.world.materials.map((material) => byName(defined, material.name) ?? material);
    this.world.setMaterials(Object.freeze([...kept, ...defined.filter(({ name }) => !byName(kept, name))]));
  }
}
