import { type Env, namespace, type RoomStub } from "./bindings.ts";
import { log } from "./log.ts";
import type { AppOptions } from "./options.ts";
import { withRetries } from "./retries.ts";

/** How long a room may take to answer before the directory's work goes on without it. */
const ANSWER_MS = 3000;

/** An app's rooms, as one request reaches them. An object starts near whoever first calls it, which is this request (MM3). */
export class Rooms {
  private readonly options: AppOptions<Env>;
  private readonly env: Env;
  private readonly request: Request;

  constructor(options: AppOptions<Env>, env: Env, request: Request) {
    this.options = options;
    this.env = env;
    this.request = request;
  }

  stub(room: string): RoomStub {
    const { options, env, request } = this;
    const locationHint = options.placement?.({ room, request })?.locationHint;
    const rooms = namespace<RoomStub>(env, options.binding, options.jurisdiction);
    return rooms.getByName(room, locationHint === undefined ? undefined : { locationHint });
  }

  /** For a call that is safe to repeat. */
  call<T>(room: string, call: (stub: RoomStub) => Promise<T>): Promise<T> {
    return withRetries(() => call(this.stub(room)));
  }

  /** The same, giving undefined when the room fails or is slow: one sick room must not stop others from being found. */
  async ask<T>(room: string, question: (stub: RoomStub) => Promise<T>): Promise<T | undefined> {
    const late = Promise.withResolvers<never>();
    const timer = setTimeout(() => late.reject(new Error(`No answer in ${ANSWER_MS} ms.`)), ANSWER_MS);
    try {
      return await Promise.race([this.call(room, question), late.promise]);
    } catch (error) {
      log({ event: "room_unanswered", level: "warn", room, error });
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }
}
