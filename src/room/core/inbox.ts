/** The end of an inbox that is given to those who only put things in. */
export interface InboxSlot<Arrival> {
  post(arrival: Arrival): void;
}

/** What has arrived for the next tick, in order. Nothing from outside changes the room except by way of it. */
export class Inbox<Arrival> implements InboxSlot<Arrival> {
  private readonly arrivals: Arrival[] = [];
  private readonly requestTick: () => void;

  constructor(requestTick: () => void) {
    this.requestTick = requestTick;
  }

  get size(): number {
    return this.arrivals.length;
  }

  post(arrival: Arrival): void {
    this.arrivals.push(arrival);
    this.requestTick();
  }

  takeAll(): Arrival[] {
    return this.arrivals.splice(0);
  }
}
