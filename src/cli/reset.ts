import { RoomError } from "../base/errors.ts";
import type { AdminRoom } from "./admin.ts";
import { advised } from "./advice.ts";
import { ask, type Report } from "./terminal.ts";

const BACK_UP_FIRST = "To keep a copy, run `edgeroom backup` first.";

async function storedInstance(room: AdminRoom): Promise<string> {
  try {
    return (await room.requestJson<{ instance: string }>("/instance", "instance")).instance;
  } catch (error) {
    if (!(error instanceof RoomError && error.code === "not_found")) throw error;
    // A Worker of the first release answers an unknown route with the same code as an unknown room.
    const outdated = error.message.includes("no route");
    throw advised(error, outdated ? "Deploy a newer Edgeroom to use reset." : "Check the name in the URL.");
  }
}

async function confirm({ name, base }: AdminRoom): Promise<void> {
  if (!process.stdin.isTTY) {
    const advice = `Run it in a terminal, or add --yes. ${BACK_UP_FIRST}`;
    throw new RoomError("not_confirmed", `reset deletes the room for good, and has no terminal to ask on. ${advice}`);
  }
  const warning = `This deletes the room ${name} at ${base} for good, and disconnects its players.`;
  const typed = await ask([warning, BACK_UP_FIRST], "Type the room's name to delete it: ");
  if (typed && typed.normalize("NFC").trim() === name.trim()) return;
  throw new RoomError("not_confirmed", "The room's name was not typed, so nothing was deleted.");
}

export async function reset(room: AdminRoom, { yes }: { yes?: boolean }): Promise<Report> {
  const instance = await storedInstance(room);
  if (!yes) await confirm(room);
  try {
    // Naming the instance makes the request safe to repeat: it cannot delete a room that a player has made since.
    const body = JSON.stringify({ instance });
    await room.requestJson<{ deleted: boolean }>("/reset", "deleted", { method: "POST", body });
  } catch (error) {
    // The room was there a moment ago, so an attempt whose answer was lost has deleted it.
    if (!(error instanceof RoomError && error.code === "not_found")) throw error;
  }
  return { data: { room: room.name, deleted: true }, lines: [`Deleted ${room.name}.`] };
}
