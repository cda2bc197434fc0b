import { CLIENT_LIMITS } from "../../base/client-limits.ts";
import type { Values } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { packPlain } from "../../base/msgpack-writer.ts";
import { messageTooLarge, type Press, type StampedInput } from "../../protocol/messages.ts";
import { ENVELOPE_BYTES } from "../../protocol/wire-1/messages.ts";
import type { NamedSpec } from "../../schema/spec.ts";
import { checkSomeFields, mapFields, replaceRefs, sameValue } from "../../schema/values.ts";

/** Steps of input are kept this long, for replaying. */
const KEPT_STEPS = 256;

/** The player's input over the client's own steps: what to send, and what each step is to be predicted with. */
export class InputHistory {
  readonly defaults: Values;
  /** Each change and the step from which it holds, oldest first. There is always one. */
  private changes: StampedInput[];
  private presses: Press[] = [];
  private sentChanges = 1;
  /** The last press made, sent, and known to have taken effect. */
  private made = 0;
  private sent = 0;
  private spent = 0;
  private readonly fields: readonly NamedSpec[];

  constructor(fields: readonly NamedSpec[]) {
    this.fields = fields;
    this.defaults = checkSomeFields(fields, {}, "input");
    this.changes = [[0, this.defaults]];
  }

  get hasUnsent(): boolean {
    return this.sentChanges < this.changes.length || this.sent < this.made;
  }

  set(given: unknown, step: number, viewTick: number, messageBytes: number): void {
    const { fields, changes } = this;
    const [lastStep, before] = changes[changes.length - 1];
    const merged = checkSomeFields(fields, given, "input", before);
    const pressed = fields.filter(({ name, kind }) => kind === "trigger" && merged[name]);
    if (this.made - this.spent + pressed.length > CLIENT_LIMITS.waitingPresses) {
      throw new RoomError(
        "too_many_presses",
        `${CLIENT_LIMITS.waitingPresses} presses are waiting for the room already.`,
      );
    }
    const values = mapFields(fields, ({ name, kind }) => (kind === "trigger" ? false : merged[name]));
    if (!sameValue(values, before)) {
      if (packPlain(values).length + ENVELOPE_BYTES > messageBytes) throw messageTooLarge(messageBytes);
      if (lastStep >= step && changes.length > 1) changes.pop();
      this.sentChanges = Math.min(this.sentChanges, changes.length);
      changes.push([step, values]);
    }
    for (const { name } of pressed) this.press(name, step, viewTick);
    this.forget(step - KEPT_STEPS);
  }

  /** Presses take effect in order, and two of one trigger in two steps. */
  private press(name: string, earliest: number, viewTick: number): void {
    const step = Math.max(earliest, this.presses.at(-1)?.[2] ?? 0);
    const taken = this.presses.some((press) => press[1] === name && press[2] === step);
    this.presses.push([++this.made, name, taken ? step + 1 : step, viewTick]);
  }

  private forget(step: number): void {
    while (this.changes.length > 1 && this.changes[1][0] <= step) {
      this.changes.shift();
      this.sentChanges = Math.max(0, this.sentChanges - 1);
    }
  }

  at(step: number): Values {
    let place = this.changes.length - 1;
    while (place > 0 && this.changes[place][0] > step) place--;
    const latest = this.changes[place];
    const pressed = this.presses.filter((press) => press[2] === step).map((press) => [press[1], true]);
    return pressed.length > 0 ? { ...latest[1], ...Object.fromEntries(pressed) } : latest[1];
  }

  confirm(pressed: number): void {
    this.spent = Math.max(this.spent, Math.min(pressed, this.made));
    this.presses = this.presses.filter(([sequence]) => sequence > this.spent);
  }

  /** What is held goes on in the next room. Presses do not, and are numbered afresh. */
  leaveRoom(): void {
    this.presses = [];
    this.made = this.sent = this.spent = 0;
  }

  /** In the next room their keys would mean other entities. */
  dropReferences(): void {
    for (const change of this.changes) {
      const values = replaceRefs(this.fields, change[1], "input", () => null);
      if (!sameValue(values, change[1])) change[1] = values;
    }
  }

  /** A step lasts a tick, so at another tick rate the same moment has another number: `ratio` times the old one. */
  renumber(ratio: number): void {
    for (const change of this.changes) change[0] = Math.ceil(change[0] * ratio);
    for (const press of this.presses) press[2] = Math.ceil(press[2] * ratio);
  }

  /** After a snapshot the room may have nothing: the input goes again, with the presses that have not taken effect. */
  sendAgain(): void {
    const last = this.changes[this.changes.length - 1];
    const idle = this.changes.length === 1 && last[1] === this.defaults;
    this.sentChanges = idle ? 1 : this.changes.length - 1;
    this.sent = this.spent;
  }

  /** As much as fits in one message, and always something. Of a backlog of values, only the latest few matter. */
  takeUnsent(messageBytes: number): { inputs: StampedInput[]; presses: Press[] } {
    let bytes = ENVELOPE_BYTES;
    const fits = (item: unknown) => {
      const first = bytes === ENVELOPE_BYTES;
      bytes += packPlain(item).length;
      return first || bytes <= messageBytes;
    };
    const inputs = this.changes.slice(this.sentChanges).slice(-4).reverse().filter(fits).reverse();
    const presses = this.presses.filter((press) => press[0] > this.sent && fits(press));
    this.sentChanges = this.changes.length;
    this.sent = presses.at(-1)?.[0] ?? Math.max(this.sent, this.spent);
    return { inputs, presses };
  }
}
