import { useState } from "react";
import { Lobby } from "./Lobby.tsx";
import { Play } from "./Play.tsx";
import { randomName } from "./words.ts";

export function App() {
  const [name, setName] = useState(randomName);
  // Undefined in the lobby. A choice without a room's name is a quick match.
  const [choice, setChoice] = useState<{ roomName?: string }>();

  if (choice) return <Play name={name} roomName={choice.roomName} onLeave={() => setChoice(undefined)} />;
  return <Lobby name={name} onRename={setName} onChoose={(roomName) => setChoice({ roomName })} />;
}
