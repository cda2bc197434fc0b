import type { Values } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import type { AnyMotion, AnyMove, Lookups, MotionContext } from "../../schema/prediction.ts";
import type { Schema } from "../../schema/spec.ts";
import type { EntityObject } from "../replica/entity.ts";
import type { Replica } from "../replica/replica.ts";
import { Draft, type Effects } from "./draft.ts";
import type { Guess } from "./guess.ts";
import type { InputHistory } from "./input-history.ts";

/** The room's last word on time: this tick ran that one of the client's steps. */
export interface Base {
  step: number;
  tick: number;
}

export interface TimelineNeeds {
  schema: Schema;
  replica: Replica;
  inputs: InputHistory;
  move: AnyMove | undefined;
  motion: ReadonlyMap<string, AnyMotion>;
}

/** What one frame has left to go on from. Without a `base` nothing is stepped, and only guesses run. */
export interface Start {
  base: Base | undefined;
  avatar: EntityObject | undefined;
  /** What `move` steered before, and the room has not changed since. */
  resting: Iterable<EntityObject>;
  /** What answered commands have changed of the objects that a snapshot has yet to reach. */
  owed: Effects;
  /** The most steps that it runs with no word from the room. */
  horizon: number;
}

/** After one step, the values of each entity that is drawn ahead of the room. */
type States = Map<EntityObject, Values>;

/** One run into the future, from the replica as a frame has left it. It goes on step by step until the next frame. */
export class Timeline {
  /** The last step that has been run. */
  step = 0;
  /** All that its guesses have changed. */
  readonly effects: Effects = new Map();
  /** What `move` has written, other than the avatar. */
  readonly steered = new Set<EntityObject>();
  /** Whether `move` has looked at other entities, whose numbers may be rounded. */
  hasLookedAround = false;
  private readonly states = new Map<number, States>();
  private firstStep = 0;
  private first: States = new Map();
  /** How many more steps may change anything. When a link stalls, this stops the avatar. */
  private stepsLeft: number;
  private readonly resting: ReadonlySet<EntityObject>;
  private readonly draft: Draft;
  private readonly start: Start;
  private readonly needs: TimelineNeeds;

  constructor(needs: TimelineNeeds, start: Start) {
    this.needs = needs;
    this.start = start;
    this.stepsLeft = start.horizon;
    this.resting = new Set(start.resting);
    this.draft = new Draft(needs.replica.entities);
  }

  /**
   * Runs up to the present, with each guess before its step. The room sends nothing while nothing changes, so an old base
   * is as good as one from a round trip ago. That also bounds the work after a long silence.
   */
  catchUp(present: number, guesses: readonly Guess[], earlier: Timeline | undefined): void {
    const { base, avatar, horizon, owed } = this.start;
    for (const [object, changes] of owed) {
      Object.assign(this.draft.copyOf(object), changes);
      this.effects.set(object, changes);
    }
    this.step = this.firstStep = base ? Math.max(base.step, present - horizon) : present;
    if (base) {
      for (const type of this.needs.motion.keys()) this.draft.find(type);
      for (const object of [...(avatar ? [avatar] : []), ...this.resting]) this.draft.copyOf(object);
      this.first = this.record(true);
    }
    // On a link with no delay, the room has already run the step that is being drawn.
    const before = this.step >= present ? earlier?.states.get(this.step - 1) : undefined;
    if (before) this.states.set(this.step - 1, before);
    for (const guess of guesses) {
      this.advance(Math.min(guess.step - 1, present), present);
      this.runGuess(guess, present);
    }
    this.advance(present, present);
  }

  /** Runs the steps up to `last`. Only the two that are drawn between need the entities that are not the player's. */
  advance(last: number, present = last): void {
    const { base, horizon } = this.start;
    if (!base) return;
    if (last - this.step > horizon) this.skipTo(last - horizon);
    while (this.step < last) {
      const before = this.states.get(this.step++);
      if (this.stepsLeft > 0) this.attempt(() => this.draft.step(() => this.runStep(this.contextOf(base, this.step))));
      const after = this.record(this.step >= present - 1);
      if ([...after].some(([object, values]) => differ(values, before?.get(object) ?? values))) this.stepsLeft--;
      this.states.delete(this.step - horizon - 1);
    }
  }

  private skipTo(step: number): void {
    this.states.clear();
    this.step = step;
  }

  private contextOf(base: Base, step: number): MotionContext {
    const { welcome, terrain } = this.needs.replica;
    return { dt: 1 / (welcome?.tickRate ?? 1), tick: base.tick + step - base.step, world: terrain.world };
  }

  private runStep(context: MotionContext): void {
    const { draft } = this;
    const { move, motion, inputs } = this.needs;
    for (const [type, step] of motion) for (const entity of draft.find(type)) this.attempt(() => step(entity, context));
    if (motion.size > 0) draft.placeAttached();
    const avatar = move && draft.get(this.start.avatar);
    if (!avatar) return;
    this.attempt(() => move(avatar, inputs.at(this.step), { ...context, ...this.lookups }));
    draft.placeAttached();
  }

  private readonly lookups: Lookups<EntityObject> = {
    get: (ref) => this.lookAround(this.draft.get(ref)),
    near: (point, radius, type) => this.lookAround(this.draft.near(point, radius, type)),
  };

  private lookAround<T>(found: T): T {
    this.hasLookedAround ||= Array.isArray(found) ? found.length > 0 : found !== undefined;
    return found;
  }

  private attempt(run: () => void): void {
    try {
      run();
    } catch (error) {
      this.needs.replica.announcer.report(error);
    }
  }

  private record(withOthers: boolean): States {
    const { move, motion, replica } = this.needs;
    const states: States = new Map();
    for (const [object, copy] of this.draft.copies) {
      if (!copy.alive) continue;
      const isAvatar = object === this.start.avatar;
      const owns = isAvatar || copy.ownerId === replica.welcome?.playerId;
      if (owns && !isAvatar && this.hasLookedAround && this.hasMoved(object, copy)) this.steered.add(object);
      const isSteered = (isAvatar && move) || this.steered.has(object) || this.resting.has(object);
      if (isSteered || (motion.has(object.type) && (owns || withOthers))) states.set(object, { ...copy });
    }
    this.states.set(this.step, states);
    return states;
  }

  private hasMoved(object: EntityObject, copy: EntityObject): boolean {
    return this.draft
      .typeNamed(object.type)
      .fields.some(({ name, spec }) => spec.volatile && copy[name] !== object[name]);
  }

  /** Runs a guess before the next step. A `RoomError` is a refusal, and anything else a fault in the game. */
  runGuess(guess: Guess, present: number): void {
    const { schema, replica, inputs } = this.needs;
    const { draft } = this;
    if (guess.dropped) return;
    try {
      const { world } = replica.terrain;
      const playerId = replica.welcome?.playerId ?? "";
      const effects = guess.run({
        schema,
        draft,
        world,
        playerId,
        avatar: this.start.avatar,
        input: inputs.at(guess.step),
      });
      draft.placeAttached();
      for (const [object, changes] of effects) {
        this.effects.set(object, { ...this.effects.get(object), ...changes });
        if (changes.alive) this.launch(object, present);
      }
    } catch (error) {
      guess.dropped = true;
      if (!(error instanceof RoomError)) replica.announcer.report(error);
    }
  }

  /** A guess spawns at the end of the step being drawn. So that it does not wait there, it is given a step before that. */
  private launch(object: EntityObject, present: number): void {
    const { base } = this.start;
    const motion = this.needs.motion.get(object.type);
    if (!base || !motion) return;
    const born: Values = { ...this.draft.copyOf(object) };
    this.states.get(this.step)?.set(object, born);
    if (this.step < present) return;
    const mirrored = { ...born };
    this.attempt(() => motion(mirrored, this.contextOf(base, this.step + 1)));
    for (const [name, value] of Object.entries(born)) {
      if (typeof value === "number") mirrored[name] = 2 * value - Number(mirrored[name]);
    }
    this.states.set(this.step - 1, (this.states.get(this.step - 1) ?? new Map()).set(object, mirrored));
  }

  /** After a step that has been run, or else as the run began. */
  statesAt(step: number): States | undefined {
    return step <= this.firstStep ? this.first : this.states.get(step);
  }

  drawnAhead(): Iterable<EntityObject> {
    return this.states.get(this.step)?.keys() ?? [];
  }

  /** An entity before and after the last step. Undefined if it is not drawn ahead of the room. */
  lastStepOf(object: EntityObject): [from: Values, to: Values] | undefined {
    const to = this.states.get(this.step)?.get(object);
    return to && [this.states.get(this.step - 1)?.get(object) ?? to, to];
  }
}

function differ(a: Values, b: Values): boolean {
  for (const name in a) if (a[name] !== b[name]) return true;
  return false;
}
