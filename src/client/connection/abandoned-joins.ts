// The hello of an abandoned join may still be on its way. If the same player's next hello overtook it, the abandoned
// one would take the seat over and then leave. So a new hello waits until the room has closed those sockets (CL3).
// Only the server knows which player a token names, so this goes by the room alone.

/** By a host's `address`. */
const departures = new Map<unknown, Promise<unknown>>();

export function noteAbandoned(address: unknown, gone: Promise<void>): void {
  const all = Promise.all([departures.get(address), gone]).then(() => {
    if (departures.get(address) === all) departures.delete(address);
  });
  departures.set(address, all);
}

/** Runs at once if no abandoned join is still departing from that room. */
export function afterAbandoned(address: unknown, run: () => void): void {
  const departing = departures.get(address);
  if (departing) void departing.then(() => afterAbandoned(address, run));
  else run();
}
