// Matches whose players earn gold, and mail each coin to one bank.
import { defineGame, defineRoom, t } from "edgeroom";

export const game = defineGame({
  name: "mint",
  entities: { miner: { gold: t.int() }, ledger: { coins: t.int() } },
  avatar: "miner",
  commands: { earn: { returns: t.int() } },
  messages: { coin: {} },
});

const match = defineRoom(game, {
  maxPlayers: 2,
  onJoin(room, player) {
    player.avatar = room.spawn("miner", {}, { owner: player });
  },
  commands: {
    earn(room, { avatar }) {
      room.send("bank", "coin", {});
      return ++avatar.gold;
    },
  },
  actions: {
    wind: { args: { ms: t.int() }, run: (room, { ms }) => void room.schedule(ms, "ring", {}) },
    ring: { args: {}, run: (room) => console.log(JSON.stringify({ event: "rang", room: room.name })) },
  },
});

const bank = defineRoom(game, {
  partial: true,
  onCreate: (room) => void room.spawn("ledger"),
  messages: { coin: (room) => void room.first("ledger").coins++ },
});

export const rulesFor = (name) => (name === "bank" ? bank : match);
