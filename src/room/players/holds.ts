// What a room has told the matchmaker (MM1). It is kept in a table of its own, outside the room's state, so that a
// hibernated room can hold a seat without being loaded, and no backup has it.
import * as v from "valibot";
import { LIMITS } from "../../base/limits.ts";
import { checkShape, finiteShape } from "../../storage/shapes.ts";
import { hasTable } from "../../storage/sql.ts";
import type { Listing, Platform } from "../core/platform.ts";

/** How long a matched player has to connect, and how long one whom `onJoin` refused is not matched here again. */
const HOLD_MS = 10_000;
const REFUSAL_MS = 10 * 60_000;

/** `maker` is the hold of the player whose match made a room that began with its listing closed, and who may enter it. */
const entryShape = v.object({
  playerId: v.string(),
  standing: v.picklist(["held", "maker", "refused"]),
  endsAtMs: finiteShape,
});
type Entry = v.InferOutput<typeof entryShape>;
export type Hold = Exclude<Entry["standing"], "refused">;

export class Holds {
  private loaded: Map<string, Entry> | undefined;
  private changes = 0;
  private readonly platform: Pick<Platform, "sql" | "now">;

  constructor(platform: Pick<Platform, "sql" | "now">) {
    this.platform = platform;
  }

  /** Goes up with each change. */
  get version(): number {
    return this.changes;
  }

  /** The holds that have not lapsed. */
  get live(): readonly Entry[] {
    const nowMs = this.platform.now();
    return [...this.entries.values()].filter(({ standing, endsAtMs }) => standing !== "refused" && endsAtMs > nowMs);
  }

  /** When the last live hold ends, or 0 when there is none. */
  get lastEndMs(): number {
    return Math.max(0, ...this.live.map(({ endsAtMs }) => endsAtMs));
  }

  /** Holds a seat, if the room has one for this player. */
  grant(playerId: string, listing: Listing, hold: Hold): boolean {
    this.prune();
    const standing = this.entries.get(playerId)?.standing ?? hold;
    const others = this.live.filter((entry) => entry.playerId !== playerId).length;
    if (standing === "refused" || listing.players + others >= listing.maxPlayers) return false;
    if (standing === "held" && !listing.open) return false;
    this.write({ playerId, standing, endsAtMs: this.platform.now() + HOLD_MS });
    return true;
  }

  /** Ends a player's hold, and gives it. One that has only just lapsed still tells that the player was matched. */
  take(playerId: string): Hold | undefined {
    const entry = this.entries.get(playerId);
    if (!entry || entry.standing === "refused") return undefined;
    this.remove(playerId);
    return entry.endsAtMs + HOLD_MS > this.platform.now() ? entry.standing : undefined;
  }

  markRefused(playerId: string): void {
    this.prune();
    const refusals = [...this.entries.values()].filter(({ standing }) => standing === "refused");
    if (refusals.length >= LIMITS.rememberedRefusals) this.remove(refusals[0].playerId);
    this.write({ playerId, standing: "refused", endsAtMs: this.platform.now() + REFUSAL_MS });
  }

  /** Forgets every hold, since the room is gone. */
  clear(): void {
    this.platform.sql.exec("DROP TABLE IF EXISTS holds");
    this.loaded = new Map();
  }

  private prune(): void {
    const nowMs = this.platform.now();
    for (const { playerId, endsAtMs } of this.entries.values()) if (endsAtMs + HOLD_MS <= nowMs) this.remove(playerId);
  }

  private get entries(): Map<string, Entry> {
    if (this.loaded) return this.loaded;
    const { sql } = this.platform;
    const rows = hasTable(sql, "holds") ? sql.exec("SELECT * FROM holds ORDER BY endsAtMs") : [];
    this.loaded = new Map(checkShape(v.array(entryShape), rows, "hold").map((entry) => [entry.playerId, entry]));
    return this.loaded;
  }

  private write(entry: Entry): void {
    const { sql } = this.platform;
    sql.exec(
      "CREATE TABLE IF NOT EXISTS holds (playerId TEXT PRIMARY KEY, standing TEXT, endsAtMs REAL) WITHOUT ROWID",
    );
    sql.exec("INSERT OR REPLACE INTO holds VALUES (?, ?, ?)", entry.playerId, entry.standing, entry.endsAtMs);
    this.entries.set(entry.playerId, entry);
    this.changes++;
  }

  private remove(playerId: string): void {
    this.platform.sql.exec("DELETE FROM holds WHERE playerId = ?", playerId);
    this.entries.delete(playerId);
    this.changes++;
  }
}
