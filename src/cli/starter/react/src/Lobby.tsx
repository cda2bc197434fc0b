import { listRooms } from "edgeroom/client";
import { type SyntheticEvent, useEffect, useState } from "react";
import { explain, roomTitle } from "./words.ts";

const REFRESH_MS = 2000;

type Rooms = Awaited<ReturnType<typeof listRooms>>["rooms"];

interface Props {
  name: string;
  onRename(name: string): void;
  /** Without a room's name, any room will do. */
  onChoose(roomName?: string): void;
}

export function Lobby({ name, onRename, onChoose }: Props) {
  const { rooms, error } = useOpenRooms();

  function quickMatch(event: SyntheticEvent) {
    event.preventDefault();
    onChoose();
  }

  return (
    <main className="lobby">
      <h1>Vault</h1>
      <form onSubmit={quickMatch}>
        <label>
          Your name
          <input value={name} maxLength={24} onChange={(event) => onRename(event.target.value)} />
        </label>
        <button type="submit" className="primary">
          Quick match
        </button>
        <button type="button" onClick={() => onChoose(`room-${Math.random().toString(36).slice(2, 7)}`)}>
          New room
        </button>
      </form>

      <h2>Open rooms</h2>
      {error && <p role="alert">{explain(error)}</p>}
      {rooms?.length === 0 && <p>There are none yet. Quick match makes one.</p>}
      <ul>
        {rooms?.map((room) => (
          <li key={room.name}>
            <strong>{roomTitle(room.name)}</strong>
            <span>
              {room.players} of {room.maxPlayers}
            </span>
            <button type="button" disabled={room.players >= room.maxPlayers} onClick={() => onChoose(room.name)}>
              Join
            </button>
          </li>
        ))}
      </ul>
    </main>
  );
}

/** The directory's first page, asked for again and again while the tab is in view. */
function useOpenRooms() {
  const [listing, setListing] = useState<{ rooms?: Rooms; error?: Error }>({});

  useEffect(() => {
    const unmounted = new AbortController();
    const { signal } = unmounted;
    async function poll() {
      while (!signal.aborted) {
        await listRooms("/", { signal }).then(setListing, (error) => signal.aborted || setListing({ error }));
        await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
        // A hidden tab gets no animation frames.
        await new Promise(requestAnimationFrame);
      }
    }
    void poll();
    return () => unmounted.abort();
  }, []);

  return listing;
}
