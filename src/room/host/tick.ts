// One tick, all of it synchronous. It simulates, commits what that changed, and only then lets anything out: frames,
// answers, letters and tasks each take a `Committed`, which only the persister makes. The platform in turn holds every send back
// until the earlier writes are durable, so nobody outside can learn of anything that a crash could undo (ST1).
import type { RoomCallbacks } from "../api/callbacks.ts";
import type { Clock } from "../core/clock.ts";
import type { CrashGuard } from "../core/crash-guard.ts";
import type { FairQueue } from "../core/fair-queue.ts";
import type { Inbox } from "../core/inbox.ts";
import type { RoomMetadata } from "../core/metadata.ts";
import type { StateBudget } from "../core/state-budget.ts";
import type { TickBudget } from "../core/tick-budget.ts";
import type { Transaction } from "../core/transaction.ts";
import type { ActionAnswer, ActionRequest, Actions } from "../jobs/actions.ts";
import type { TaskAttempt, TaskOutcome } from "../jobs/attempts.ts";
import type { Handlers } from "../jobs/handlers.ts";
import type { Courier, ReplyArrival } from "../jobs/mail/courier.ts";
import type { SentLetter } from "../jobs/mail/letters.ts";
import type { Delivery, Mailbox } from "../jobs/mail/mailbox.ts";
import type { Outbox } from "../jobs/mail/outbox.ts";
import type { Tasks } from "../jobs/tasks.ts";
import type { Timers } from "../jobs/timers.ts";
import type { Persister } from "../persistence/persister.ts";
import type { Commands, CommandsArrival } from "../players/commands.ts";
import type { Events } from "../players/events.ts";
import type { Movement } from "../players/movement.ts";
import type { ExitArrival, HelloArrival, Seating } from "../players/seating.ts";
import type { TickNews } from "../replication/frame-planner.ts";
import type { Replicator } from "../replication/replicator.ts";
import type { WorldChanges } from "../world/changes.ts";
import type { Entities } from "../world/entities.ts";
import type { TableIndexes } from "../world/tables/indexes.ts";
import type { Terrain } from "../world/terrain.ts";
import type { Closing } from "./closing.ts";
import type { CrashProgress } from "./crash-progress.ts";
import type { RoomCaches } from "./room-caches.ts";

/** Everything that can come to a room from outside. */
export type Arrival =
  HelloArrival | CommandsArrival | ExitArrival | ActionRequest | TaskOutcome | Delivery | ReplyArrival;

interface TickChanges extends TickNews {
  readonly answers: readonly ActionAnswer[];
  readonly attempts: readonly TaskAttempt[];
  readonly letters: readonly SentLetter[];
  readonly deliveries: readonly Delivery[];
}

interface TickOutcome {
  /** Whether anything changed, was sent or is still owed. */
  busy: boolean;
  /** Whether anything arrived or was stored, which may have moved a deadline or changed the listing. */
  eventful: boolean;
}

interface Needs {
  tickRate: number;
  clock: Clock;
  inbox: Inbox<Arrival>;
  budget: TickBudget;
  state: StateBudget;
  guard: CrashGuard;
  jobs: FairQueue;
  transaction: Transaction;
  metadata: RoomMetadata;
  entities: Entities;
  terrain: Terrain;
  indexes: Pick<TableIndexes, "advance">;
  handlers: Handlers;
  actions: Actions;
  timers: Timers;
  tasks: Tasks;
  outbox: Outbox;
  courier: Courier;
  mailbox: Mailbox;
  seating: Seating;
  commands: Commands;
  events: Events;
  movement: Movement;
  closing: Closing;
  replicator: Replicator;
  persister: Persister;
  caches: RoomCaches;
  progress: CrashProgress;
  game: RoomCallbacks;
}

export class Tick {
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  run(): TickOutcome {
    return this.needs.transaction.turn(() => this.runPhases());
  }

  private runPhases(): TickOutcome {
    const { inbox, jobs, persister, seating, replicator, actions, tasks, mailbox, courier, indexes } = this.needs;
    const arrivals = inbox.takeAll();
    const hadJobs = arrivals.length > 0 || !jobs.isEmpty;
    const changes = this.simulate(arrivals);
    const committed = persister.commit(changes);
    seating.dismissRefused(committed);
    const sending = replicator.publish(committed);
    this.tidyUp();
    actions.answer(committed);
    tasks.start(committed);
    mailbox.reply(committed);
    const posting = courier.dispatch(committed);
    persister.checkpointIfDue();
    indexes.advance();
    return { busy: changes.rows.any || sending, eventful: changes.rows.durable || hadJobs || posting };
  }

  /** All of the game's code that may write runs in here. */
  private simulate(arrivals: readonly Arrival[]): TickChanges {
    const { guard, actions, tasks, outbox, mailbox, seating, events, movement, closing } = this.needs;
    this.expireTombstones();
    if (guard.isRetrying) {
      // Input waits too, since no hook would see its presses.
      this.runJobs(arrivals);
    } else {
      movement.stepInputs();
      this.runJobs(arrivals);
      movement.spendPresses();
      this.runHooks();
    }
    seating.endDueSeats();
    closing.advance();
    const attempts = tasks.planAttempts();
    return {
      ...this.takeWorldChanges(),
      volatileEvents: events.takeVolatile(),
      answers: actions.takeAnswers(),
      attempts,
      letters: outbox.takeAdded(),
      deliveries: mailbox.takeFinished(),
    };
  }

  /** What has arrived and the timers that are due, as far as the budget goes. The rest waits for later ticks (FL5). */
  private runJobs(arrivals: readonly Arrival[]): void {
    const { clock, budget, jobs, timers, commands, replicator } = this.needs;
    budget.beginTick(clock.nowMs);
    commands.submitDue();
    for (const arrival of arrivals) this.handle(arrival);
    replicator.dropStalled();
    timers.submitDue();
    jobs.runWaiting();
  }

  private runHooks(): void {
    const { tickRate, metadata, handlers, movement, game } = this.needs;
    if (metadata.closing) return;
    movement.moveEntities();
    movement.moveAvatars();
    handlers.runHook("onTick", () => game.onTick(1 / tickRate));
  }

  private handle(arrival: Arrival): void {
    const { seating, commands, actions, tasks, mailbox, courier } = this.needs;
    switch (arrival.kind) {
      case "hello":
        seating.admit(arrival);
        break;
      case "commands":
        commands.submit(arrival);
        break;
      case "leave":
      case "disconnect":
        commands.submitEarly(arrival.connection);
        seating.submitExit(arrival);
        break;
      case "task_succeeded":
      case "task_failed":
        tasks.submit(arrival);
        break;
      case "action":
        actions.submit(arrival);
        break;
      case "delivery":
        mailbox.submit(arrival);
        break;
      case "reply":
        courier.submit(arrival);
        break;
      default:
        arrival satisfies never;
    }
  }

  private takeWorldChanges(): WorldChanges {
    const { transaction, entities, terrain } = this.needs;
    const rows = transaction.finish();
    return { rows, destroyed: entities.settle(rows), chunks: terrain.settle() };
  }

  private tidyUp(): void {
    const { state, entities, terrain, replicator, caches, progress } = this.needs;
    entities.forgetAssignments();
    state.endTick();
    terrain.endTick();
    caches.report();
    progress.check();
    replicator.restartViewersOwed(entities.capTombstones());
  }

  private expireTombstones(): void {
    this.needs.entities.expireTombstones(() => this.needs.replicator.unsentDespawnIds());
  }

  /** Runs `onCreate` as a new room's tick 0, whose changes all go into the first checkpoint. */
  runOnCreate(): void {
    const { handlers, terrain, game } = this.needs;
    handlers.runForCaller({ where: "onCreate" }, game.onCreate);
    this.takeWorldChanges();
    terrain.endTick();
  }

  /** Runs `onBoot`, as the last step of a boot. */
  runOnBoot(): void {
    const { transaction, entities, handlers, game } = this.needs;
    transaction.turn(() => {
      entities.mendAttachments();
      handlers.runHook("onBoot", game.onBoot);
    });
  }

  /** Runs `onPark`, which may write nothing, since no commit follows. */
  runOnPark(): void {
    const { transaction, handlers, game } = this.needs;
    transaction.restricted("none", () => handlers.runHook("onPark", game.onPark));
  }

  /** Runs a handler between ticks. Its changes are committed and sent by the next. */
  runBetween<T>(handler: () => T): T {
    const { transaction, handlers } = this.needs;
    this.expireTombstones();
    return transaction.turn(() => handlers.runBecause({ kind: "action" }, () => handler()));
  }
}
