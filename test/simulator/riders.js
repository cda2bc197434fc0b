// PR3, for the room's entities and for a client's poses alike. It shares no code with the product.
import assert from "node:assert/strict";

export function auditRider(child, parent, [right, up, ahead], describe, within = 1e-6) {
  const { x, y, z, yaw = 0 } = parent;
  const [sin, cos] = [Math.sin(yaw), Math.cos(yaw)];
  const off = Math.hypot(
    x + right * cos + ahead * sin - child.x,
    y + up - child.y,
    z + ahead * cos - right * sin - child.z,
  );
  if (!(off <= within)) assert.fail(`PR3: ${describe()} is ${off} from its place on its parent`);
}

/**
 * Draws all that a client shows. `linkOf` gives an entity's `{ parent, offset }`, if the client has its parent. Returns
 * how many riders it has checked.
 */
export function auditPoses(client, entities, linkOf, where) {
  const poses = new Map(entities.map((entity) => [entity, client.pose(entity)]));
  let riders = 0;
  for (const [entity, pose] of poses) {
    const describe = () => `for ${where}, the pose of ${entity.type} ${entity.id}`;
    if (!Number.isFinite(pose.x + pose.y + pose.z)) assert.fail(`PR2: ${describe()} is ${JSON.stringify(pose)}`);
    const link = linkOf(entity);
    if (!link || leadsInCircle(entity, linkOf)) continue;
    auditRider(pose, poses.get(link.parent), link.offset, describe);
    riders++;
  }
  return riders;
}

/** Records that a budget holds back can leave a client with a cycle for a moment. */
function leadsInCircle(entity, linkOf) {
  const passed = new Set();
  for (let above = entity; above; above = linkOf(above)?.parent) {
    if (passed.has(above)) return true;
    passed.add(above);
  }
  return false;
}
