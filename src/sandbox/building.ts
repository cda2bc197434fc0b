// Building, digging and the door. A page runs these too, to predict them.
import { RoomError } from "edgeroom";
import type { Box } from "edgeroom/voxel";
import { checkReach, checkVacant } from "./checks.ts";
import { BAG_KINDS, type BlockName } from "./game.ts";
import { intrudes, type Position, pointOf, REACH } from "./space.ts";
import type { Door, Hero, Sandbox, SharedSandbox } from "./types.ts";
import { BOUNDS, DOORWAY } from "./village.ts";

const LONGEST_MAP_KEY = 512;

const DOOR_FRAME: Box = {
  min: [DOORWAY.min[0] - 1, DOORWAY.min[1] - 1, DOORWAY.min[2]],
  max: [DOORWAY.max[0] + 1, DOORWAY.max[1] + 1, DOORWAY.max[2]],
};

function checkEditable(hero: Hero, { x, y, z }: Position): void {
  checkReach(hero, { x: x + 0.5, y: y + 0.5, z: z + 0.5 }, REACH.block);
  if (y <= BOUNDS.min[1]) throw new RoomError("protected", "The bottom of the world stays as it is.");
  if (intrudes({ min: [x, y, z], max: [x + 1, y + 1, z + 1] }, DOOR_FRAME)) {
    throw new RoomError("protected", "The door needs its frame.");
  }
}

export function build(room: SharedSandbox, hero: Hero, cell: Position, block: BlockName): void {
  checkEditable(hero, cell);
  if (room.world.get(cell.x, cell.y, cell.z)?.solid) throw new RoomError("occupied", "There is a block there already.");
  checkVacant(room, { min: pointOf(cell), max: pointOf(cell) });
  room.world.set(cell.x, cell.y, cell.z, block);
}

/** An import can bring any number of materials, with any names. One that the bag cannot hold can still be dug. */
function collect({ bag }: Hero, material: string): void {
  const fits = bag.has(material) || (bag.size < BAG_KINDS && material.length <= LONGEST_MAP_KEY);
  if (fits) bag.set(material, (bag.get(material) ?? 0) + 1);
}

export function dig(room: SharedSandbox, hero: Hero, cell: Position): void {
  checkEditable(hero, cell);
  const { x, y, z } = cell;
  const material = room.world.get(x, y, z);
  if (!material || material.fluid || material.name === "air") {
    throw new RoomError("nothing_there", "There is nothing to dig there.");
  }
  // Water does not flow, so a hole beside it is filled at once, or the lake would have dry pockets.
  const around = [room.world.get(x, y + 1, z)];
  for (const side of [-1, 1]) around.push(room.world.get(x + side, y, z), room.world.get(x, y, z + side));
  room.world.set(x, y, z, around.some((neighbour) => neighbour?.name === "water") ? "water" : "air");
  collect(hero, material.name);
}

/** The door is an overlay on the world, so opening it leaves every block as it was. */
export function hangDoor(room: Sandbox): void {
  const [x, y, z] = DOORWAY.min;
  room.world.occupy(room.spawn("door", { x: x + 1, y, z: z + 0.5 }), [DOORWAY], "door");
}

export function swing(room: SharedSandbox, hero: Hero, door: Door): void {
  checkReach(hero, door, REACH.door);
  if (door.open) {
    checkVacant(room, DOORWAY);
    room.world.occupy(door, [DOORWAY], "door");
  } else {
    room.world.vacate(door);
  }
  door.open = !door.open;
}
