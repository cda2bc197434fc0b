import * as v from "valibot";
import type { Values } from "../../../base/data.ts";
import { Fault, RoomError, show } from "../../../base/errors.ts";
import type { Cause } from "../../../protocol/history.ts";
import { byName } from "../../../schema/spec.ts";
import { checkFields, checkOptionNames, checkSomeFields } from "../../../schema/values.ts";
import { readPacked, valuesShape } from "../../../storage/shapes.ts";
import type { Config } from "../../core/config.ts";
import type { RoomMetadata } from "../../core/metadata.ts";
import { awaitedBy } from "../../core/misfits.ts";
import type { Handle } from "../../world/handle.ts";
import type { Handlers } from "../handlers.ts";
import type { StoredArguments } from "../stored-arguments.ts";
import { type Cargo, cargoShape } from "./cargo.ts";
import { packChosen } from "./chosen.ts";
import { type Letter, type LetterKind, type SentLetter, Unreadable } from "./letters.ts";
import { addressOf, type Outbox } from "./outbox.ts";

const bodyShape = v.object({ name: v.string(), args: valuesShape, defaulted: v.array(v.string()), cargo: cargoShape });

export interface MessageCallbacks {
  message(name: string, args: Values, about: { from: string; entities: Handle[] }): unknown;
  onUndelivered(about: { to: string; name: string; args: Values; error: RoomError; entities: Handle[] }): unknown;
}

/** The options of `send` or `transfer`, with the settings as a letter has them. */
export function mailOptions(config: Config, given: unknown, known: string[], where: string): Values {
  const options = checkOptionNames(given ?? {}, known, where);
  const { carry = [], settings } = options;
  const checked = checkSomeFields(config.game.settings, settings, "settings");
  return { ...options, carry, settings: settings === undefined ? null : packChosen(checked, settings) };
}

interface Needs {
  config: Config;
  metadata: RoomMetadata;
  handlers: Handlers;
  storedArguments: StoredArguments;
  outbox: Outbox;
  cargo: Cargo;
  game: MessageCallbacks;
}

/** The letters that a game sends with `room.send`. */
export class Messages implements LetterKind {
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  send(to: string, name: string, given: unknown, options: unknown): void {
    const { config, storedArguments, outbox, cargo } = this.needs;
    const fields = byName(config.game.messages, name)?.fields;
    if (!fields) throw new Fault("unknown_message", `The game has no message ${show(name)}.`);
    const { carry, settings } = mailOptions(config, options, ["carry", "settings"], "send");
    const goods = cargo.consign(carry, "send");
    const linked = goods.relink(fields, checkFields(fields, given ?? {}, name));
    const { args, defaulted } = storedArguments.store(fields, linked, name);
    const address = addressOf(to);
    outbox.add(address, "message", { name, args, defaulted, cargo: goods.pack(), settings });
    cargo.takeAway(goods, address);
  }

  receive({ body, version }: Letter, { from }: { from: string }): void {
    const { config, metadata, handlers, cargo, game } = this.needs;
    metadata.checkOpen();
    const { name, fields, args, goods } = this.read(body, version);
    if (!args) throw new RoomError("dropped", "The receiver's migrateData has dropped this message.");
    if (!config.messages.has(name)) throw new RoomError("unknown_message", `That room takes no message ${show(name)}.`);
    const cause: Cause = { kind: "message", name };
    const onFault = (fault: Fault) => {
      if (!awaitedBy(fault)) return;
      throw new Unreadable(`The message ${show(name)} needs a table that is not ready for these rules.`);
    };
    handlers.runForCaller({ where: `messages.${name}`, cause, onFault }, () => {
      const unloaded = cargo.unload(goods, from);
      metadata.markUsed();
      cause.args = unloaded.relink(fields, args);
      return game.message(name, cause.args, { from, entities: unloaded.entities });
    });
  }

  conclude({ to, body, ownVersion }: SentLetter, error: RoomError | undefined, withHooks: boolean): void {
    if (!error) return;
    const { handlers, cargo, game } = this.needs;
    const { name, fields, args, goods } = this.read(body, ownVersion);
    const unloaded = cargo.takeBack(goods, to);
    if (!args || !withHooks) return;
    const about = { to, name, args: unloaded.relink(fields, args), error, entities: unloaded.entities };
    const failure = handlers.runUnattended("onUndelivered", () => game.onUndelivered(about));
    if (!awaitedBy(failure)) return;
    // The hook may be a refund. So the letter stays as it was, and its entities leave again before anyone has seen them.
    cargo.takeAway({ handles: unloaded.entities }, to);
    throw new Unreadable("onUndelivered needs a table that is not ready for these rules.");
  }

  /** `args` is undefined if `migrateData` has dropped the message. */
  private read(body: Uint8Array, version: number) {
    const { config, storedArguments, cargo } = this.needs;
    const { name, cargo: carried, ...work } = readPacked(bodyShape, body, "letter");
    const fields = byName(config.game.messages, name)?.fields;
    const args = storedArguments.fit("message", name, { ...work, version }, fields);
    if (args === "stranded") throw new Unreadable(`The message ${show(name)} does not fit the rules.`);
    return {
      name,
      fields: fields ?? [],
      args: args === "dropped" ? undefined : args,
      goods: cargo.fit(carried, version),
    };
  }
}
