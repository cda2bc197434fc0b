import { RoomError } from "../../base/errors.ts";
import { ResidentWorld } from "../../voxel/resident.ts";

/** A client's world. Its type has no writes, but untyped code that tries one is told what to do instead. */
export class ReplicaWorld extends ResidentWorld {
  readonly set = refuseWrite;
  readonly fill = refuseWrite;
  readonly paste = refuseWrite;
  readonly occupy = refuseWrite;
  readonly vacate = refuseWrite;
}

function refuseWrite(): never {
  throw new RoomError("read_only", "A client's world is read-only. Change it with a command.");
}
