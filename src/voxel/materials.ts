import { CLIENT_LIMITS } from "../base/client-limits.ts";
import { Fault, RoomError, show } from "../base/errors.ts";
import type { Material, MaterialOptions } from "./types.ts";

export const SOLID = 1;
export const FLUID = 2;
export const HAZARD = 4;
export const OPAQUE = 8;
/** Solid because of an overlay. `SOLID` is kept for static cells, so that a verdict can tell a door from a wall. */
export const DYNAMIC = 16;
/** In a chunk that is loading or corrupt. */
export const UNKNOWN = 32;

const FLAG_NAMES = ["solid", "fluid", "hazard", "opaque"] as const;

/** Whether a value is a colour, written `#rrggbb`. */
export function isColor(value: unknown): boolean {
  return typeof value === "string" && /^#[0-9a-f]{6}$/i.test(value);
}

/** A frozen material with the defaults filled in. Throws `invalid_definition`. */
export function defineMaterial(name: string, options: MaterialOptions): Material {
  const refuse = (problem: string) => new RoomError("invalid_definition", `Material ${show(name)} ${problem}`);
  if (typeof name !== "string" || name === "") throw refuse("needs a name");
  if (typeof options !== "object" || options === null) throw refuse("must be an object, such as { solid: true }");
  const { solid = false, fluid = false, hazard = false, opaque = false, color = "#808080" } = options;
  const material = { name, solid, fluid, hazard, opaque, color };
  for (const flag of FLAG_NAMES) {
    if (typeof material[flag] !== "boolean") throw refuse(`needs true or false for ${flag}`);
  }
  if (!isColor(color)) {
    throw refuse(`needs a color like "#8a8a8a", not ${show(color)}`);
  }
  return Object.freeze(material);
}

/** A game's materials by id, with air first. Throws `invalid_definition`. */
export function defineMaterials(options: Record<string, MaterialOptions>): Material[] {
  const refuse = (problem: string) => new RoomError("invalid_definition", problem);
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw refuse("materials must be an object, such as { stone: { solid: true } }");
  }
  const entries = Object.entries(options);
  if (entries.length >= CLIENT_LIMITS.materials)
    throw refuse(`A world has at most ${CLIENT_LIMITS.materials} materials`);
  const defined = entries.map(([name, given]) => {
    if (name === "air") throw refuse('The material "air" is built in: leave it out');
    const material = defineMaterial(name, given);
    const stray = Object.keys(given).find((key) => !Object.hasOwn(material, key));
    if (stray)
      throw refuse(`Material ${show(name)} has no option ${show(stray)}: use ${FLAG_NAMES.join(", ")} or color`);
    return material;
  });
  return [defineMaterial("air", { color: "#000000" }), ...defined];
}

/** One version of a world's materials, indexed for the queries. */
export class MaterialTable {
  /** A copy, since the list that users see may be frozen, and V8 indexes frozen arrays slowly. */
  readonly byId: readonly Readonly<Material>[];
  /** The predicate bits, by id. */
  readonly flags: Uint8Array;
  readonly ids: ReadonlyMap<string, number>;
  /** Edits come in runs of one material. */
  private lastName = "air";
  private lastId = 0;

  constructor(materials: readonly Material[]) {
    this.byId = [...materials];
    this.flags = Uint8Array.from(materials, (material) =>
      FLAG_NAMES.reduce((flags, name, bit) => flags | (material[name] ? 1 << bit : 0), 0),
    );
    this.ids = new Map(materials.map((material, id) => [material.name, id]));
  }

  idOf(name: string): number {
    if (name === this.lastName) return this.lastId;
    const id = this.ids.get(name);
    if (id === undefined) throw noSuchMaterial(name);
    this.lastName = name;
    this.lastId = id;
    return id;
  }
}

function noSuchMaterial(name: string): RoomError {
  return new Fault("invalid_value", `There is no material ${show(name)}: add it to the game's materials`);
}
