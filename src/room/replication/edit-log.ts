import { ByteWriter } from "../../base/bytes.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Spec } from "../../schema/spec.ts";
import { writeEdit } from "../world/diff.ts";

/** What is kept of earlier ticks, for the whole room, and what an edit takes beside its bytes. */
const KEPT_BYTES = 1024 * 1024;
const EDIT_BYTES = 400;
/** Several edits that are longer than this together may well be longer than the value. */
const CHAIN_BYTES = 512;

interface Edit {
  /** It turns the value that was published at `since` into that of `tick`. */
  readonly since: number;
  readonly tick: number;
  readonly bytes: Uint8Array;
}

/** One field's recent edits, by row, oldest first. */
export type FieldEdits = Map<number, Edit[]>;

/**
 * The recent edits of lists and maps, each found and encoded once (DT2). A connection that has missed a few ticks is sent
 * those that it missed. One that is further behind is sent the value.
 */
export class EditLog {
  private queue: { edits: FieldEdits; row: number; edit: Edit }[] = [];
  private bytes = 0;
  private readonly writer = new ByteWriter();

  add(
    edits: FieldEdits,
    row: number,
    spec: Spec,
    change: { before: unknown; after: unknown; since: number; tick: number },
  ) {
    const { writer } = this;
    writer.clear();
    writeEdit(writer, spec, change.before, change.after, "rounded");
    const edit = { since: change.since, tick: change.tick, bytes: writer.finish() };
    edits.set(row, [...(edits.get(row) ?? []).slice(1 - LIMITS.chainedEdits), edit]);
    this.queue.push({ edits, row, edit });
    this.bytes += EDIT_BYTES + edit.bytes.length;
  }

  /** Before a tick's edits are added, drops the oldest. */
  trim(): void {
    let dropped = 0;
    while (this.bytes > KEPT_BYTES) {
      const { edits, row, edit } = this.queue[dropped++];
      const ofRow = edits.get(row);
      if (ofRow?.[0] === edit) ofRow.shift();
      if (ofRow?.length === 0) edits.delete(row);
      this.bytes -= EDIT_BYTES + edit.bytes.length;
    }
    if (dropped > 0) this.queue = this.queue.slice(dropped);
  }
}

/** The edits from a field's value at `baseline` to that of `changedAt`. None, unless all are still kept and worth sending. */
export function editsSince(kept: readonly Edit[] | undefined, baseline: number, changedAt: number): readonly Edit[] {
  let [tick, bytes, from] = [changedAt, 0, kept?.length ?? 0];
  for (; kept && from > 0 && tick > baseline && kept[from - 1].tick === tick; from--) {
    tick = kept[from - 1].since;
    bytes += kept[from - 1].bytes.length;
  }
  const chain = kept && tick <= baseline ? kept.slice(from) : [];
  return chain.length > 1 && bytes > CHAIN_BYTES ? [] : chain;
}
