import { lastAtMost } from "../../base/arrays.ts";
import type { ReplicaEntity } from "./entity.ts";

/** After this many changes with nobody asking, as in a snapshot, sorting afresh is cheaper than keeping up. */
const MOST_EDITS = 1024;

const idOf = (entity: ReplicaEntity) => entity.id;

/** A replica's entities in order of id, which is how a motion section counts them. */
export class EntityOrder {
  private sorted: ReplicaEntity[] | undefined;
  private edits = 0;
  private readonly byId: ReadonlyMap<number, ReplicaEntity>;

  constructor(byId: ReadonlyMap<number, ReplicaEntity>) {
    this.byId = byId;
  }

  get all(): readonly ReplicaEntity[] {
    this.edits = 0;
    this.sorted ??= [...this.byId.values()].sort((a, b) => a.id - b.id);
    return this.sorted;
  }

  forget(): void {
    this.sorted = undefined;
  }

  /** The entity with this id has come, gone or been replaced. */
  follow(id: number): void {
    if (++this.edits > MOST_EDITS) this.forget();
    const { sorted } = this;
    if (!sorted) return;
    const place = lastAtMost(sorted, id - 1, idOf) + 1;
    const entity = this.byId.get(id);
    const replaced = place < sorted.length && sorted[place].id === id ? 1 : 0;
    if (entity) sorted.splice(place, replaced, entity);
    else sorted.splice(place, replaced);
  }
}
