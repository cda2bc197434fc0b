// What a predicting client reconciles with: which of its steps this tick ran, and the exact numbers of what its `move`
// works with. It is sent when any of that has changed, so silence means that none has.
import { LIMITS } from "../../base/limits.ts";
import { ROOM_CODECS } from "../../protocol/codecs.ts";
import type { ExactEntity, Own } from "../../protocol/frames.ts";
import type { Clock } from "../core/clock.ts";
import type { Handle } from "../world/handle.ts";
import type { Interest } from "./interest.ts";
import type { PublishedTable } from "./published.ts";
import type { Viewer } from "./viewer.ts";

interface Needs {
  clock: Clock;
  types: readonly PublishedTable[];
  interest: Interest;
}

/** An entity's exact numbers, and whether this tick has changed anything that the viewer sees of it. */
interface Reading {
  exact: number[];
  changed: boolean;
}

const NONE: readonly Handle[] = [];

export class OwnState {
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** Beside the avatar, the entities in view that the client predicts and that the last `move` has worked with. */
  othersOf({ connection, shown }: Viewer): readonly Handle[] {
    const { steered, predicts, protocol, seat } = connection;
    if (!steered || !predicts || !ROOM_CODECS[protocol].hasExactOthers) return NONE;
    const isShown = (entity: Handle) => entity.alive && shown.has(entity.id);
    const mayPredict = (entity: Handle) => entity.ownerId === seat.id || connection.drawsAhead(entity);
    const written = steered.written.values().filter(isShown);
    const read = steered.read
      .values()
      .filter((each) => !steered.written.has(each) && isShown(each) && mayPredict(each));
    return [...written.take(LIMITS.exactWritten), ...read.take(LIMITS.exactRead)];
  }

  /**
   * `still` is whether the room may shift the client's steps against its ticks unseen. A client that runs `motion` steps
   * every entity on from this frame, so for it any news of entities counts as movement.
   */
  take(viewer: Viewer, others: readonly Handle[], hasEntityNews: boolean): { own: Own | undefined; still: boolean } {
    const { connection, sent } = viewer;
    const { input } = connection;
    const avatar = connection.predicts ? viewer.avatar : undefined;
    const { exact, changed } = avatar ? this.read(viewer, avatar) : { exact: [], changed: false };
    let moving = sent.takeAvatarNumbers(exact) || changed || (hasEntityNews && connection.ahead.length > 0);
    const exactOthers = others.map((entity): ExactEntity => {
      const reading = this.read(viewer, entity);
      moving ||= reading.changed;
      return [entity.id, entity.generation, reading.exact];
    });
    const unseen = viewer.wasSkipped || (avatar !== undefined && this.isNewTo(viewer, avatar));
    if (!(moving || unseen || (avatar && input.applied))) return { own: undefined, still: true };
    return { own: others.length > 0 ? [input.step, exact, exactOthers] : [input.step, exact], still: !moving };
  }

  private isNewTo({ sent }: Viewer, avatar: Handle): boolean {
    const { types, clock } = this.needs;
    return !sent.knowsAvatar(avatar) || types[avatar.$table.index].resetAt[avatar.$row] === clock.tick;
  }

  private read({ viewpoint }: Viewer, { $table: table, $row: row }: Handle): Reading {
    const { types, interest, clock } = this.needs;
    const type = types[table.index];
    const audience = interest.audienceOf(viewpoint, type, row, true);
    const exact: number[] = [];
    let changed = false;
    for (const column of type.columns) {
      if (column.audience > audience) continue;
      changed ||= column.changedAt[row] === clock.tick;
      if (column.scale?.lossy) exact.push(column.source.exact[row]);
    }
    return { exact, changed };
  }
}
