// The two ways in which a room comes into memory. Each commits a new epoch before anything can be sent (EP1).
import { RoomError } from "../base/errors.ts";
import type { Tags } from "../protocol/listing.ts";
import { checkSomeFields } from "../schema/values.ts";
import type { Boot, Store } from "../storage/store.ts";
import { buryDestroyed } from "./entities/lives.ts";
import { callHook, refusal, runHandler } from "./handlers.ts";
import { Archive } from "./persistence/archive.ts";
import { adoptSockets, readParked, readSummary } from "./persistence/parking.ts";
import type { Platform } from "./platform.ts";
import type { Config } from "./rules.ts";
import { RoomState } from "./state.ts";
import { abandonAttempts } from "./tasks.ts";
import { forgetTick } from "./tick.ts";

export interface Booted {
  state: RoomState;
  archive: Archive;
}

/** Ticks are held in 32 bits. Past this one, a boot that sends snapshots anyway starts them again. */
const LATE_TICK = 2 ** 31;

export function drawInstance(platform: Platform): string {
  const digits = () => Math.floor(platform.random() * 2 ** 32).toString(16);
  return [digits(), digits()].map((part) => part.padStart(8, "0")).join("");
}

/** If `onCreate` throws, nothing has been stored and there is still no room. */
export function createRoom(config: Config, platform: Platform, store: Store, settings: unknown, tags?: Tags): Booted {
  const boot: Boot = { instance: drawInstance(platform), epoch: 1, intactSince: 1, parked: false };
  const state = new RoomState(config, platform, store, boot);
  const archive = new Archive(state);
  state.settings = checkSomeFields(config.game.settings, settings, "settings");
  state.seed = Math.floor(platform.random() * 2 ** 32);
  if (tags) state.listing = { open: true, tags };
  try {
    runHandler(state, () => config.hooks.onCreate?.(state.room));
  } catch (error) {
    throw refusal(state, "onCreate", error);
  }
  buryDestroyed(state);
  state.terrain.takeEdits();
  state.sheets.publish();
  forgetTick(state);
  store.commit(() => {
    store.writeBoot(boot);
    archive.writeCheckpoint();
  });
  state.log("info", "create", { instance: boot.instance });
  callHook(state, "onBoot");
  return { state, archive };
}

/** All is read and checked before anything is written, so a room that is refused is left as it was (ST5, ST6). */
export function loadRoom(config: Config, platform: Platform, store: Store): Booted {
  const last = store.boot;
  if (!last) throw new RoomError("not_found", "There is no such room.");
  const epoch = last.epoch + 1;
  const boot: Boot = {
    instance: last.instance,
    epoch,
    intactSince: last.parked ? last.intactSince : epoch,
    parked: false,
  };
  const state = new RoomState(config, platform, store, boot);
  const archive = new Archive(state);
  const { upgraded, replayed } = archive.recover();
  const summary = last.parked ? readSummary(store) : undefined;
  const parked = summary && !upgraded ? readParked(state, summary) : [];
  state.tick = summary?.tick ?? state.tick;
  if (state.tick > LATE_TICK && parked.length === 0) state.tick = 0;
  store.commit(() => {
    store.writeBoot(boot);
    if (upgraded || replayed) archive.writeCheckpoint();
  });
  state.log("info", "boot", { clean: last.parked, upgraded });
  adoptSockets(state, parked, boot.intactSince);
  abandonAttempts(state);
  callHook(state, "onBoot");
  return { state, archive };
}
