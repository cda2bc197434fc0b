import { ByteWriter } from "../../base/bytes.ts";
import type { Spec } from "../../schema/spec.ts";
import { writeEdit } from "../world/diff.ts";

/** What is kept of earlier ticks, for the whole room, and what an edit takes beside its bytes. */
const KEPT_BYTES = 1024 * 1024;
const EDIT_BYTES = 400;

interface Edit {
  readonly field: FieldEdits;
  readonly row: number;
  /** It turns the value that was published at `since` into that of `tick`. */
  readonly since: number;
  readonly tick: number;
  readonly bytes: Uint8Array;
}

/** One field's latest edits, by row. */
export type FieldEdits = Map<number, Edit>;

/**
 * The latest edit of each list and map, found and encoded once (DT2). A connection that has missed more than that one is
 * sent the value. The edits in between could hold what it was not allowed to see when they were made (DS2, RP7).
 */
export class EditLog {
  /** Oldest first. */
  private readonly kept = new Set<Edit>();
  private bytes = 0;
  private readonly writer = new ByteWriter();

  add(
    field: FieldEdits,
    row: number,
    spec: Spec,
    change: { before: unknown; after: unknown; since: number; tick: number },
  ): void {
    const { writer } = this;
    writer.clear();
    writeEdit(writer, spec, change.before, change.after, "rounded");
    const edit = { field, row, since: change.since, tick: change.tick, bytes: writer.finish() };
    const earlier = field.get(row);
    if (earlier) this.drop(earlier);
    field.set(row, edit);
    this.kept.add(edit);
    this.bytes += EDIT_BYTES + edit.bytes.length;
  }

  /** Before a tick's edits are added, drops the oldest. */
  trim(): void {
    if (this.bytes <= KEPT_BYTES) return;
    for (const edit of this.kept) {
      this.drop(edit);
      if (this.bytes <= KEPT_BYTES) break;
    }
  }

  private drop(edit: Edit): void {
    edit.field.delete(edit.row);
    this.kept.delete(edit);
    this.bytes -= EDIT_BYTES + edit.bytes.length;
  }
}

/** The edit from a row's value at `baseline` to that of `changedAt`, if a single one that is still kept does that. */
export function editSince(field: FieldEdits, row: number, baseline: number, changedAt: number): Uint8Array | undefined {
  const edit = field.get(row);
  return edit?.tick === changedAt && edit.since <= baseline ? edit.bytes : undefined;
}
