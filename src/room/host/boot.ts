import type { Tags } from "../../protocol/listing.ts";
import { carryOrDefault } from "../../schema/compatibility.ts";
import { checkSomeFields } from "../../schema/values.ts";
import type { Boot } from "../../storage/store.ts";
import type { Platform } from "../core/platform.ts";
import { noSuchRoom } from "../core/refusals.ts";
import { readSummary } from "../persistence/parking.ts";
import { readStoredRoom } from "../persistence/recovery.ts";
import { AdditionInUse } from "../persistence/upgrade.ts";
import { type Surroundings, type WiredRoom, wire } from "./wiring.ts";

/** Ticks are kept in 32 bits. Past this one, a boot that sends snapshots anyway starts them again. */
const LATE_TICK = 2 ** 31;

export function drawInstance(platform: Platform): string {
  const digits = () => Math.floor(platform.random() * 2 ** 32).toString(16);
  return [digits(), digits()].map((part) => part.padStart(8, "0")).join("");
}

export interface Creation {
  settings?: unknown;
  tags?: Tags;
  /** True for a room that a join or a match makes (MM2). */
  provisional?: boolean;
}

/** If `onCreate` throws, nothing has been stored and there is still no room. */
export function createRoom(
  surroundings: Surroundings,
  { settings: givenSettings, tags, provisional }: Creation,
): WiredRoom {
  const { config, platform } = surroundings;
  const instance = drawInstance(platform);
  const settings = checkSomeFields(config.game.settings, givenSettings, "settings");
  const wired = wire(surroundings, { instance, epoch: 1, seed: Math.floor(platform.random() * 2 ** 32), settings });
  const { log, metadata, replicator, persister, tick } = wired;
  if (tags) metadata.setListing(true, tags);
  if (provisional) metadata.markProvisional();
  tick.runOnCreate();
  replicator.publishAll();
  persister.begin({ instance, epoch: 1, intactSince: 1, parked: false, crashes: 0 }, "everything");
  log.write("info", "create", { instance });
  tick.runOnBoot();
  return wired;
}

/** Reads what is stored into memory. It writes nothing, and runs none of the game's hooks. */
export function recoverRoom(surroundings: Surroundings, { instance, epoch }: Boot) {
  const { store, config } = surroundings;
  const recover = (additionInUse: boolean) => {
    const stored = readStoredRoom(store, config);
    const settings = carryOrDefault(config.game.settings, stored.settings);
    const wired = wire(surroundings, { instance, epoch, seed: stored.seed, settings });
    return { wired, ...wired.recovery.run(stored, additionInUse), upgraded: stored.definition !== undefined };
  };
  try {
    return recover(false);
  } catch (error) {
    if (!(error instanceof AdditionInUse && config.migrate)) throw error;
  }
  return recover(true);
}

/** All is read and checked before anything is written, so a room that is refused is left as it was (ST5, ST6). */
export function loadRoom(surroundings: Surroundings): WiredRoom {
  const { platform, store } = surroundings;
  const last = store.boot;
  if (!last) throw noSuchRoom();
  const epoch = last.epoch + 1;
  const intactSince = last.parked ? last.intactSince : epoch;
  const crashes = last.crashes + (last.parked ? 0 : 1);
  const boot: Boot = { ...last, epoch, intactSince, parked: false, crashes };
  const { wired, tick: storedTick, upgraded, outdated } = recoverRoom(surroundings, boot);
  const { clock, log, state, guard, progress, courier, travel, seating, replicator, persister, parking, tick } = wired;
  const summary = readSummary(store);
  const parked = summary && !upgraded ? parking.readConnections(summary) : undefined;
  const lastTick = summary?.tick ?? storedTick;
  clock.resumeAt(lastTick > LATE_TICK && !parked?.size ? 0 : lastTick);
  replicator.publishAll();
  wired.recorder?.start(!last.parked);
  persister.begin(boot, outdated);
  log.write("info", "boot", { clean: last.parked, upgraded });
  state.start();
  const foreignLetters = courier.start();
  if (foreignLetters.length > 0) travel.abandonAll();
  guard.start(crashes, !last.parked);
  if (crashes > 0) progress.watch();
  for (const socket of platform.sockets()) {
    // One that was not parked starts with a snapshot (EP4).
    const connection = seating.adopt(socket);
    const stored = connection && parked?.get(connection.seat.connectionEpoch);
    if (stored) parking.resume(connection, stored, intactSince);
  }
  tick.runOnBoot();
  return wired;
}
