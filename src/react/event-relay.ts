// The client keeps an event until it has a handler, and gives it to the first one only. Components that mount together
// add theirs one after another, so all but one would miss what `onJoin` emitted. A relay is their one handler, and it
// starts to listen a microtask later, when all the effects of that render have run.

type Handler = (payload: unknown) => void;
/** A room of any game, whose events have any names. */
type EventSource = { onEvent(name: string, handler: Handler): () => void };

const byRoom = new WeakMap<EventSource, Map<string, EventRelay>>();

export function relayOf(room: EventSource, name: string): EventRelay {
  const relays = byRoom.get(room) ?? new Map<string, EventRelay>();
  const relay = relays.get(name) ?? new EventRelay((handler) => room.onEvent(name, handler));
  byRoom.set(room, relays.set(name, relay));
  return relay;
}

class EventRelay {
  private readonly handlers = new Set<Handler>();
  private stopListening: (() => void) | undefined;
  private readonly listen: (handler: Handler) => () => void;

  constructor(listen: (handler: Handler) => () => void) {
    this.listen = listen;
  }

  /** Returns the function that removes it. With no handler left, events wait in the client again. */
  add(handler: Handler): () => void {
    this.handlers.add(handler);
    queueMicrotask(() => {
      if (this.handlers.size > 0) this.stopListening ??= this.listen((payload) => this.pass(payload));
      // An event that had waited may have unmounted its own handler.
      this.stopIfUnused();
    });
    return () => {
      this.handlers.delete(handler);
      this.stopIfUnused();
    };
  }

  private stopIfUnused(): void {
    if (this.handlers.size > 0) return;
    this.stopListening?.();
    this.stopListening = undefined;
  }

  /** A handler that throws harms no other. The client reports the error, as it does for its own handlers (RP9). */
  private pass(payload: unknown): void {
    const errors: unknown[] = [];
    for (const handler of [...this.handlers]) {
      try {
        if (this.handlers.has(handler)) handler(payload);
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors.length === 1 ? errors[0] : new AggregateError(errors, "Event handlers threw.");
  }
}
