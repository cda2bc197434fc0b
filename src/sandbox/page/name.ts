// The player's name, which this browser remembers. A newcomer is given one, so that nothing stands before the game.
const KEY = "edgeroom-sandbox-name";
const COLOURS = ["Amber", "Cedar", "Coral", "Hazel", "Indigo", "Ivory", "Jade", "Maple", "Olive", "Saffron"];
const ANIMALS = ["Badger", "Finch", "Fox", "Hare", "Heron", "Lynx", "Marten", "Newt", "Otter", "Wren"];

const pick = (words: string[]) => words[Math.floor(Math.random() * words.length)];

/** Undefined where the browser's settings forbid storage, which makes even looking at it throw. */
function storage(): Storage | undefined {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

export function savedName(): string {
  return storage()?.getItem(KEY) ?? `${pick(COLOURS)} ${pick(ANIMALS)}`;
}

export function saveName(name: string): void {
  storage()?.setItem(KEY, name);
}
