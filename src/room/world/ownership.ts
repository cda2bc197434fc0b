import type { Handle } from "./handle.ts";

/** Finds the live entities that a player owns. */
export class Ownership {
  private readonly byOwner = new Map<string, Set<Handle>>();

  ownedBy(playerId: string): ReadonlySet<Handle> | undefined {
    return this.byOwner.get(playerId);
  }

  move(handle: Handle, before: string | undefined, after: string | undefined): void {
    if (before === after) return;
    if (before !== undefined) {
      const owned = this.byOwner.get(before);
      owned?.delete(handle);
      if (owned?.size === 0) this.byOwner.delete(before);
    }
    if (after !== undefined) this.byOwner.set(after, (this.byOwner.get(after) ?? new Set()).add(handle));
  }
}
