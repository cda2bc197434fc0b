// The banner that says how the seat stands while the connection is down.
//
// An offline page cannot ask. The room's grace period starts when the room misses the page, which can be long before the
// page misses the room, so the banner counts from when the room was last heard. After that the seat is only in doubt: a
// room that was down itself has kept it.
import { GRACE_MS } from "../game.ts";
import type { JoinedRoom } from "./connection.ts";
import { find, setText } from "./dom.ts";

const CHECK_MS = 500;
const KEPT = "Reconnecting… Your seat is being kept.";
const IN_DOUBT = "Still offline. Your seat may be gone, but your gold is safe.";

export function setUpReconnecting(room: JoinedRoom): void {
  const banner = find("reconnecting");
  // By the wall clock, which runs on while the device sleeps.
  let heardAtMs = Date.now();
  let checked = { atMs: heardAtMs, bytesIn: room.stats.bytesIn };
  const check = () => {
    const now = { atMs: Date.now(), bytesIn: room.stats.bytesIn };
    // The bytes came after the check before, which is as much as is known of a tab that has slept since.
    if (room.status === "connected" && now.bytesIn > checked.bytesIn) heardAtMs = checked.atMs;
    checked = now;
    setText(banner, now.atMs + CHECK_MS - heardAtMs < GRACE_MS ? KEPT : IN_DOUBT);
    banner.hidden = room.status !== "reconnecting";
  };
  setInterval(check, CHECK_MS);
  room.on("status", check);
}
