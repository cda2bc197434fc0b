// A replay is made backwards (HI2). It takes a copy of the room as it is, and undoes history on that, newest first, down to
// the start of the span. Each item that lies in the span leaves a moment that does it again. The room plays on meanwhile.
import { trusted, type Values } from "../../../base/data.ts";
import { RoomError } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import { pack } from "../../../base/msgpack.ts";
import type { ReplayOptions } from "../../../protocol/history.ts";
import { toRecorded } from "../../../protocol/recorded-values.ts";
import { type OpeningScene, type RecordedEntity, sealReplay } from "../../../protocol/replay-file.ts";
import { encodePatch } from "../../../voxel/block-codec.ts";
import type { Config } from "../../core/config.ts";
import type { StateBudget } from "../../core/state-budget.ts";
import type { Transaction } from "../../core/transaction.ts";
import type { ReadonlySlots } from "../../world/slots.ts";
import type { Terrain } from "../../world/terrain.ts";
import { type Item, readDeploy, readEntry, readHistoryItems, readSamples } from "../format-2/history-items.ts";
import { CHECKPOINT_MS } from "../persister.ts";
import type { Regions } from "../regions.ts";
import { Censor } from "./censor.ts";
import { namedValues } from "./changes.ts";
import type { HistoryLog } from "./log.ts";
import { Past } from "./past.ts";
import { checkOptions, noHistory, REPLAY_OPTIONS } from "./query.ts";
import type { Recorder } from "./recorder.ts";

/** How much history is undone between two chances for the room to tick. */
const SLICE_BYTES = 256 * 1024;
/** What reading a segment costs beside its bytes. */
const SEGMENT_COST = 2048;

export interface ReplayNeeds {
  config: Config;
  transaction: Transaction;
  state: StateBudget;
  slots: ReadonlySlots;
  terrain: Terrain;
  regions: Regions;
  log: HistoryLog;
  recorder: Recorder | undefined;
}

function tooLarge(advice: string): RoomError {
  return new RoomError("too_large", `A replay may have ${LIMITS.replayBytes} bytes. ${advice}`);
}

/** Between ticks. It yields whenever the room ought to have a turn. */
export function* makeReplay(
  needs: ReplayNeeds,
  given: unknown,
  nowMs: number,
): Generator<void, Uint8Array<ArrayBuffer>> {
  const { config, terrain, log, recorder } = needs;
  const { sinceMs = 0, untilMs = Infinity, allFields } = checkOptions<ReplayOptions>(given, REPLAY_OPTIONS, "replay");
  if (!recorder) throw noHistory();
  const uncommitted = recorder.uncommitted();
  const past = copyRoom(needs, recorder);
  const { materials, bounds = null } = terrain.world;
  const endMs = Math.floor(Math.min(untilMs, Math.max(nowMs, log.lastMs)));
  const censor = new Censor(allFields ? undefined : config);
  let startMs = Math.ceil(Math.max(sinceMs, nowMs - log.keepMs));
  const undo = (item: Pick<Item, "kind" | "body">) =>
    item.kind === "entry" ? past.undoEntry(readEntry(item)) : past.undoSamples(readSamples(item));
  for (const item of uncommitted.toReversed()) undo(item);
  for (const item of newestFirst(log)) {
    if (!item) {
      yield;
      continue;
    }
    if (item.kind === "gap") startMs = Math.max(startMs, item.atMs);
    if (item.atMs <= startMs) break;
    if (item.kind === "deploy") {
      censor.narrow(readDeploy(item));
      continue;
    }
    const redo = undo(item);
    if (item.atMs <= endMs) censor.keep({ atMs: item.atMs, ...redo }, past.entities);
    if (censor.keptBytes > LIMITS.replayBytes) throw tooLarge("Ask for a shorter span.");
  }
  if (startMs > endMs) throw new RoomError("not_found", "The room's history has no moment in that span.");
  const scene: OpeningScene = {
    game: config.schema.name,
    startMs,
    endMs,
    tickMs: config.tickMs,
    sampleMs: config.tickMs + (config.history?.motion ? 0 : CHECKPOINT_MS + config.tickMs),
    ...trusted<Pick<OpeningScene, "bounds" | "materials">>({ bounds, materials }),
    generated: config.world?.generate !== undefined,
    entities: censor.entities(past.entities.values(), (id) => past.entities.get(id)?.[2]),
    chunks: past.encodedChunks(),
  };
  const sections = [pack(scene), ...censor.takeMoments()];
  if (sections.reduce((sum, { length }) => sum + length, 0) > LIMITS.replayBytes)
    throw tooLarge("Ask for a shorter span.");
  return sealReplay(sections);
}

/** Undefined stands for a pause. The last item is a gap, at the earliest time that is kept. */
function* newestFirst(log: HistoryLog): Generator<Item | undefined> {
  const { segments } = log;
  const waiting = log.waitingItems;
  let sinceMs = segments.newest?.lastMs ?? 0;
  let index = segments.bytes > 0 ? (segments.newest?.index ?? 0) : -1;
  yield* waiting.reverse();
  for (let bytes = 0; index >= (segments.oldest?.index ?? 0); index--) {
    const segment = segments.read(index);
    const items = readHistoryItems(segment.items);
    // It has expired since the replay was begun.
    if (items.length === 0 || segment.lastMs !== sinceMs) break;
    sinceMs = segment.sinceMs;
    for (const item of items.reverse()) {
      yield item;
      bytes += item.body.length + SEGMENT_COST / items.length;
      if (bytes < SLICE_BYTES) continue;
      bytes = 0;
      yield undefined;
    }
  }
  yield { kind: "gap", atMs: sinceMs, number: 0, tick: 0, body: new Uint8Array() };
}

function copyRoom({ state, slots, terrain, regions }: ReplayNeeds, { sampler }: Recorder): Past {
  if (state.bytes > LIMITS.replayStateBytes) {
    throw new RoomError(
      "too_large",
      `A replay can be made of a room with at most ${LIMITS.replayStateBytes} bytes of state.`,
    );
  }
  const entities = new Map<number, RecordedEntity>();
  for (const table of slots.tables) {
    for (let row = 0; row < table.rowCount; row++) {
      if (table.alive[row] === 0) continue;
      const id = table.ids[row];
      const fields = trusted<Values>(toRecorded(namedValues(table, table.read(row))));
      for (const [name, value] of sampler.known(table, row)) fields[name] = value;
      entities.set(id, [id, slots.generations[id], table.name, fields]);
    }
  }
  const chunks = new Map<number, Uint8Array>();
  let bytes = 0;
  const add = (key: number, chunk: Uint8Array) => {
    bytes += chunk.length;
    if (bytes > LIMITS.replayBytes) throw tooLarge("This room's stored chunks alone have more.");
    chunks.set(key, chunk);
  };
  for (const index of regions.indexes()) for (const [key, chunk] of regions.read(index).chunks) add(key, chunk.bytes);
  for (const [key, block] of terrain.newerBlocks()) add(key, encodePatch(undefined, block));
  return new Past(entities, chunks, terrain.world.materials.length);
}
