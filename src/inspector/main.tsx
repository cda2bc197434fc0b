import "uplot/dist/uPlot.min.css";
import "./style.css";
import { render } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Api } from "./api.ts";
import { Notices } from "./notices.tsx";
import { RoomView } from "./room.tsx";
import { roomInHash } from "./room-link.tsx";
import { RoomList } from "./room-list.tsx";
import { SignIn } from "./sign-in.tsx";

/** The key is kept for the tab, so that a reload does not ask again. */
const KEY_ITEM = "edgeroom-admin-key";

function Inspector() {
  const [key, setKey] = useState(sessionStorage.getItem(KEY_ITEM));
  const [refused, setRefused] = useState(false);
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener("hashchange", () => setHash(location.hash)), []);
  const keep = (next: string | null, why?: "refused") => {
    if (next === null) sessionStorage.removeItem(KEY_ITEM);
    else sessionStorage.setItem(KEY_ITEM, next);
    setKey(next);
    setRefused(why === "refused");
  };
  const api = useMemo(() => (key === null ? undefined : new Api(key, () => keep(null, "refused"))), [key]);
  if (!api) return <SignIn refused={refused} onKey={keep} />;
  const room = roomInHash(hash);
  return (
    <Notices key={room}>
      <header class="top">
        <a href="#rooms">Edgeroom inspector</a>
        <button type="button" onClick={() => keep(null)}>
          Sign out
        </button>
      </header>
      {room ? <RoomView rooms={api} name={room} /> : <RoomList api={api} />}
    </Notices>
  );
}

render(<Inspector />, document.body);
