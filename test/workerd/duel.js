// The game of the tests of what differs in production, before and after a deploy that adds a field.
import { defineGame, defineRoom, RoomError, t } from "edgeroom";

function version(hero) {
  const game = defineGame({
    name: "duel",
    entities: { hero },
    settings: { startsAt: t.int() },
    commands: { trip: {} },
  });
  const rules = defineRoom(game, {
    maxPlayers: 4,
    onJoin(room, player) {
      if (player.name === "Eve" && room.players.length > 1) throw new RoomError("banned");
      if (room.players.length === room.settings.startsAt) room.setListing({ open: false });
    },
    commands: {
      trip(_room, player) {
        throw new Error(`${player.name} fell.`);
      },
    },
    actions: { bill: { args: {}, run: (room) => room.startTask("bill") } },
    tasks: {
      bill: {
        args: {},
        async run(_args, { id }) {
          console.log(JSON.stringify({ event: "billed", id }));
          throw new Error("Try again.");
        },
      },
    },
  });
  return { game, rules };
}

export const older = version({ gold: t.int() });
export const { game, rules } = version({ gold: t.int(), hat: t.int() });
