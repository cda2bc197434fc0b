// Client-side prediction, with reconciliation. Each frame leaves the replica as the room was after one of the client's
// steps. From there a `Timeline` runs what the room has yet to: the unanswered predicted commands, `motion`, and `move`
// with the input of every later step. It works on copies, so the replica stays the room's word. What the commands have
// changed is then laid over the game's objects (`ShownGuesses`), and what the steps have moved is what `pose` gives.
// The next frame throws that run away and starts another. Where the two differ on screen, the difference fades out.
import type { Values } from "../../base/data.ts";
import type { Frame, Result } from "../../protocol/frames.ts";
import type { Command } from "../../protocol/messages.ts";
import { byName, type Ref } from "../../schema/spec.ts";
import { type EntityObject, numbersOf, type ReplicaEntity, type WireType } from "../replica/entity.ts";
import type { DespawnReason } from "../replica/signals.ts";
import { disagreements } from "./corrections.ts";
import type { Effects } from "./draft.ts";
import { Guess, type SharedHandler } from "./guess.ts";
import type { PlaybackClock } from "./playback-clock.ts";
import { type LastShown, ShownGuesses } from "./shown-guesses.ts";
import { type Numbers, Smoothing } from "./smoothing.ts";
import { stepAt } from "./steps.ts";
import { type Base, Timeline, type TimelineNeeds } from "./timeline.ts";

/** How long past the round trip the room's silence is taken to mean that a frame is on its way. */
const PATIENCE_MS = 600;

export interface PredictionNeeds extends TimelineNeeds {
  commands: ReadonlyMap<string, SharedHandler>;
  playback: PlaybackClock;
  /** The session's own clock, which steps are counted on. */
  clockMs(): number;
}

interface Needs extends PredictionNeeds {
  /** Where an entity is drawn when it is not predicted; and where it is drawn now, whatever it is. */
  interpolated(object: EntityObject): Numbers;
  drawn(object: EntityObject): Numbers;
}

/** What things were like just before a frame. */
interface Before {
  seen: LastShown;
  clockMs: number;
  drawn: Map<EntityObject, { pose: Numbers; resets: number }>;
}

export class Prediction {
  corrections = 0;
  readonly shown: ShownGuesses;
  private base: Base | undefined;
  private avatar: EntityObject | undefined;
  private guesses: Guess[] = [];
  private lastGuessId = 0;
  private timeline: Timeline | undefined;
  /** What `move` has steered, with its version then. Drawing it in the past again would take it back along its way. */
  private readonly resting = new Map<ReplicaEntity, number>();
  private readonly owed: Effects = new Map();
  private before: Before | undefined;
  private readonly smoothing = new Smoothing();
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
    this.shown = new ShownGuesses(needs.replica);
  }

  predicts(command: string): boolean {
    return this.needs.commands.has(command);
  }

  private present(clockMs: number): number {
    return stepAt(clockMs, this.needs.playback.tickMs);
  }

  /** Whether an unanswered guess has spawned the object with this negative id. */
  hasSpawned(id: number): boolean {
    return this.guesses.some((guess) => guess.hasSpawned(id));
  }

  /** Shows a predicted call's effects. */
  guess(command: Command<Values>): void {
    const { timeline, shown } = this;
    const { commands, replica, clockMs } = this.needs;
    const handler = commands.get(command[1]);
    if (!handler || !timeline) return;
    const guess = new Guess(command, handler, () => --this.lastGuessId);
    this.guesses.push(guess);
    timeline.advance(guess.step - 1);
    const seen = shown.lift(replica.tick);
    timeline.runGuess(guess, guess.step - 1);
    shown.lay(timeline.effects, seen);
    const nowMs = clockMs();
    for (const object of timeline.effects.keys()) {
      // It is first drawn where it was spawned.
      if (guess.hasSpawned(object.id)) this.smooth(object, numbersOf(object), nowMs);
    }
  }

  /** Takes all guesses off the replica. Gives the key that the frame has for each guessed id that it answers, if any. */
  beforeFrame({ tick, results }: Frame): Map<number, Ref | undefined> {
    const { replica, clockMs, drawn } = this.needs;
    const before: Before["drawn"] = new Map();
    const nowMs = clockMs();
    this.timeline?.advance(this.present(nowMs));
    for (const object of this.timeline?.drawnAhead() ?? []) {
      before.set(object, { pose: drawn(object), resets: replica.entities.shownAs(object)?.resets ?? 0 });
    }
    this.before = { seen: this.shown.lift(tick), clockMs: nowMs, drawn: before };
    replica.terrain.world.takeBackGuesses();
    const keys = this.answer(results ?? []);
    if (keys.size > 0) this.shown.rename(this.before.seen, keys);
    return keys;
  }

  private answer(results: readonly Result[]): Map<number, Ref | undefined> {
    const { entities } = this.needs.replica;
    const keys = new Map<number, Ref | undefined>();
    for (const [sequence, code, , spawned = []] of results) {
      const guess = this.guesses[0]?.command[0] === sequence ? this.guesses.shift() : undefined;
      for (const [object, changes] of guess && code === null && !guess.dropped ? guess.effects : [])
        this.owed.set(object, { ...this.owed.get(object), ...changes });
      for (const [object, key] of guess?.match(spawned) ?? []) {
        keys.set(object.id, key);
        if (key && !entities.shownAs(key)) entities.expect(Object.assign(object, key));
      }
    }
    return keys;
  }

  /** Starts again from the replica as the frame has left it. */
  afterFrame({ kind, tick, own }: Frame, avatar: ReplicaEntity | undefined): void {
    const { before, timeline: earlier } = this;
    const { entities } = this.needs.replica;
    if (!before) return;
    if (kind === "snapshot") this.base = undefined;
    this.avatar = avatar?.object;
    if (own) {
      const [step, exact, others = []] = own;
      this.base = { step, tick };
      if (avatar && this.needs.move) entities.refine(avatar, exact);
      for (const [id, generation, numbers] of others) {
        const entity = entities.at(id);
        if (entity?.generation === generation) entities.refine(entity, numbers);
      }
      if (earlier) this.checkAgainst(earlier, this.base, before);
    }
    this.keepResting(earlier?.steered ?? []);
    this.restart(before.seen, before.clockMs);
    for (const [object, { pose, resets }] of before.drawn) {
      if (object.alive && resets === (entities.shownAs(object)?.resets ?? 0)) this.smooth(object, pose, before.clockMs);
      else this.smoothing.cancel(object);
    }
    // What the player has just been given to steer was being drawn behind the room.
    for (const object of this.timeline?.steered ?? [])
      if (!before.drawn.has(object)) this.smooth(object, this.needs.interpolated(object), before.clockMs);
    this.before = undefined;
  }

  /** Forgets all guesses, since their calls will have no answer here. */
  abandon(reason: DespawnReason): void {
    const { replica, clockMs } = this.needs;
    if (this.guesses.length === 0 && this.shown.isEmpty) return;
    const seen = this.shown.lift(replica.tick);
    replica.terrain.world.takeBackGuesses();
    replica.entities.stopExpecting();
    this.guesses = [];
    this.owed.clear();
    this.restart({ ...seen, effects: new Map() }, clockMs(), reason);
  }

  private restart(seen: LastShown, clockMs: number, vanished?: DespawnReason): void {
    const { base, avatar, owed, timeline: earlier } = this;
    const { replica, playback } = this.needs;
    const { tickMs, rttMs } = playback;
    const horizon = Math.ceil((Math.min(rttMs, 2000) + PATIENCE_MS) / tickMs);
    const resting = [...this.resting.keys()].map(({ object }) => object);
    for (const object of owed.keys()) if (!object.alive || !replica.entities.awaits(object)) owed.delete(object);
    this.timeline = new Timeline(this.needs, { base, avatar, resting, owed, horizon });
    this.timeline.catchUp(this.present(clockMs), this.guesses, earlier);
    this.shown.lay(this.timeline.effects, seen, vanished);
  }

  private keepResting(steered: Iterable<EntityObject>): void {
    const { resting } = this;
    const { entities, welcome } = this.needs.replica;
    for (const object of steered) {
      const entity = entities.shownAs(object);
      if (entity) resting.set(entity, entity.version);
    }
    for (const [entity, version] of resting) {
      const { alive, ownerId } = entity.object;
      if (entity.version !== version || !alive || ownerId !== welcome?.playerId) resting.delete(entity);
    }
  }

  /** Only the player's own entities can be corrected. That others change is news, and an attached one has no say (PR3). */
  private checkAgainst(earlier: Timeline, { step, tick }: Base, { drawn }: Before): void {
    const { entities, announcer, welcome } = this.needs.replica;
    for (const [object, predicted] of earlier.statesAt(step) ?? []) {
      const isAvatar = object === this.avatar;
      const entity = isAvatar || object.ownerId === welcome?.playerId ? entities.shownAs(object) : undefined;
      if (entity?.object !== object || entity.resets !== drawn.get(object)?.resets || entity.tags?.attachment) continue;
      const rounded = !isAvatar || earlier.hasLookedAround || !this.needs.move;
      const fields = disagreements(entity, predicted, earlier.statesAt(-Infinity)?.get(object) ?? predicted, rounded);
      if (!fields) continue;
      this.corrections++;
      announcer.queue("correction", { tick, entity: object, fields });
    }
  }

  private smooth(object: EntityObject, from: Numbers, clockMs: number): void {
    const type = this.typeOf(object);
    if (type) this.smoothing.begin(object, type, from, this.unsmoothed(object, clockMs), clockMs);
  }

  private typeOf(object: EntityObject): WireType | undefined {
    return byName(this.needs.replica.entities.types, object.type);
  }

  /** A live entity's numbers for drawing now, but for its attachment. */
  pose(object: EntityObject): Numbers {
    const clockMs = this.before?.clockMs ?? this.needs.clockMs();
    this.timeline?.advance(this.present(clockMs));
    return this.smoothing.apply(object, this.unsmoothed(object, clockMs), clockMs);
  }

  private unsmoothed(object: EntityObject, clockMs: number): Numbers {
    const { timeline } = this;
    const { playback, interpolated } = this.needs;
    const states = timeline?.lastStepOf(object);
    if (!timeline || !states) {
      const pose = interpolated(object);
      for (const name of this.shown.fieldsAhead(object, playback.drawnTick))
        if (name in pose) pose[name] = Number(object[name]);
      return pose;
    }
    const behind = Math.min(Math.max(timeline.step - clockMs / playback.tickMs, 0), 1);
    const pose: Numbers = {};
    for (const { name, scale, spec } of this.typeOf(object)?.fields ?? []) {
      const [from, to] = spec.volatile ? [states[0][name], states[1][name]] : [object[name], object[name]];
      if (!scale || typeof to !== "number") continue;
      pose[name] = scale.continuous && typeof from === "number" ? to - scale.shortWay(to - from) * behind : to;
    }
    return pose;
  }
}
