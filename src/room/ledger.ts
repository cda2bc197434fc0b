import type { Changes } from "./changes.ts";

/** What a journal entry holds of a ledger: each id with its item, or with null when that was removed. */
export type LedgerPatch<T> = [id: number, item: T | null][];

/** Small immutable items that fall due, with rollback and a record of what the journal still needs. */
export class Ledger<T extends { dueAtMs: number }> {
  readonly items = new Map<number, T>();
  private readonly changed = new Set<number>();
  private readonly changes: Changes;
  private earliestMs: number | undefined;

  constructor(changes: Changes) {
    this.changes = changes;
  }

  /** Infinity when there is nothing. */
  get nextDueMs(): number {
    this.earliestMs ??= this.items.values().reduce((soonest, item) => Math.min(soonest, item.dueAtMs), Infinity);
    return this.earliestMs;
  }

  /** The ids that are due, soonest first. */
  due(nowMs: number): number[] {
    if (nowMs < this.nextDueMs) return [];
    const due = [...this.items].filter(([, item]) => item.dueAtMs <= nowMs);
    return due.sort((a, b) => a[1].dueAtMs - b[1].dueAtMs || a[0] - b[0]).map(([id]) => id);
  }

  set(id: number, item: T | null): void {
    const before = this.items.get(id) ?? null;
    this.changes.record(() => this.apply([[id, before]]));
    this.changed.add(id);
    this.apply([[id, item]]);
  }

  apply(patch: LedgerPatch<T>): void {
    for (const [id, item] of patch) {
      if (item) this.items.set(id, item);
      else this.items.delete(id);
    }
    this.earliestMs = undefined;
  }

  takePatch(whole: boolean): LedgerPatch<T> {
    const ids = [...(whole ? this.items.keys() : this.changed)];
    this.changed.clear();
    return ids.map((id) => [id, this.items.get(id) ?? null]);
  }
}
