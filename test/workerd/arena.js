// The game that the tests of routes, logins, the directory and the admin API play.
import { defineGame, defineMove, defineRoom, RoomError, t } from "edgeroom";

export const game = defineGame({
  name: "arena",
  entities: {
    hero: {
      ...t.position(),
      name: t.string({ max: 64 }),
      role: t.string({ max: 32 }),
      gold: t.int({ visibleTo: "owner" }),
      suspicion: t.int({ visibleTo: "server", default: 7 }),
    },
    coin: { ...t.position(), value: t.int({ default: 1 }), mark: t.bytes({ max: 8 }) },
    bank: { room: t.string({ max: 128 }), gold: t.int(), level: t.int(), note: t.string({ max: 500_000 }) },
  },
  avatar: "hero",
  input: { dx: t.fixed({ min: -1, max: 1 }) },
  settings: { level: t.int({ min: 1, max: 9, default: 1 }) },
  commands: { withdraw: { returns: t.int() } },
  materials: {
    stone: { solid: true, opaque: true, color: "#8a8a8a" },
    gold: { solid: true, opaque: true, color: "#ffcc00" },
  },
});

export const move = defineMove(game, (hero, input, { dt }) => {
  hero.x += input.dx * 5 * dt;
});

export const BANK_GOLD = 1_000_000;

/** Where the nth withdrawal leaves its block. Neighbouring ones lie in different chunks. */
export const receiptAt = (n) => [
  ((n * 16) % 240) - 120,
  1 + (Math.floor(n / 3000) % 30),
  (Math.floor(n / 15) % 200) - 100,
];

export const options = {
  move,
  maxPlayers: 4,
  interest: { radius: 24 },
  world: {
    bounds: { min: [-128, -16, -128], max: [127, 31, 120] },
    viewRadius: 16,
    generate: (chunk) => chunk.fill([-128, -1, -128], [127, -1, 127], "stone"),
  },
  onCreate(room) {
    room.spawn("bank", { room: room.name, gold: BANK_GOLD, level: room.settings.level });
  },
  onJoin(room, player) {
    player.avatar = room.spawn("hero", { name: player.name, role: player.claims?.role ?? "" }, { owner: player });
  },
  onLeave(room, player) {
    if (player.avatar) room.destroy(player.avatar);
  },
  commands: {
    withdraw(room, player) {
      const bank = room.first("bank");
      room.world.set(...receiptAt(BANK_GOLD - bank.gold), "gold");
      bank.gold -= 1;
      player.avatar.gold += 1;
      return player.avatar.gold;
    },
  },
  actions: {
    drop: {
      args: { x: t.int(), z: t.int({ default: 0 }), count: t.int({ default: 1 }) },
      run(room, { x, z, count }) {
        for (let i = 0; i < count; i++) room.spawn("coin", { x, z, value: i, mark: new Uint8Array([1, 2]) });
        return count;
      },
    },
    sweep: {
      args: {},
      run(room) {
        for (const coin of room.all("coin")) room.destroy(coin);
      },
    },
    hoard: {
      args: { count: t.int() },
      run(room, { count }) {
        for (let i = 0; i < count; i++) room.spawn("bank", { note: "x".repeat(400_000) });
      },
    },
    list: {
      args: { open: t.bool(), tags: t.string({ max: 1000 }) },
      run: (room, { open, tags }) => room.setListing({ open, tags: JSON.parse(tags) }),
    },
    refuse: {
      args: {},
      run() {
        throw new RoomError("not_today", "Come back tomorrow.");
      },
    },
  },
};

export const rules = defineRoom(game, options);
