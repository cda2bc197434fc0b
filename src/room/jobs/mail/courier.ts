import * as v from "valibot";
import { messageOf, RoomError, show } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import type { MailStatus } from "../../../protocol/inspection.ts";
import type { CallDepth } from "../../core/call-depth.ts";
import type { Clock } from "../../core/clock.ts";
import type { Config } from "../../core/config.ts";
import type { Committed } from "../../core/durable.ts";
import type { FairQueue } from "../../core/fair-queue.ts";
import type { InboxSlot } from "../../core/inbox.ts";
import type { RoomLog } from "../../core/log.ts";
import type { RoomMetadata } from "../../core/metadata.ts";
import type { Platform } from "../../core/platform.ts";
import {
  type Batch,
  freeJob,
  kindOf,
  type LetterKinds,
  lineOf,
  MAIL_CLAIMANT,
  type MailReceipt,
  replyShape,
  type SentLetter,
  Unreadable,
} from "./letters.ts";
import { bytesOfLetter, type Outbox } from "./outbox.ts";
import type { Receipts } from "./receipts.ts";
import { Route } from "./route.ts";

/** How long an alarm that was asked for may take, before it is asked for again. */
const ALARM_MS = 1000;
/** A shorter hitch is not worth a line in the log. */
const LOGGED_WAIT_MS = 2000;
const LISTED_ROUTES = 50;

/** What became of a batch. */
export interface ReplyArrival {
  kind: "reply";
  to: string;
  call: object;
  receipt?: MailReceipt;
  problem?: string;
}

interface Needs {
  config: Pick<Config, "hooks">;
  platform: Pick<Platform, "name" | "post">;
  clock: Clock;
  log: RoomLog;
  metadata: RoomMetadata;
  jobs: FairQueue;
  inbox: InboxSlot<ReplyArrival>;
  outbox: Outbox;
  receipts: Receipts;
  depth: CallDepth;
  kinds: LetterKinds;
  ringAlarm(): void;
}

/** Posts the committed letters until they are answered, and concludes each when it is. */
export class Courier {
  private readonly routes = new Map<string, Route>();
  /** Until then it waits for an alarm, since its calls are nested too deep. */
  private pausedUntilMs = 0;
  private stopped = false;
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** At boot. Returns the letters that it has dropped because they are another room's, as in a copy of a backup (XR1). */
  start(): SentLetter[] {
    const { platform, log, outbox } = this.needs;
    outbox.start();
    const { own = [], foreign = [] } = Object.groupBy(outbox.takeAdded(), ({ from }) =>
      from === platform.name ? "own" : "foreign",
    );
    for (const letter of own) this.routeTo(letter.to).add(letter, true);
    for (const letter of foreign) outbox.remove(letter);
    if (foreign.length > 0) log.write("warn", "mail_dropped", { letters: foreign.length, from: foreign[0].from });
    return foreign;
  }

  /** Ignores replies from here on, since the boot has ended. */
  abandon(): void {
    this.stopped = true;
  }

  /** When it next has to post a letter, or to give up on a reply. */
  get nextDueMs(): number {
    return this.soonest((route) => route.letters.size > 0 || route.call !== undefined);
  }

  /** When it next has a confirmation to post. That is not worth waking for. */
  get nextConfirmationMs(): number {
    return this.soonest((route) => route.letters.size === 0 && !route.call);
  }

  get expectsReply(): boolean {
    return this.callsInFlight > 0 || this.pausedUntilMs > this.needs.clock.nowMs;
  }

  private get callsInFlight(): number {
    return this.routes.values().reduce((sum, { call }) => sum + Number(call !== undefined), 0);
  }

  private soonest(counts: (route: Route) => boolean): number {
    if (this.routes.size === 0 || this.needs.metadata.isProvisional) return Infinity;
    const freeAtMs = this.callsInFlight < LIMITS.batchesInFlight ? this.pausedUntilMs : Infinity;
    const dueMs = (route: Route) => (route.call ? route.dueAtMs : Math.max(route.dueAtMs, freeAtMs));
    return this.routes
      .values()
      .reduce((soonest, route) => (counts(route) ? Math.min(soonest, dueMs(route)) : soonest), Infinity);
  }

  /** Takes on the letters of a tick. Returns whether its next deadline has moved. */
  dispatch({ letters }: Committed<{ letters: readonly SentLetter[] }>): boolean {
    for (const letter of letters) this.routeTo(letter.to).add(letter, false);
    const { nextDueMs } = this;
    this.postDue();
    return this.nextDueMs !== nextDueMs;
  }

  /**
   * Posts what was nested too deep. It has to run in the alarm's own turn, before another request adds to the depth.
   */
  alarmWentOff(): void {
    this.pausedUntilMs = 0;
    this.postDue();
  }

  private routeTo(to: string): Route {
    const route = this.routes.get(to) ?? new Route(to);
    this.routes.set(to, route);
    return route;
  }

  private postDue(): void {
    const { clock, metadata, depth, ringAlarm } = this.needs;
    const { nowMs } = clock;
    // A room that nobody has used may yet be erased (MM2).
    if (this.routes.size === 0 || metadata.isProvisional) return;
    let places = LIMITS.batchesInFlight - this.callsInFlight;
    for (const route of [...this.routes.values()]) {
      if (route.call && route.dueAtMs <= nowMs) this.fail(route, "There was no reply.", true);
      const lastChance = metadata.closing !== undefined && route.letters.size === 0;
      if (route.call || (route.dueAtMs > nowMs && !lastChance) || places <= 0) continue;
      if (depth.allowsCall) {
        if (route.letters.size > 0) places--;
        this.post(route);
      } else if (this.pausedUntilMs <= nowMs) {
        this.pausedUntilMs = nowMs + ALARM_MS;
        ringAlarm();
      }
    }
  }

  private post(route: Route): void {
    const { platform, clock, inbox, receipts, depth } = this.needs;
    const { to, first, concluded, isSuspect } = route;
    const head = { from: platform.name, depth: depth.take(), suspect: isSuspect };
    // The route that has gone longest without a turn stays first.
    this.routes.delete(to);
    if (!first) {
      const confirmation = concluded && { ...head, instance: concluded.instance, floor: concluded.number + 1 };
      // One that is lost leaves a small receipt behind, and nothing worse.
      if (confirmation) this.call(to, { ...confirmation, letters: [], answers: [] }).catch(() => {});
      return;
    }
    this.routes.set(to, route);
    const call = {};
    const letters = route
      .begin(call, clock.nowMs)
      .map(({ number, kind, version, body }) => ({ number, kind, version, body }));
    const arrive = (outcome: Partial<ReplyArrival>) =>
      this.stopped || inbox.post({ ...outcome, kind: "reply", to, call });
    this.call(to, { ...head, instance: first.instance, floor: first.number, letters, answers: receipts.owedTo(to) })
      .then((reply) => v.parse(replyShape, reply))
      .then(arrive, (error) => arrive({ problem: messageOf(error) }));
  }

  private async call(to: string, batch: Batch): Promise<unknown> {
    const { platform } = this.needs;
    if (!platform.post) throw new Error("This room has no way to reach another.");
    return platform.post(to, batch);
  }

  /**
   * Takes a reply. Its receipt counts however late it comes, but only the reply to the latest call sets the time of the
   * next.
   */
  submit({ to, call, receipt, problem }: ReplyArrival): void {
    const { clock, jobs } = this.needs;
    const route = this.routes.get(to);
    if (!route) return;
    if (receipt) this.submitAnswers(to, receipt);
    const settle = () => {
      if (route.call !== call) return;
      const unreadable = receipt && route.first?.instance === receipt.instance && route.first.number <= receipt.last;
      const obstacle = unreadable ? "These rules cannot take a letter back yet. The log says why." : problem;
      if (obstacle === undefined || !route.first) route.succeed(clock.nowMs);
      else this.fail(route, obstacle, !receipt);
    };
    jobs.submit(lineOf(to), freeJob("reply", settle));
  }

  submitAnswers(to: string, { instance, last, refusals }: MailReceipt): void {
    const route = this.routes.get(to);
    const errors = new Map(refusals.map(([number, code, message]) => [number, new RoomError(code, message)]));
    for (const letter of route?.letters ?? []) {
      if (!route || letter.instance !== instance || letter.number > last) break;
      if (route.linedUp.has(letter)) continue;
      const refusal = errors.get(letter.number);
      route.linedUp.add(letter);
      this.needs.jobs.submit(lineOf(to), {
        spender: {
          claimant: MAIL_CLAIMANT,
          handler: letter.kind === "transfer" ? "the end of a transfer" : "onUndelivered",
        },
        name: () => `answer ${letter.number}`,
        run: (stopsRoom) => this.conclude(route, letter, refusal, !stopsRoom),
        isFree: () => !refusal && letter.kind !== "transfer",
      });
    }
  }

  private conclude(route: Route, letter: SentLetter, refusal: RoomError | undefined, withHooks: boolean): void {
    const { log, outbox, kinds } = this.needs;
    route.linedUp.delete(letter);
    // A letter that these rules cannot take back holds up the later ones. But a player whom the other room has seated
    // has to be told now, before that seat runs out.
    if (route.first !== letter && letter.kind !== "transfer") return;
    try {
      kindOf(kinds, letter).conclude(letter, refusal, withHooks);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      log.report("mail", error, { to: letter.to });
      return;
    }
    if (refusal) this.logRefusal(letter, refusal);
    outbox.remove(letter);
    route.remove(letter);
  }

  /** A misspelt room or a missing handler is a fault in the game, unless the sender has a hook that expects it. */
  private logRefusal({ to, kind }: SentLetter, { code, message: reason }: RoomError): void {
    const { config, log } = this.needs;
    const hook = kind === "transfer" ? "onTransferFailed" : "onUndelivered";
    const isFault = kind !== "seat_ended" && ["not_found", "unknown_message"].includes(code) && !config.hooks[hook];
    const message = `${show(to)} has refused a ${kind}, and the rules have no ${hook}. ${reason}`;
    log.write(isFault ? "error" : "info", "mail_refused", { to, kind, code, ...(isFault && { message }) });
  }

  private fail(route: Route, problem: string, silent: boolean): void {
    const { clock, log } = this.needs;
    const stuckMs = route.fail(problem, silent, clock.nowMs);
    if (stuckMs >= LOGGED_WAIT_MS && route.first) log.write("warn", "mail_waiting", this.describe(route, clock.nowMs));
  }

  status(nowMs: number): MailStatus {
    const { size: letters, bytes } = this.needs.outbox;
    const sinceMs = (route: Route) => route.first?.sentAtMs ?? nowMs;
    const routes = [...this.routes.values()].filter(({ first }) => first).sort((a, b) => sinceMs(a) - sinceMs(b));
    return { letters, bytes, waiting: routes.slice(0, LISTED_ROUTES).map((route) => this.describe(route, nowMs)) };
  }

  private describe({ to, letters, first, problem }: Route, nowMs: number) {
    const bytes = letters.values().reduce((sum, { body }) => sum + bytesOfLetter(body), 0);
    return { to, letters: letters.size, bytes, waitedMs: Math.round(nowMs - (first?.sentAtMs ?? nowMs)), problem };
  }
}
