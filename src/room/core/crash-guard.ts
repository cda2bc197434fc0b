// Finds the job that kills the room (FL6). A handler that runs out of memory or CPU ends the object, with no exception
// and no commit. The job is then still there at the next boot, or its client sends it again. So after a few such boots
// the room is careful: one tick commits a marker that names a job, and the next runs that job alone and takes the marker
// away. A boot that finds a marker knows what was running. Twice is enough, and the job is refused instead of run.
import * as v from "valibot";
import { RoomError } from "../../base/errors.ts";
import { type DurablePart, DurableValue, type StoredForm } from "./durable.ts";
import type { RoomLog } from "./log.ts";
import type { Transaction } from "./transaction.ts";

const CAREFUL_AFTER_CRASHES = 3;
const REFUSED_AFTER_DEATHS = 2;
const REMEMBERED_JOBS = 64;

interface Suspects {
  readonly marked: string | null;
  /** The jobs under whose markers the room has died, once for each time. */
  readonly deaths: readonly string[];
}

const NOBODY: Suspects = { marked: null, deaths: [] };
const SUSPECTS: StoredForm<Suspects, [marked: string | null, deaths: string[]]> = {
  shape: v.strictTuple([v.nullable(v.string()), v.array(v.string())]),
  store: ({ marked, deaths }) => [marked, [...deaths]],
  load: ([marked, deaths]) => ({ marked, deaths }),
};

/** The owner of the marker, and of the list of jobs that the room has died under. */
export class CrashGuard {
  readonly part: DurablePart<unknown>;
  private careful = false;
  private readonly suspects;
  private readonly log: RoomLog;

  constructor(transaction: Transaction, log: RoomLog) {
    this.part = this.suspects = new DurableValue(transaction, SUSPECTS, NOBODY);
    this.log = log;
  }

  get isCareful(): boolean {
    return this.careful;
  }

  /** Whether the marked job has died under its marker before. It runs without the hooks, which may be the real cause. */
  get isRetrying(): boolean {
    const { marked, deaths } = this.suspects.value;
    return this.careful && marked !== null && deaths.includes(marked);
  }

  /**
   * Called once storage has been read. `crashes` counts the unclean stops in a row, and `crashed` says whether the last
   * stop was one.
   */
  start(crashes: number, crashed: boolean): void {
    const { marked, deaths } = this.suspects.value;
    this.careful = crashes >= CAREFUL_AFTER_CRASHES;
    if (this.careful && crashed) this.log.write("warn", "crash_loop", { crashes });
    if (!this.careful && (marked !== null || deaths.length > 0)) this.suspects.set(NOBODY);
    else if (marked !== null) {
      this.suspects.set({ marked: null, deaths: crashed ? [...deaths, marked].slice(-REMEMBERED_JOBS) : deaths });
    }
  }

  /** The room has got past whatever killed it. The next boot drops the stored suspects. */
  relax(): void {
    this.careful = false;
  }

  /** Gives the job that an earlier tick has marked, and takes the marker away with this tick's commit. */
  takeMarked(): string | null {
    const { marked, deaths } = this.suspects.value;
    if (marked !== null) this.suspects.set({ marked: null, deaths });
    return marked;
  }

  mark(job: string): void {
    this.suspects.set({ ...this.suspects.value, marked: job });
  }

  /** The error for a job that has killed the room too often, once that has been logged. Undefined for any other. */
  verdict(job: string, details: { handler: string; playerId: string | undefined }): RoomError | undefined {
    if (this.suspects.value.deaths.filter((name) => name === job).length < REFUSED_AFTER_DEATHS) return undefined;
    // This makes the tick durable, which a refusal by itself does not.
    this.suspects.set({ ...this.suspects.value });
    const message = `The room died twice while ${details.handler} ran, perhaps for memory or CPU, so it was refused.`;
    this.log.write("error", "job_refused", { ...details, job, code: "internal", message });
    return new RoomError("internal", "This stopped the room twice, and is not tried again. Its log has the details.");
  }
}
