import { RoomError } from "../../base/errors.ts";
import { fingerprintOf, type SchemaOffer } from "../../protocol/frames.ts";
import type { Credentials } from "../../protocol/handshake.ts";
import { encodeHeld } from "../../protocol/held-chunks.ts";
import type { Hello } from "../../protocol/messages.ts";
import { checkCompatible } from "../../schema/compatibility.ts";
import type { Schema } from "../../schema/spec.ts";
import type { Replica } from "../replica/replica.ts";
import type { Journey } from "./journey.ts";

/** The options of a join that the room is told. */
export interface Introduction {
  name?: string;
  token?: string | ((roomName: string) => string | Promise<string>);
  guestKey?: string;
  args?: unknown;
  settings?: unknown;
}

/** What a client says to be seated: who it is, what it holds already, and which schema it can play with. */
export class Greeter {
  private fingerprint: number;
  private readonly schema: Schema;
  private readonly introduction: Introduction;
  private readonly replica: Pick<Replica, "welcome" | "terrain">;

  constructor(schema: Schema, introduction: Introduction, replica: Pick<Replica, "welcome" | "terrain">) {
    this.schema = schema;
    this.fingerprint = fingerprintOf(schema);
    this.introduction = introduction;
    this.replica = replica;
  }

  credentials(roomName: string): Credentials | Promise<Credentials> {
    const { token, guestKey } = this.introduction;
    if (typeof token !== "function") return { token, guestKey };
    return Promise.resolve(token(roomName)).then((fresh) => ({ token: fresh }));
  }

  heldChunks(): Uint8Array {
    const { terrain, welcome } = this.replica;
    return encodeHeld(terrain.versions, (welcome?.limits.messageBytes ?? 0) / 2);
  }

  hello(journey: Journey, predicted: Pick<Hello, "predicts" | "ahead">, clockMs: number): Hello {
    const { welcome } = this.replica;
    const { name, args, settings } = this.introduction;
    const who =
      welcome && !journey.isUnderway
        ? { resume: { instance: welcome.instance, client: welcome.client }, held: this.heldChunks() }
        : { args, settings, ...journey.greeting };
    return { kind: "hello", fingerprint: this.fingerprint, name, ...who, ...predicted, clockMs: Math.floor(clockMs) };
  }

  /** Returns whether the room waits for another hello. Throws `schema_mismatch` or `room_outdated` (DP1). */
  accept({ schema, fingerprint, outdated }: SchemaOffer): boolean {
    if (fingerprint === this.fingerprint) return false;
    try {
      checkCompatible(this.schema, schema);
    } catch (cause) {
      if (!outdated) throw cause;
      const problem = "The room still runs the game from before a deploy, which this client does not fit.";
      throw new RoomError("room_outdated", `${problem} Try again in a few minutes.`, { cause });
    }
    this.fingerprint = fingerprint;
    return true;
  }
}
