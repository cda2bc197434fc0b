// History is a log of what each handler changed, with the old values and the new (HI1). An item first rides in its tick's
// journal entry, so it survives just what its change survives, and costs no row. Each checkpoint then moves the items since
// the last one into a segment of their own.
//
// There are no keyframes. The room itself is one, and a replay is made by undoing the log from the present (replay.ts).
// So retention only ever deletes the oldest segment, and a large world is not stored a second time.
import * as v from "valibot";
import { ByteWriter } from "../../../base/bytes.ts";
import { pack } from "../../../base/msgpack.ts";
import { sameValue } from "../../../schema/values.ts";
import { bytesShape, finiteShape, readPacked } from "../../../storage/shapes.ts";
import type { Store } from "../../../storage/store.ts";
import type { Clock } from "../../core/clock.ts";
import type { Config } from "../../core/config.ts";
import type { DurablePart } from "../../core/durable.ts";
import { type Item, readHistoryItems, secretsShape, writeHistoryItem } from "../format-2/history-items.ts";
import { secretsOf } from "./censor.ts";
import { Segments } from "./segments.ts";

const SETTINGS_INDEX = 0;
/** A segment is written without waiting for a checkpoint once this much is waiting, or an eighth of `maxBytes`. */
const SEGMENT_BYTES = 1024 * 1024;
/** A room with nothing else to do lets an eighth of `keepMs` go overdue, up to this, so that it wakes for many segments at once. */
const MOST_OVERDUE_MS = 3_600_000;

/** Those of the last rules that had history. It goes on expiring under them after a deploy that has none. */
const settingsShape = v.object({
  keepMs: finiteShape,
  maxBytes: finiteShape,
  isRecording: v.boolean(),
  secrets: secretsShape,
});
type Settings = v.InferOutput<typeof settingsShape>;

interface Needs {
  config: Config;
  store: Store;
  clock: Clock;
}

/** Most samples stay out of the journal, as the volatile fields that they tell of do. */
export type NewItem = Pick<Item, "kind" | "body"> & { isJournalled: boolean };

/** The owner of history's items, stored or waiting. Whatever writes has to be inside a commit. */
export class HistoryLog implements DurablePart<Uint8Array> {
  readonly shape = bytesShape;
  readonly segments: Segments;
  /** Undefined for a room that has never had history. */
  private settings: Settings | undefined;
  /** The items that no segment has yet, and those of them that the journal has yet to get. */
  private readonly waiting = new ByteWriter();
  private readonly unjournalled = new ByteWriter();
  private firstWaitingMs = 0;
  private last = { number: 0, atMs: 0 };
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
    this.segments = new Segments(needs.store.history);
  }

  /** Reads the stored settings and segments. It comes before the journal is applied. */
  open(): void {
    const { history } = this.needs.store;
    if (!history.exists) return;
    const blob = history.read(SETTINGS_INDEX);
    this.settings = blob && readPacked(settingsShape, blob.bytes, "history's settings");
    this.segments.open();
    const { lastNumber = 0, lastMs = 0 } = this.segments.newest ?? {};
    this.last = { number: lastNumber, atMs: lastMs };
  }

  get exists(): boolean {
    return this.settings !== undefined;
  }

  /** Whether the last boot kept history, and this one does. */
  get continues(): boolean {
    return this.settings?.isRecording === true && this.needs.config.history !== undefined;
  }

  get waitingItems(): Item[] {
    return readHistoryItems(this.waiting.finish());
  }

  /** The time of the newest item. */
  get lastMs(): number {
    return this.last.atMs;
  }

  /** Older items count as gone, though they may not have been deleted yet. */
  get keepMs(): number {
    return this.settings?.keepMs ?? 0;
  }

  /**
   * Stores the rules' settings for history, and logs a gap or a deploy if they have changed. A boot calls it before it
   * adds any item.
   */
  followRules(): void {
    const { config, store } = this.needs;
    const before = this.settings;
    const { keepMs = 0, maxBytes = 0 } = config.history ?? before ?? {};
    const settings = {
      keepMs,
      maxBytes,
      isRecording: config.history !== undefined,
      secrets: secretsOf(config),
    };
    if (!(before || settings.isRecording) || sameValue(before, settings)) return;
    if (!before) store.history.create();
    store.history.write(SETTINGS_INDEX, pack(settings));
    this.settings = settings;
    if (!settings.isRecording) return;
    if (!before?.isRecording) this.add({ kind: "gap", body: pack(null), isJournalled: true });
    else if (!sameValue(before.secrets, settings.secrets))
      this.add({ kind: "deploy", body: pack(before.secrets), isJournalled: true });
  }

  add({ kind, body, isJournalled }: NewItem): void {
    const { tick, nowMs } = this.needs.clock;
    const item = { number: this.last.number + 1, atMs: Math.max(Math.floor(nowMs), this.last.atMs), tick, kind, body };
    this.keep(item);
    if (isJournalled) writeHistoryItem(this.unjournalled, item);
  }

  private keep(item: Item): void {
    if (this.waiting.length === 0) this.firstWaitingMs = item.atMs;
    writeHistoryItem(this.waiting, item);
    this.last = { number: item.number, atMs: item.atMs };
  }

  takeChanges(): Uint8Array | undefined {
    if (this.unjournalled.length === 0) return undefined;
    const items = this.unjournalled.finish();
    this.unjournalled.clear();
    return items;
  }

  /**
   * Takes the items of a journal entry, but for those that a segment has already. A room that was restored without its
   * history takes none, and numbers its own past them.
   */
  apply(items: Uint8Array): void {
    for (const item of readHistoryItems(items)) {
      if (item.number <= this.last.number) continue;
      if (this.exists) this.keep(item);
      else this.last.number = item.number;
    }
  }

  /** When `flush` has to be called, if no checkpoint comes first. */
  get nextDueMs(): number {
    const { settings, segments } = this;
    if (!settings) return Infinity;
    const { keepMs, maxBytes } = settings;
    if (this.waiting.length >= Math.min(SEGMENT_BYTES, maxBytes / 8) || segments.bytes > maxBytes) return 0;
    const oldestMs = segments.bytes > 0 ? (segments.oldest?.lastMs ?? 0) : Infinity;
    return oldestMs + keepMs + Math.ceil(Math.min(keepMs / 8, MOST_OVERDUE_MS));
  }

  /** Moves the waiting items into a segment, and drops the segments that are no longer kept. */
  flush(): void {
    const { settings, segments, waiting, last } = this;
    if (!settings) return;
    if (waiting.length > 0) segments.append(waiting.view(), this.firstWaitingMs, last.atMs, last.number);
    waiting.clear();
    this.unjournalled.clear();
    segments.expire(this.needs.clock.nowMs - settings.keepMs, settings.maxBytes);
  }
}
