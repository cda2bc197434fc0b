import type { ClientRoom } from "edgeroom/client";
import { useEntities, useEntity, useEvent, useRoom } from "edgeroom/react";
import { useCallback, useEffect, useRef, useState } from "react";
import { control, layStone, takeCoin } from "./controls.ts";
import { game, move } from "./game.ts";
import { showRoom } from "./view.ts";
import { describeStatus, explain, roomTitle } from "./words.ts";

const NOTICE_MS = 2500;

type Room = ClientRoom<typeof game>;

interface Props {
  name: string;
  /** Without it, the directory chooses a room. */
  roomName?: string;
  onLeave(): void;
}

/** The player is in the room for as long as this is mounted. */
export function Play({ name, roomName, onLeave }: Props) {
  const url = roomName ? `/rooms/${encodeURIComponent(roomName)}` : "/";
  const { room, status, error } = useRoom(game, url, { name, move, match: roomName ? undefined : {} });
  const [notice, notify] = useNotice();
  const complain = useCallback((refusal: Error) => notify(explain(refusal)), [notify]);
  useEvent(room, "rewarded", ({ gold }) => notify(`+${gold} gold`));

  return (
    <>
      {room && <Board room={room} onError={complain} />}
      <div className="hud">
        <header>
          <button type="button" onClick={onLeave}>
            Leave
          </button>
          <strong className="place" title={room?.name}>
            {room && roomTitle(room.name)}
          </strong>
          <Gold room={room} />
        </header>
        <Players room={room} />
        <output>{describeStatus(status, error)}</output>
        <output>{notice}</output>
        {room && status !== "closed" && (
          <footer>
            <p>
              Press and hold where you want to walk<span className="keys">, or use WASD or the arrows</span>.
            </p>
            <button type="button" className="primary" onClick={() => takeCoin(room).catch(complain)}>
              Take coin<span className="keys"> (E)</span>
            </button>
            <button type="button" onClick={() => layStone(room).catch(complain)}>
              Lay stone<span className="keys"> (B)</span>
            </button>
          </footer>
        )}
      </div>
    </>
  );
}

/** What moves is drawn on every animation frame, outside React. */
function Board({ room, onError }: { room: Room; onError(error: Error): void }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    if (!canvas.current) return;
    const unmounted = new AbortController();
    showRoom(canvas.current, room, unmounted.signal);
    control(canvas.current, room, onError, unmounted.signal);
    return () => unmounted.abort();
  }, [room, onError]);
  return <canvas ref={canvas} />;
}

function Gold({ room }: { room?: Room }) {
  const hero = useEntity(room, room?.avatar);
  return <strong className="gold">{hero && `${hero.gold} gold`}</strong>;
}

function Players({ room }: { room?: Room }) {
  const heroes = useEntities(room, "hero");
  return (
    <ul className="players" aria-label="Players in view">
      {heroes.map((hero) => (
        <li key={`${hero.id}:${hero.generation}`} className={hero.ownerId === room?.playerId ? "you" : undefined}>
          {hero.name}
        </li>
      ))}
    </ul>
  );
}

/** A line of text that goes away by itself. */
function useNotice() {
  const [notice, setNotice] = useState<{ text: string }>();
  useEffect(() => {
    if (!notice) return;
    const timer = setTimeout(() => setNotice(undefined), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  const notify = useCallback((text: string) => setNotice({ text }), []);
  return [notice?.text, notify] as const;
}
