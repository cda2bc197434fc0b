// The top of the screen: the invite link, and the player's name and scores.
import { NAME_LENGTH } from "../game.ts";
import { checkOnline, explain, type JoinedRoom, roomUrl } from "./connection.ts";
import type { Controls } from "./controls.ts";
import { find, toast } from "./dom.ts";
import { colorOf } from "./figures.ts";
import { saveName } from "./name.ts";

async function invite(): Promise<void> {
  try {
    await navigator.clipboard.writeText(roomUrl);
    toast("Link copied. Whoever opens it joins this room.");
  } catch {
    // There is no clipboard over plain HTTP, which is how a phone reaches a laptop on the same network.
    prompt("Whoever opens this link joins this room.", roomUrl);
  }
}

function setUpName(room: JoinedRoom): void {
  const input = find("name", HTMLInputElement);
  const show = () => {
    // What the player is typing is theirs, until they leave the box.
    if (!room.avatar || document.activeElement === input) return;
    input.value = room.avatar.name;
    input.style.setProperty("--tint", colorOf(room.avatar.hue, 76));
    saveName(room.avatar.name);
  };
  input.maxLength = NAME_LENGTH;
  input.addEventListener("focus", () => input.select());
  input.addEventListener("blur", async () => {
    const name = input.value.toWellFormed();
    if (room.avatar && name !== room.avatar.name && checkOnline(room))
      await room.call("rename", { name }).catch(explain);
    show();
  });
  input.addEventListener("keydown", ({ key, isComposing }) => {
    if (isComposing) return;
    if (key === "Escape") input.value = room.avatar?.name ?? "";
    if (key === "Enter" || key === "Escape") input.blur();
  });
  room.on("spawn", (entity) => entity === room.avatar && show());
  room.on("change", (entity, fields) => entity === room.avatar && fields.includes("name") && show());
}

export function setUpHeader(room: JoinedRoom, controls: Controls): void {
  controls.onPress("invite", invite);
  setUpName(room);

  const showCounts = () => {
    const others = room.all("hero").filter(({ ownerId, away }) => ownerId !== room.playerId && !away);
    find("nearby").textContent = room.status === "connected" ? `${others.length} nearby` : "";
    // A hero in the portal is in no room, and has lost nothing.
    if (!room.avatar) return;
    find("gold").textContent = String(room.avatar.gold);
    find("tagged").textContent = String(room.avatar.tags);
  };
  room.on("spawn", showCounts);
  room.on("despawn", showCounts);
  room.on("status", showCounts);
  room.on("change", (entity, fields) => {
    if (entity.type === "hero" && fields.includes("away")) showCounts();
    if (entity === room.avatar && (fields.includes("gold") || fields.includes("tags"))) showCounts();
  });
}
