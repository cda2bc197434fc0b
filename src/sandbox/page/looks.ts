// How each material is drawn. It is worked out from the material's predicates, so imported ones need no entry here.
import type { Material } from "edgeroom/voxel";
import { Color } from "three";
import { type Pattern, patternIndex } from "./patterns.ts";

export type DrawLayer = "solid" | "glass" | "water" | "lava";

export interface Look {
  /** Undefined for what is not a cube: air, and small things such as imported torches and flowers. */
  layer: DrawLayer | undefined;
  sprig: boolean;
  /** Whether it hides the faces behind it, and darkens the corners around it. */
  covers: boolean;
  grassy: boolean;
  color: Color;
  pattern: number;
}

const PATTERNS_BY_NAME: [RegExp, Pattern][] = [
  [/glass/, "pane"],
  [/planks/, "boards"],
  [/brick|slate/, "bricks"],
  [/log/, "bark"],
  [/leaves|blossom/, "foliage"],
  [/grass|dirt|sand|stone|basalt/, "grain"],
];

function layerOf({ name, solid, fluid, hazard, opaque }: Material): DrawLayer | undefined {
  if (fluid) return hazard ? "lava" : "water";
  if (!opaque && /glass|ice/.test(name)) return "glass";
  return solid || opaque ? "solid" : undefined;
}

export function lookOf(material: Material): Look {
  const layer = layerOf(material);
  return {
    layer,
    sprig: !layer && material.name !== "air",
    covers: layer === "solid" || layer === "lava",
    grassy: material.name === "grass",
    color: new Color(material.name === "air" ? "#000000" : material.color),
    pattern: patternIndex(PATTERNS_BY_NAME.find(([words]) => words.test(material.name))?.[1] ?? "smooth"),
  };
}
