import type { WiredRoom } from "../room/host/wiring.ts";
import { chunkKey } from "../voxel/keys.ts";
import type { RoomProbe } from "./internals.ts";

export function probeOf(wired: WiredRoom): RoomProbe {
  const { room, transaction, metadata, slots, regions, timers, replicator, workload, pacer, inspector } = wired;
  return {
    room,
    history: wired.history,
    get phase() {
      return pacer.phase;
    },
    get closing() {
      return metadata.closing !== undefined;
    },
    get hasUncommitted() {
      return transaction.hasChanges || workload.hasUnstoredJobs;
    },
    get workDone() {
      return wired.work.units;
    },
    get bytesCharged() {
      return wired.work.bytes;
    },
    get stateBytes() {
      return wired.state.bytes;
    },
    get owesFrames() {
      return replicator.allViewers().some((viewer) => !viewer.settled);
    },
    get slotCount() {
      return slots.count;
    },
    status: () => inspector.status(),
    tombstones: () => [...slots.tombstones],
    timers: () => [...timers.waiting],
    savedChunk: (cx, cy, cz) => regions.chunk(chunkKey(cx, cy, cz)),
    run: (handler) => pacer.runNow(() => handler(room)),
    park() {
      if (pacer.phase !== "parked") pacer.park();
    },
    resyncAll() {
      for (const viewer of replicator.allViewers()) viewer.resync();
    },
  };
}
