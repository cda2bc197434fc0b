import "uplot/dist/uPlot.min.css";
import "./style.css";
import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../base/errors.ts";
import type { RoomPage } from "../protocol/listing.ts";
import { Api, usePoll, withQuery } from "./api.ts";
import { DataTable, Panel, Problem, roomHash, usePages } from "./parts.tsx";
import { RoomView } from "./room.tsx";

/** The key is kept for the tab, so that a reload does not ask again. */
const KEY_ITEM = "edgeroom-admin-key";

function Inspector() {
  const [key, setKey] = useState(sessionStorage.getItem(KEY_ITEM));
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener("hashchange", () => setHash(location.hash)), []);
  const keep = (next: string | null) => {
    if (next === null) sessionStorage.removeItem(KEY_ITEM);
    else sessionStorage.setItem(KEY_ITEM, next);
    setKey(next);
  };
  if (key === null) return <SignIn onKey={keep} />;
  const api = new Api(key);
  const room = new URLSearchParams(hash.slice(1)).get("room");
  return (
    <>
      <header class="top">
        <a href="#rooms">Edgeroom inspector</a>
        <button type="button" onClick={() => keep(null)}>
          Sign out
        </button>
      </header>
      {room ? <RoomView key={room} api={api.room(room)} name={room} /> : <Rooms api={api} />}
    </>
  );
}

function OneField(props: { label: string; secret?: boolean; action: string; onValue(value: string): void }) {
  const [value, setValue] = useState("");
  const submit = (event: Event) => {
    event.preventDefault();
    props.onValue(value);
  };
  const field = { "aria-label": props.label, placeholder: props.label, required: true, value };
  return (
    <form onSubmit={submit}>
      <input
        {...field}
        {...(props.secret ? { type: "password" } : { type: "text" })}
        onInput={(event) => setValue(event.currentTarget.value)}
      />
      <button type="submit">{props.action}</button>
    </form>
  );
}

function SignIn({ onKey }: { onKey(key: string): void }) {
  const [error, setError] = useState<string>();
  const check = (key: string) =>
    new Api(key).request("?limit=1").then(
      () => onKey(key),
      (failure) => setError(failure.code === "unauthorized" ? "That is not the admin key." : messageOf(failure)),
    );
  return (
    <main class="narrow">
      <Panel title="Edgeroom inspector">
        <p class="quiet">Enter the Worker's EDGEROOM_ADMIN_KEY. On your own computer it is in .dev.vars.</p>
        <OneField label="Admin key" secret action="Sign in" onValue={check} />
        <Problem error={error} />
      </Panel>
    </main>
  );
}

function Rooms({ api }: { api: Api }) {
  const pages = usePages();
  const { value, error } = usePoll<RoomPage>(api, withQuery("", { cursor: pages.cursor }), 2000);
  const rows = value?.rooms.map(({ name, players, maxPlayers, open, tags }) => [
    <a key={name} href={roomHash(name)}>
      {name}
    </a>,
    `${players} / ${maxPlayers}`,
    open ? "open" : "not open",
    Object.entries(tags)
      .map((tag) => tag.join("="))
      .join(", "),
  ]);
  const open = <OneField label="Room name" action="Open" onValue={(name) => location.assign(roomHash(name))} />;
  return (
    <main>
      <Panel title="Rooms" tools={open}>
        <Problem error={error} />
        <DataTable
          columns={["room", "players", "matches", "tags"]}
          rows={rows}
          empty="No rooms are listed. Without a directory, open one by its name."
        />
        {pages.buttons(value?.cursor)}
      </Panel>
    </main>
  );
}

render(<Inspector />, document.body);
