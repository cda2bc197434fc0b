import type { EntityTags } from "../../schema/tags.ts";
import type { VoxelWorld } from "../../voxel/world.ts";
import type { Handle } from "./handle.ts";

/** Keeps the voxel world in step with entities' overlays, and knows which of them the spatial grid cannot find. */
export class Overlays {
  private readonly placed = new Set<Handle>();
  private readonly farReaching = new Set<Handle>();
  private readonly world: () => VoxelWorld;

  constructor(world: () => VoxelWorld) {
    this.world = world;
  }

  get any(): boolean {
    return this.placed.size > 0;
  }

  /** The entities whose overlay may reach further from them than a cell of the grid. */
  get sprawling(): ReadonlySet<Handle> {
    return this.farReaching;
  }

  set(handle: Handle, overlay: EntityTags["overlay"]): void {
    if (overlay) {
      this.world().place(handle, overlay.boxes, overlay.material);
      this.placed.add(handle);
      this.farReaching.add(handle);
    } else {
      this.world().remove(handle);
      this.placed.delete(handle);
      this.farReaching.delete(handle);
    }
  }

  /** Works out again whether a live entity's overlay sprawls, after either has moved. */
  measure(handle: Handle): void {
    const { $table: table, $row: row } = handle;
    const boxes = table.tags[row]?.overlay?.boxes;
    if (!boxes || !table.position) return;
    const [x, z] = [table.position.x.exact[row], table.position.z.exact[row]];
    const reaches = boxes.map(({ min, max }) =>
      Math.hypot(Math.max(x - min[0], max[0] + 1 - x), Math.max(z - min[2], max[2] + 1 - z)),
    );
    if (Math.max(...reaches) > table.position.grid.cellSize) this.farReaching.add(handle);
    else this.farReaching.delete(handle);
  }
}
