// The soak's game. Its state is bounded, so memory that grows is a leak, and each command leaves a mark that can be audited.
import { defineGame, defineMove, defineRoom, t } from "../../../src/index.ts";
import { digest } from "../digest.js";

export const MOST_BOTS = 256;
const MATERIALS = ["stone", "brick", "glass"];
export const PLOT_CELLS = 64;

export const game = defineGame({
  name: "market",
  entities: {
    trader: { ...t.position() },
    // It stands at its owner's plot, so the neighbours are sent its changes.
    account: { ...t.position(), number: t.int(), gold: t.int(), commands: t.int(), digest: t.int() },
  },
  avatar: "trader",
  input: { dx: t.fixed({ min: -1, max: 1 }), dz: t.fixed({ min: -1, max: 1 }) },
  joinArgs: { number: t.int({ min: 0, max: MOST_BOTS - 1 }) },
  commands: {
    build: { args: { serial: t.int() }, returns: t.int() },
    pay: { args: { serial: t.int(), to: t.int(), gold: t.int() }, returns: t.int() },
  },
  materials: Object.fromEntries(MATERIALS.map((name) => [name, { solid: true }])),
});

/** A cell of a bot's own plot, which it builds over again and again. */
function cellOf(number, serial) {
  const index = serial % PLOT_CELLS;
  return [(number % 16) * 16 + (index % 8), 0, (number >> 4) * 16 + (index >> 3)];
}

export const materialOf = (serial) => MATERIALS[serial % MATERIALS.length];

const accountOf = (room, number) => room.all("account").find((account) => account.number === number);
const within = (value) => Math.max(0, Math.min(255, value));

function homeOf(number) {
  const [x, y, z] = cellOf(number, 0);
  return { x, y, z };
}

function enter(room, player, serial) {
  const account = accountOf(room, player.args.number);
  account.digest = digest(account.digest, serial);
  account.commands++;
  return account;
}

function audit(room, { number }) {
  const { gold, commands, digest } = accountOf(room, number);
  const plot = Array.from({ length: PLOT_CELLS }, (_, index) => room.world.get(...cellOf(number, index)).name);
  return { gold, commands, digest, plot };
}

export const rules = defineRoom(game, {
  maxPlayers: MOST_BOTS,
  interest: { radius: 24 },
  world: {
    bounds: { min: [0, -16, 0], max: [255, 15, 255] },
    generate: (chunk) => chunk.fill([0, -2, 0], [255, -1, 255], "stone"),
  },
  move: defineMove(game, (trader, { dx, dz }, { dt }) => {
    trader.x = within(trader.x + dx * 5 * dt);
    trader.z = within(trader.z + dz * 5 * dt);
  }),
  onCreate(room) {
    for (let number = 0; number < MOST_BOTS; number++) room.spawn("account", { ...homeOf(number), number });
  },
  onJoin(room, player) {
    player.avatar = room.spawn("trader", homeOf(player.args.number), { owner: player });
  },
  onLeave(room, player) {
    room.destroy(player.avatar);
  },
  commands: {
    build(room, player, { serial }) {
      room.world.set(...cellOf(player.args.number, serial), materialOf(serial));
      return enter(room, player, serial).commands;
    },
    pay(room, player, { serial, to, gold }) {
      const account = enter(room, player, serial);
      account.gold -= gold;
      accountOf(room, to).gold += gold;
      return account.commands;
    },
  },
  actions: { audit: { args: { number: t.int() }, run: audit } },
});
