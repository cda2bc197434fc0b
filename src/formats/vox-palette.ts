import { RoomError, show } from "../base/errors.ts";
import { isColor } from "../voxel/materials.ts";
import type { Material } from "../voxel/types.ts";

const PALETTE_SIZE = 255;
/** More than any squared distance between colours, so that glass goes to glass wherever there is some. */
const GLASS_DISTANCE = 3 * 256 ** 2;

/** What a .vox keeps of a material. */
export interface Swatch {
  readonly rgb: readonly number[];
  readonly glass: boolean;
  cells: number;
  /** The palette entry that stands for it, from 1, and how far off that is. */
  index: number;
  error: number;
}

/** Gathers the colours of a model's cells, and fits them into 255 entries. */
export class VoxPalette {
  private readonly swatches = new Map<string, Swatch>();
  private readonly byMaterial = new WeakMap<Material, Swatch>();

  swatchOf(material: Material): Swatch {
    return this.byMaterial.get(material) ?? this.add(material);
  }

  /**
   * The entries in order. Each is the colour that is worst served by those before it, weighted by its cells, so
   * common colours and rare but distinct ones stay exact. Any left over take the nearest entry.
   */
  choose(): Swatch[] {
    const swatches = [...this.swatches.values()];
    const chosen: Swatch[] = [];
    while (chosen.length < Math.min(PALETTE_SIZE, swatches.length)) {
      const next = swatches.reduce((a, b) => (b.cells * b.error > a.cells * a.error ? b : a));
      chosen.push(next);
      for (const swatch of swatches) {
        const error = distance(swatch, next);
        if (error >= swatch.error) continue;
        swatch.error = error;
        swatch.index = chosen.length;
      }
    }
    return chosen;
  }

  private add(material: Material): Swatch {
    const { name, color, opaque } = material;
    if (!isColor(color)) {
      throw new RoomError("invalid_value", `The color of ${show(name)} is ${show(color)}: write it as "#rrggbb".`);
    }
    const key = `${color.toLowerCase()} ${!opaque}`;
    const rgb = [1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16));
    const swatch = this.swatches.get(key) ?? { rgb, glass: !opaque, cells: 0, index: 0, error: 2 * GLASS_DISTANCE };
    this.swatches.set(key, swatch);
    this.byMaterial.set(material, swatch);
    return swatch;
  }
}

function distance(a: Swatch, b: Swatch): number {
  const colour = (a.rgb[0] - b.rgb[0]) ** 2 + (a.rgb[1] - b.rgb[1]) ** 2 + (a.rgb[2] - b.rgb[2]) ** 2;
  return a.glass === b.glass ? colour : colour + GLASS_DISTANCE;
}
