// Makes the owners of one boot of a room, and hands each the others that it names. They are listed from the lowest
// folder to the highest. The few calls that go upwards are closures over something that is made further down.
import { WorkMeter } from "../../base/work.ts";
import type { Store } from "../../storage/store.ts";
import { bindCallbacks } from "../api/callbacks.ts";
import { PlayerHandles } from "../api/player.ts";
import { RoomFacade } from "../api/room.ts";
import { TickClock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import { CrashGuard } from "../core/crash-guard.ts";
import { FairQueue } from "../core/fair-queue.ts";
import { Inbox } from "../core/inbox.ts";
import { RoomLog } from "../core/log.ts";
import { type RoomIdentity, RoomMetadata } from "../core/metadata.ts";
import type { Platform } from "../core/platform.ts";
import { Serials } from "../core/serials.ts";
import { StateBudget } from "../core/state-budget.ts";
import { TickBudget } from "../core/tick-budget.ts";
import { Transaction } from "../core/transaction.ts";
import { Actions } from "../jobs/actions.ts";
import { Handlers } from "../jobs/handlers.ts";
import { Cargo } from "../jobs/mail/cargo.ts";
import { Courier } from "../jobs/mail/courier.ts";
import type { LetterKind } from "../jobs/mail/letters.ts";
import { Mailbox } from "../jobs/mail/mailbox.ts";
import { Messages } from "../jobs/mail/messages.ts";
import { Outbox } from "../jobs/mail/outbox.ts";
import { StoredArguments } from "../jobs/stored-arguments.ts";
import { Tasks } from "../jobs/tasks.ts";
import { Timers } from "../jobs/timers.ts";
import { Checkpoints } from "../persistence/checkpoints.ts";
import { EntityPages } from "../persistence/format-2/entity-pages.ts";
import { Shelves } from "../persistence/format-2/shelves.ts";
import { History } from "../persistence/history/history.ts";
import { HistoryLog } from "../persistence/history/log.ts";
import { Recorder } from "../persistence/history/recorder.ts";
import { Parking } from "../persistence/parking.ts";
import { Persister } from "../persistence/persister.ts";
import { Recovery } from "../persistence/recovery.ts";
import { Regions } from "../persistence/regions.ts";
import type { DurableParts } from "../persistence/stored.ts";
import { Commands } from "../players/commands.ts";
import { Connections } from "../players/connections.ts";
import { Events } from "../players/events.ts";
import type { Holds } from "../players/holds.ts";
import { Movement } from "../players/movement.ts";
import { Seating } from "../players/seating.ts";
import { Seats } from "../players/seats.ts";
import { SEAT_ENDED } from "../players/trail.ts";
import { Travel } from "../players/travel.ts";
import { Replicator } from "../replication/replicator.ts";
import { Attachments } from "../world/attachments.ts";
import { Entities } from "../world/entities.ts";
import type { Handle } from "../world/handle.ts";
import { MaterialList } from "../world/material-list.ts";
import { Overlays } from "../world/overlays.ts";
import { Tables } from "../world/tables/tables.ts";
import { Terrain } from "../world/terrain.ts";
import { Inspector } from "./admin/inspector.ts";
import { Closing } from "./closing.ts";
import { CrashProgress } from "./crash-progress.ts";
import { Lister } from "./lister.ts";
import { type Endings, Pacer } from "./pacer.ts";
import type { PostOffice } from "./post-office.ts";
import { Receiver } from "./receiver.ts";
import { RoomCaches } from "./room-caches.ts";
import { type Arrival, Tick } from "./tick.ts";
import { Workload } from "./workload.ts";

/** What a room runs under and on. */
export interface Surroundings {
  config: Config;
  platform: Platform;
  store: Store;
  holds: Holds;
  post: PostOffice;
  endings: Endings;
}

/** One boot of a room. Only `boot` and the lifecycle are handed all of it. */
export type WiredRoom = ReturnType<typeof wire>;

/** Makes an empty room, which has neither read nor written anything yet. */
// biome-ignore format: a list of names reads best on few lines
export function wire({ config, platform, store, holds, post, endings }: Surroundings, identity: RoomIdentity) {
  const { instance, epoch } = identity;
  const { name: roomName, env } = platform;
  const requestTick = (): void => pacer.requestTick();

  const clock = new TickClock(config.tickMs, platform.now());
  const log = new RoomLog(platform, clock, epoch);
  const work = new WorkMeter();
  const budget = new TickBudget(config, work);
  const transaction = new Transaction<Handle>(config.limits, work, log, (): void => pacer.wake());
  const state = new StateBudget(config.limits, transaction, log);
  const guard = new CrashGuard(transaction, log);
  const jobs = new FairQueue(budget, guard, log);
  const inbox = new Inbox<Arrival>(requestTick);
  const serials = new Serials();
  const metadata = new RoomMetadata(transaction, instance);

  const overlays: Overlays = new Overlays(() => world);
  const random = () => platform.random();
  const teamOf = (playerId: string): string | undefined => seats.get(playerId)?.team ?? undefined;
  const attachments: Attachments = new Attachments(transaction, (key) => slots.get(key));
  const entities = new Entities({ config, epoch, clock, transaction, state, overlays, attachments, random, teamOf });
  const { slots } = entities;
  const regions = new Regions(store);
  const readSaved = (key: number) => regions.chunk(key);
  const terrain = new Terrain({ config, roomName, identity, transaction, state, work, log, entities, readSaved });
  const { world } = terrain;
  const materials = new MaterialList(world);
  const tables = new Tables({ config, store, transaction, state, work, log });

  const seats = new Seats({ config, transaction, state, serials, entities });
  const connections = new Connections(config, transaction);
  const players = new PlayerHandles({ avatarType: config.game.avatar, entities, seats, connections });
  const game = bindCallbacks(config, transaction, (): RoomFacade => room, players);

  const historyLog = new HistoryLog({ config, store, clock });
  const recorder =
    config.history && new Recorder({ settings: config.history, transaction, slots, terrain, log: historyLog });
  if (recorder) transaction.showChangesTo(recorder);
  const history = new History(
    { config, transaction, state, slots, terrain, regions, log: historyLog, recorder },
    platform,
  );
  const replay = (options?: unknown) => history.replay(options);

  const handlers = new Handlers({ transaction, state, log, slots, terrain });
  const actions = new Actions({ config, epoch, metadata, jobs, handlers, inbox, game });
  const storedArguments = new StoredArguments({ config, log, transaction });
  const timers = new Timers({
    config, clock, transaction, state, serials, metadata, jobs, handlers, storedArguments, game,
  });
  const tasks = new Tasks({
    config, instance, env, replay, clock, log, transaction, state, serials, metadata, jobs, handlers, storedArguments,
    inbox, game,
  });

  const { receipts, forwards, depth } = post;
  const outbox = new Outbox({ config, platform, instance, clock, log, work, transaction, state, serials });
  const cargo = new Cargo(config, entities, transaction);
  const messages = new Messages({ config, metadata, handlers, storedArguments, outbox, cargo, game });

  const replicator = new Replicator({
    config, roomName, identity, clock, log, transaction, entities, overlays, terrain, connections, game,
  });
  const seating = new Seating({
    config, instance, clock, log, transaction, metadata, state, jobs, handlers, seats, holds, forwards, connections,
    replicator, game, onEnded: (seat) => post.seatEndings.report(seat, outbox),
  });
  const commands = new Commands({
    config, clock, log, transaction, metadata, work, jobs, handlers, seats, connections, replicator, game,
  });
  const events = new Events({ config, transaction, work, budget, slots, seats, connections, replicator });
  const movement = new Movement({
    config, clock, log, transaction, slots, world, seats, connections, replicator, game,
  });
  const travel = new Travel({
    config, roomName, instance, clock, log, metadata, state, handlers, outbox, cargo, seats, connections, forwards,
    seating, commands, game,
  });
  const kinds = new Map<string, LetterKind>([
    ["message", messages],
    ["transfer", travel],
    [SEAT_ENDED, post.seatEndings],
  ]);
  const ringAlarm = (): void => pacer.ringAlarm();
  const courier = new Courier({
    config, platform, clock, log, metadata, jobs, inbox, outbox, receipts, depth, kinds, ringAlarm,
  });
  const mailbox = new Mailbox({ config, log, work, transaction, jobs, handlers, inbox, receipts, courier, kinds });

  // All durable state but entities and chunks. Each name is a key in storage: see core/durable.ts before adding one.
  const parts: DurableParts = {
    serial: serials,
    listing: metadata.parts.listing,
    closing: metadata.parts.closing,
    provisional: metadata.parts.provisional,
    materials,
    timers: timers.part,
    tasks: tasks.part,
    seats,
    kicks: seats.kicksPart,
    suspects: guard.part,
    oversize: state.part,
    tables: tables.catalog,
    letters: outbox.part,
    history: historyLog,
  };
  const shelves = new Shelves(store.pages);
  const pages = new EntityPages(entities, shelves);
  const checkpoints = new Checkpoints({
    config, identity, store, clock, log, entities, terrain, regions, parts, shelves, pages, historyLog, recorder,
  });
  const persister = new Persister({
    config, store, clock, log, slots, terrain, tables, post, parts, seats, pages, checkpoints, historyLog, recorder,
  });
  const recovery = new Recovery({
    config, epoch, clock, entities, terrain, regions, materials, seats, parts, shelves, historyLog, recorder,
  });
  const parking = new Parking({ config, store, slots, persister, replicator });

  const memory = config.memory?.();
  const room = new RoomFacade({
    platform, identity, memory, clock, work, transaction, metadata, entities, world, tables, handlers, timers, tasks,
    messages, travel, seats, players, events, replicator,
  });

  const caches = new RoomCaches({ state, terrain, regions });
  const progress = new CrashProgress({
    config, clock, guard, timers, tasks, outbox, seats, connections, replicator, persister,
  });
  const closing = new Closing({ metadata, handlers, tasks, outbox, seats, connections, seating, game });
  const tick = new Tick({
    tickRate: config.tickRate, clock, inbox, budget, state, guard, jobs, transaction, metadata, entities, terrain,
    handlers, actions, timers, tasks, seating, commands, events, movement, closing, replicator, persister, caches,
    progress, indexes: tables.indexes, outbox, courier, mailbox, game,
  });
  const workload = new Workload({
    inbox, jobs, metadata, timers, tasks, holds, connections, commands, seating, closing, replicator, indexes:
    tables.indexes, courier, historyLog,
  });
  const lister = new Lister({ platform, instance, maxPlayers: config.maxPlayers, metadata, seats, holds });
  const pacer = new Pacer({
    config, platform, clock, log, tick, workload, persister, parking, progress, lister, courier, endings,
  });
  const receiver = new Receiver({ config, platform, clock, log, inbox, seats, connections, replicator, requestTick });
  const inspector = new Inspector({
    config, platform, identity, clock, log, state, slots, terrain, regions, seats, connections, replicator, pacer,
    receiver, tables, courier, historyLog,
  });

  return {
    instance, epoch, clock, log, work, transaction, state, guard, metadata, slots, actions, timers, tasks, courier,
    mailbox, connections, seating, travel, replicator, regions, history, recorder, persister, recovery, parking, room,
    caches, progress, tick, workload, lister, pacer, receiver, inspector,
  };
}
