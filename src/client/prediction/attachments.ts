import { CLIENT_LIMITS } from "../../base/client-limits.ts";
import type { Values } from "../../base/data.ts";
import { byName } from "../../schema/spec.ts";
import { placeOn } from "../../schema/tags.ts";
import type { ReplicaEntities } from "../replica/entities.ts";
import type { ReplicaEntity } from "../replica/entity.ts";

/**
 * Where an attached entity is, given the numbers of each entity above it (PR3). Undefined if this client does not have
 * its parent. The depth is bounded here too, since records that a budget has held back can leave a cycle for a moment.
 */
export function attachedPlace(
  entities: ReplicaEntities,
  child: ReplicaEntity,
  numbersOf: (parent: ReplicaEntity) => Values,
  depth: number = CLIENT_LIMITS.attachmentDepth,
): { x: number; y: number; z: number } | undefined {
  const attachment = child.tags?.attachment;
  const parent = attachment && depth > 0 ? entities.shownAs(attachment) : undefined;
  if (!attachment || !parent) return undefined;
  const numbers = numbersOf(parent);
  const from = attachedPlace(entities, parent, numbersOf, depth - 1) ?? numbers;
  const isPublic = (byName(parent.type.fields, "yaw")?.spec.visibleTo ?? "everyone") === "everyone";
  const yaw = isPublic && typeof numbers.yaw === "number" ? numbers.yaw : 0;
  const [x, y, z] = placeOn([Number(from.x), Number(from.y), Number(from.z)], yaw, attachment.offset);
  return { x, y, z };
}
