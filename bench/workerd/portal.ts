// Rooms with nothing in them but what a transfer and a stream of messages need.
import { defineGame, defineRoom, type Room, RoomError, t } from "../../src/index.ts";

export const TICK_RATE = 20;
/** More than the mail carries in a tick, so that the sender is never what limits it. */
const SENT_PER_TICK = 600;

export const game = defineGame({
  name: "portal",
  entities: {
    hero: { ...t.position(), gold: t.int() },
    item: { uuid: t.uuid() },
    counter: { sent: t.int(), wanted: t.int(), received: t.int() },
  },
  avatar: "hero",
  commands: { go: { args: { to: t.string() } }, stream: { args: { count: t.int() } } },
  messages: { chat: { place: t.int(), text: t.string() } },
});

function counterOf(room: Room<typeof game>) {
  const counter = room.first("counter");
  if (!counter) throw new Error("The room has no counter.");
  return counter;
}

function sendSome(room: Room<typeof game>): void {
  const counter = counterOf(room);
  const last = Math.min(counter.wanted, counter.sent + SENT_PER_TICK);
  try {
    for (; counter.sent < last; counter.sent++)
      room.send("sink", "chat", { place: counter.sent, text: "x".repeat(64) });
  } catch (error) {
    if (!(error instanceof RoomError) || error.code !== "too_large") throw error;
  }
}

export const rules = defineRoom(game, {
  tickRate: TICK_RATE,
  idleMs: Infinity,
  onCreate: (room) => void room.spawn("counter"),
  onJoin(room, player) {
    player.avatar = room.spawn("hero", {}, { owner: player });
    for (let i = 0; i < 10; i++) room.spawn("item", {}, { owner: player });
  },
  onTick: sendSome,
  commands: {
    go: (room, player, { to }) => room.transfer(player, to, { carry: room.owned(player.id, "item") }),
    stream(room, _player, { count }) {
      counterOf(room).wanted += count;
    },
  },
  messages: {
    chat(room, { place }) {
      if (place !== counterOf(room).received++) throw new Error(`Message ${place} is out of order.`);
    },
  },
});
