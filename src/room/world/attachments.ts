// An attached entity is where its parent is, plus its offset (PR3). The attachment is one of the child's tags, so it is
// stored, rolled back and sent with them. The child's position is written whenever the parent's is, so the grid, views
// and clients that know nothing of attachments all find it in the right place.
import { Fault } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { type ParentLink, placeOn } from "../../schema/tags.ts";
import { invalidValue } from "../../schema/values.ts";
import { GUARDED, MOVED, type Transaction } from "../core/transaction.ts";
import { type NumberColumn, UNSTORED } from "./columns.ts";
import type { Handle } from "./handle.ts";

/** Knows each entity's children, and keeps them in place. */
export class Attachments {
  /** Whether any entity is attached. It is a plain field, since every write to a position reads it. */
  any = false;
  /** By the parent's id. */
  private readonly children = new Map<number, Set<Handle>>();
  private readonly transaction: Transaction<Handle>;
  private readonly find: (key: ParentLink) => Handle | undefined;

  constructor(transaction: Transaction<Handle>, find: (key: ParentLink) => Handle | undefined) {
    this.transaction = transaction;
    this.find = find;
  }

  parentOf(child: Handle): Handle | undefined {
    const attachment = child.$tags?.attachment;
    return attachment && this.find(attachment);
  }

  childrenOf(parent: Handle): Handle[] {
    return [...(this.children.get(parent.id) ?? [])];
  }

  allChildren(): Handle[] {
    return [...this.children.values()].flatMap((children) => [...children]);
  }

  /** Follows a change of a child's tags. */
  reindex(child: Handle, before: ParentLink | undefined, after: ParentLink | undefined): void {
    const { children } = this;
    const siblings = before && children.get(before.id);
    if (before && siblings?.delete(child) && siblings.size === 0) children.delete(before.id);
    if (after) children.set(after.id, (children.get(after.id) ?? new Set<Handle>()).add(child));
    this.any = children.size > 0;
  }

  /** Throws unless the one can be attached to the other. */
  check(child: Handle, parent: Handle): void {
    for (const { $table, type } of [child, parent]) {
      if (!$table.position) throw invalidValue("An entity given to attach", "of a type with a position", type);
    }
    let depth = this.heightOf(child);
    for (let above: Handle | undefined = parent; above; above = this.parentOf(above), depth++) {
      if (above === child)
        throw new Fault("attachment_cycle", "An entity cannot be attached to what it carries, or to itself.");
    }
    if (depth > LIMITS.attachmentDepth) {
      throw new Fault("too_large", `Attachments may be ${LIMITS.attachmentDepth} deep.`);
    }
  }

  private heightOf(parent: Handle): number {
    return this.childrenOf(parent).reduce((most, child) => Math.max(most, 1 + this.heightOf(child)), 0);
  }

  /** Puts all that an entity carries in its place, after the entity has moved or turned. */
  carry(parent: Handle): void {
    const children = this.children.get(parent.id);
    if (children) for (const child of children) this.place(child, parent);
  }

  place(child: Handle, { $table: { position: from }, $row: row }: Handle): void {
    const { position } = child.$table;
    const offset = child.$tags?.attachment?.offset;
    if (!from || !position || !offset) return;
    const [x, y, z] = placeOn(
      [from.x.exact[row], from.y.exact[row], from.z.exact[row]],
      from.yaw?.exact[row] ?? 0,
      offset,
    );
    this.write(child, position.x, x);
    this.write(child, position.y, y);
    this.write(child, position.z, z);
    this.carry(child);
  }

  /** Whoever may move the parent moves its children. The write need not be durable, since each boot repeats it. */
  private write(child: Handle, column: NumberColumn, wanted: number): void {
    const { transaction } = this;
    const { min, max, continuous } = column.scale;
    const value = Math.min(Math.max(continuous ? wanted : Math.round(wanted), min), max) + 0;
    if (column.exact[child.$row] === value) return;
    transaction.touch(child, (transaction.volatileMarks & ~GUARDED) | MOVED);
    column.exact[child.$row] = value;
    column.unstored[child.$row] = UNSTORED;
    column.assigned = true;
  }
}
