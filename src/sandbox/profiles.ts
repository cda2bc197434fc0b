// A player's gold and bag between visits, and the leaderboard that is read from them.
// A seated player's hero is stored with the room, so the row needs writing only when the leaderboard could change and
// when the seat ends. Digging writes no row.
import { LEADERS } from "./game.ts";
import type { Guest, Sandbox } from "./types.ts";

export function publishLeaders(room: Sandbox): void {
  const richest = room.tables.profile.list({ by: "gold", descending: true, limit: LEADERS });
  const board = room.first("leaderboard") ?? room.spawn("leaderboard");
  board.leaders = richest
    .filter(([, { gold }]) => gold > 0)
    .map(([playerId, { name, gold }]) => ({ playerId, name, gold }));
}

export function saveProfile(room: Sandbox, { id, avatar }: Guest): void {
  // Most guests only look around, and a row for each would pile up for ever.
  if (!avatar || (avatar.gold === 0 && avatar.bag.size === 0)) return;
  const { name, gold, bag } = avatar;
  const before = room.tables.profile.get(id);
  room.tables.profile.set(id, { name, gold, bag });
  if (gold !== before?.gold || name !== before.name) publishLeaders(room);
}

/** A room that was stored without a leaderboard may have seated players whose gold is in no row. */
export function ensureLeaderboard(room: Sandbox): void {
  if (room.first("leaderboard")) return;
  for (const player of room.players) saveProfile(room, player);
  publishLeaders(room);
}
