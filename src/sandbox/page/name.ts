// The player's name, which this browser remembers. A newcomer is given one, so that nothing stands before the game.
import { recall, remember } from "./remembered.ts";

const KEY = "edgeroom-sandbox-name";
const COLOURS = ["Amber", "Cedar", "Coral", "Hazel", "Indigo", "Ivory", "Jade", "Maple", "Olive", "Saffron"];
const ANIMALS = ["Badger", "Finch", "Fox", "Hare", "Heron", "Lynx", "Marten", "Newt", "Otter", "Wren"];

const pick = (words: string[]) => words[Math.floor(Math.random() * words.length)];

export function savedName(): string {
  return recall("localStorage", KEY) ?? `${pick(COLOURS)} ${pick(ANIMALS)}`;
}

export function saveName(name: string): void {
  remember("localStorage", KEY, name);
}
