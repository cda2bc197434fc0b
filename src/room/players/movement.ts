import type { RoomState } from "../state.ts";

/** Gives each connection its input for this tick. */
export function stepInputs(state: RoomState): void {
  for (const connection of state.connections.values()) {
    connection.input.advance(state.tickAtMs, connection.still, connection.flow.lapsed(state.nowMs));
  }
}

/** Only once the connections are settled for the tick: the press of one that was dropped meanwhile is sent again. */
export function spendPresses(state: RoomState): void {
  for (const { input, seat } of state.connections.values()) {
    if (!input.press) continue;
    seat.pressed = input.press[0];
    // If the press leads to anything durable, the same entry says that it is spent.
    state.seats.changed.add(seat);
  }
}

/** Steps each avatar once, whatever its client has sent. */
export function moveAvatars(state: RoomState): void {
  const { move, tickRate } = state.config;
  if (!move) return;
  const context = { dt: 1 / tickRate, tick: state.tick, world: state.terrain.world };
  state.changes.allow("volatile");
  for (const { avatar, player } of state.seats.values()) {
    try {
      if (avatar) move(avatar, player.input, context);
    } catch (error) {
      state.report("move", error);
    }
  }
  state.changes.allow("all");
}
