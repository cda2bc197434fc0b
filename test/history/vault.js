import { defineGame, defineRoom, RoomError, t } from "edgeroom";

const cell = { x: t.int(), y: t.int(), z: t.int() };

export const definition = {
  name: "vault",
  entities: {
    hero: { ...t.body(), name: t.string(), gold: t.int({ visibleTo: "owner" }), bag: t.map(t.int(), { max: 500 }) },
    sword: {
      ...t.position(),
      edge: t.int(),
      curse: t.string({ visibleTo: "server" }),
      runes: t.list(t.int(), { max: 500 }),
    },
    ghost: { ...t.position(), name: t.string() },
  },
  avatar: "hero",
  commands: {
    forge: { args: { edge: t.int() } },
    give: { args: { sword: t.ref("sword"), to: t.string() } },
    melt: { args: { sword: t.ref("sword") } },
    build: { args: cell },
    cheat: {},
  },
  messages: { parcel: { note: t.string() } },
  materials: { stone: { solid: true }, wood: { solid: true } },
};
export const game = defineGame(definition);

export function vaultRules(options = {}, ofGame = game) {
  return defineRoom(ofGame, {
    history: {},
    visible: { ghost: () => false },
    tables: { ledger: { swords: t.int(), note: t.string() } },
    world: {
      bounds: { min: [-32, -16, -32], max: [31, 15, 31] },
      generate: (chunk) => chunk.fill([-32, -1, -32], [31, -1, 31], "stone"),
    },
    onJoin(room, player) {
      player.avatar = room.spawn("hero", { name: player.id }, { owner: player });
    },
    commands: {
      forge(room, player, { edge }) {
        room.spawn("sword", { edge }, { owner: player });
        room.tables.ledger.set(player.id, { swords: (room.tables.ledger.get(player.id)?.swords ?? 0) + 1 });
      },
      give: (room, _player, { sword, to }) => room.setOwner(sword, to),
      melt(room, player, { sword }) {
        player.avatar.gold += sword.edge;
        room.destroy(sword);
      },
      build: (room, _player, { x, y, z }) => room.world.set(x, y, z, "wood"),
      cheat(room, player) {
        player.avatar.gold = 999;
        room.spawn("sword");
        room.world.set(0, 9, 0, "wood");
        room.tables.ledger.set("cheat", { swords: 1 });
        throw new RoomError("no", "Not here.");
      },
    },
    messages: { parcel() {} },
    actions: {
      sharpen: {
        args: { sword: t.ref("sword") },
        run(_room, { sword }) {
          sword.edge += 1;
        },
      },
    },
    ...options,
  });
}
