import type { Values } from "../../base/data.ts";
import { RoomError, show } from "../../base/errors.ts";
import { packPlain } from "../../base/msgpack-writer.ts";
import type { Result, Welcome } from "../../protocol/frames.ts";
import { type Command, messageTooLarge } from "../../protocol/messages.ts";
import { ENVELOPE_BYTES } from "../../protocol/wire-1/messages.ts";
import { carryValue } from "../../schema/compatibility.ts";
import { byName, type Ref, type Schema, type Spec } from "../../schema/spec.ts";
import { checkFields, isRefOrGuess, replaceRefs } from "../../schema/values.ts";

interface Call {
  command: Command<Values>;
  bytes: number;
  /** The guessed entities in its arguments, by id. It waits until they have keys (PR1). */
  guessedIds: Set<number>;
  /** Why it cannot be sent. */
  refusal?: RoomError;
  resolve(value: unknown): void;
  reject(error: RoomError): void;
}

/** A value from the room as its field holds it. One that was stored under an earlier schema is passed on as it came. */
export function received(spec: Spec, value: unknown): unknown {
  try {
    return carryValue(spec, value, "");
  } catch {
    return value;
  }
}

/** When a call is made. `step` is given for one that is predicted. */
interface Circumstances {
  viewTick: number;
  step: number | undefined;
  /** Whether a negative id is that of an unanswered guess. */
  isGuessed(id: number): boolean;
}

function vanished(path: string): RoomError {
  return new RoomError("stale_entity", `${path} refers to a predicted entity that the room has not spawned.`);
}

function travelled(): RoomError {
  return new RoomError("travelled", "The player went to another room before this command could run.");
}

/** The commands that have no answer yet, in order. They are sent again after each snapshot, and the room runs each once. */
export class Calls {
  answered = 0;
  private readonly waiting: Call[] = [];
  private sent = 0;
  /** How many the room takes unanswered. A deploy may have lowered it since the calls were made. */
  private window = Infinity;
  /** The answers that wait for the rest of a snapshot, in order. */
  private readonly withheld: (() => void)[] = [];
  private readonly schema: Schema;

  constructor(schema: Schema) {
    this.schema = schema;
  }

  get hasUnsent(): boolean {
    return this.sent < Math.min(this.waiting.length, this.window) && this.waiting[this.sent].guessedIds.size === 0;
  }

  /** Gives the command too, whose arguments follow the keys of the guesses in them. */
  add(
    name: string,
    given: unknown,
    { viewTick, step, isGuessed }: Circumstances,
    { messageBytes, unansweredCommands }: Welcome["limits"],
  ): { command: Command<Values>; answer: Promise<unknown> } {
    const spec = byName(this.schema.commands, name);
    if (!spec) throw new RoomError("unknown_command", `The game has no command ${show(name)}.`);
    const guessedIds = new Set<number>();
    const args = replaceRefs(spec.args, checkFields(spec.args, given ?? {}, name, isRefOrGuess), name, (ref, path) => {
      if (ref && ref.id < 0 && !isGuessed(ref.id)) throw vanished(path);
      if (ref && ref.id < 0) guessedIds.add(ref.id);
      return ref;
    });
    const command: Command<Values> = [this.answered + this.waiting.length + 1, name, args, viewTick];
    if (step !== undefined) command[4] = step;
    const bytes = packPlain(command).length;
    if (bytes + ENVELOPE_BYTES > messageBytes) throw messageTooLarge(messageBytes);
    this.checkRoomFor(unansweredCommands);
    const answer = new Promise((resolve, reject) => this.waiting.push({ command, bytes, guessedIds, resolve, reject }));
    return { command, answer };
  }

  /**
   * Gives guessed entities the keys that the room has for them. A call that names one without a key is refused. Those that
   * have been held back move to `step`, since the room would go back to their old one and jolt the avatar.
   */
  renameGuesses(keys: ReadonlyMap<number, Ref | undefined>, step: number, { messageBytes }: Welcome["limits"]): void {
    const firstHeld = this.waiting.findIndex(({ guessedIds }) => guessedIds.size > 0);
    for (const call of firstHeld < 0 ? [] : this.waiting.slice(firstHeld)) {
      const { command, guessedIds } = call;
      if (command[4] !== undefined) command[4] = step;
      command[2] = replaceRefs(
        byName(this.schema.commands, command[1])?.args ?? [],
        command[2],
        command[1],
        (ref, path) => {
          if (!ref || !keys.has(ref.id)) return ref;
          guessedIds.delete(ref.id);
          if (!keys.get(ref.id)) call.refusal = vanished(path);
          return keys.get(ref.id) ?? ref;
        },
      );
      call.bytes = packPlain(command).length;
      if (call.bytes + ENVELOPE_BYTES > messageBytes) call.refusal = messageTooLarge(messageBytes);
    }
  }

  /** At another tick rate, the step of a predicted call is `ratio` times what it was. */
  renumber(ratio: number): void {
    for (const { command } of this.waiting) if (command[4] !== undefined) command[4] = Math.ceil(command[4] * ratio);
  }

  /** As many as fit in one message. */
  takeUnsent(messageBytes: number): Command[] {
    const commands: Command[] = [];
    for (let bytes = ENVELOPE_BYTES; this.hasUnsent; this.sent++) {
      bytes += this.waiting[this.sent].bytes;
      if (bytes > messageBytes && commands.length > 0) break;
      // One that cannot be sent keeps its number but loses its name, so the room gives its stored result or refuses it.
      const { command, refusal } = this.waiting[this.sent];
      commands.push(refusal ? [command[0], "", null, 0] : command);
    }
    return commands;
  }

  sendAgain({ messageBytes, unansweredCommands }: Welcome["limits"]): void {
    for (const call of this.waiting) {
      if (call.bytes + ENVELOPE_BYTES > messageBytes) call.refusal = messageTooLarge(messageBytes);
    }
    this.window = unansweredCommands;
    this.sent = 0;
  }

  /**
   * The room sends a command's effects with its result. But of one that ran before a snapshot it no longer knows what they
   * were, so those `results` are `early`: they wait until the snapshot is whole, and later ones wait behind them (CM3).
   */
  settle(results: Result[], room: Schema, early: boolean): void {
    for (const [sequence, code, value] of results) {
      const call = sequence === this.answered + 1 ? this.waiting.shift() : undefined;
      if (!call) continue;
      const returns = byName(room.commands, call.command[1])?.returns;
      this.answered = sequence;
      this.sent = Math.max(0, this.sent - 1);
      const answer = () => {
        if (code === null) call.resolve(returns ? received(returns, value) : undefined);
        else call.reject((code === "unknown_command" && call.refusal) || new RoomError(code, String(value)));
      };
      if (this.withheld.length > 0 || (early && code === null)) this.withheld.push(answer);
      else answer();
    }
  }

  /** For a call that is made between two rooms. It is refused once the next is whole, so that trying again cannot spin. */
  refuseOnArrival({ unansweredCommands }: Welcome["limits"]): Promise<never> {
    this.checkRoomFor(unansweredCommands);
    return new Promise((_resolve, reject) => this.withheld.push(() => reject(travelled())));
  }

  private checkRoomFor(unansweredCommands: number): void {
    if (this.waiting.length + this.withheld.length >= unansweredCommands) {
      throw new RoomError("too_many_commands", `${unansweredCommands} commands are unanswered already. Await some.`);
    }
  }

  releaseWithheld(): void {
    for (const answer of this.withheld.splice(0)) answer();
  }

  /** The player has gone to another room, where commands are numbered afresh. Those that have no result have not run. */
  leaveRoom(results: Result[], room: Schema): void {
    this.releaseWithheld();
    this.settle(results, room, false);
    for (const call of this.waiting.splice(0)) call.reject(travelled());
    this.answered = this.sent = 0;
  }

  abandon(cause: RoomError): void {
    const problem = `The connection ended (${cause.code}) before the answer, so the command may or may not have run.`;
    this.releaseWithheld();
    for (const call of this.waiting.splice(0)) call.reject(new RoomError("outcome_unknown", problem, { cause }));
  }
}
