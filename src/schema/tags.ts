import type { Box } from "../voxel/types.ts";
import type { NamedSpec, Spec } from "./spec.ts";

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
}

export const NO_TAGS: EntityTags = { ownerId: undefined, team: undefined, ownTeam: false, overlay: undefined };

const optional = (of: Spec): Spec => ({ kind: "optional", of });
const struct = (fields: Record<string, Spec>): Spec => ({
  kind: "struct",
  fields: Object.entries(fields).map(([name, spec]) => ({ name, ...spec })),
});
const text: Spec = { kind: "string", max: 1024 };
const point: Spec = { kind: "list", max: 3, of: { kind: "int", min: -(2 ** 31), max: 2 ** 31 } };
const boxes: Spec = { kind: "list", max: 65_536, of: struct({ min: point, max: point }) };
const overlay = optional(struct({ material: text, boxes }));

export const TAGS: NamedSpec = {
  name: "$tags",
  ...optional(struct({ ownerId: optional(text), team: optional(text), ownTeam: { kind: "bool" }, overlay })),
};
