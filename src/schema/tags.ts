import type { Box, Point } from "../voxel/types.ts";
import { isPublic, type NamedSpec, type Spec } from "./spec.ts";

/** An entity's parent, and its place as seen from there. */
export interface ParentLink {
  readonly id: number;
  readonly generation: number;
  readonly offset: Point;
}

/**
 * What any entity has beside its game's fields. It is kept as one more field after them, so it is rolled back,
 * stored and replicated by the same code as they are. An entity with none of it holds undefined.
 */
export interface EntityTags {
  readonly ownerId: string | undefined;
  /** The team in force: the entity's own, or else its owner's. */
  readonly team: string | undefined;
  readonly ownTeam: boolean;
  readonly overlay: { readonly material: string; readonly boxes: readonly Box[] } | undefined;
  readonly attachment: ParentLink | undefined;
}

export const NO_TAGS: EntityTags = {
  ownerId: undefined,
  team: undefined,
  ownTeam: false,
  overlay: undefined,
  attachment: undefined,
};

/** Tells a client that an entity is held in its place, and not by what. No entity has the generation 0. */
export const UNSEEN_PARENT: ParentLink = { id: 0, generation: 0, offset: [0, 0, 0] };

const optional = (of: Spec): Spec => ({ kind: "optional", of });
const struct = (fields: Record<string, Spec>): Spec => ({
  kind: "struct",
  fields: Object.entries(fields).map(([name, spec]) => ({ name, ...spec })),
});
const text: Spec = { kind: "string", max: 1024 };
const point: Spec = { kind: "list", max: 3, of: { kind: "int", min: -(2 ** 31), max: 2 ** 31 } };
const boxes: Spec = { kind: "list", max: 65_536, of: struct({ min: point, max: point }) };
const overlay = optional(struct({ material: text, boxes }));

const keyPart: Spec = { kind: "int", min: 0, max: 2 ** 32 };
const offset: Spec = { kind: "list", max: 3, of: { kind: "float" } };
const attachment = optional(struct({ id: keyPart, generation: keyPart, offset }));
const firstMembers = { ownerId: optional(text), team: optional(text), ownTeam: { kind: "bool" }, overlay } as const;

export const TAGS: NamedSpec = { name: "$tags", ...optional(struct({ ...firstMembers, attachment })) };
/** As storage format 1 and `edgeroom.1` have them. */
export const FIRST_TAGS: NamedSpec = { name: TAGS.name, ...optional(struct(firstMembers)) };

/** Whether offsets turn with a parent's `yaw`. A child's place would give away one that not everyone may see (DS2). */
export function turnsWith(yaw: Spec | undefined): boolean {
  return yaw !== undefined && isPublic(yaw) && ["angle", "fixed", "float", "int"].includes(yaw.kind);
}

/** Where an attached entity is. Its offset turns about the vertical, so that a `yaw` of a quarter turn takes +z to +x. */
export function placeOn([x, y, z]: Point, yaw: number, [dx, dy, dz]: Point): Point {
  const [sin, cos] = [Math.sin(yaw), Math.cos(yaw)];
  return [x + dx * cos + dz * sin, y + dy, z + dz * cos - dx * sin];
}
