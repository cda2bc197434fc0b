import type { RoomPage } from "../protocol/listing.ts";
import { type Api, withQuery } from "./api.ts";
import { DataTable } from "./data-table.tsx";
import { usePages } from "./pages.tsx";
import { OneField, Panel } from "./parts.tsx";
import { usePoll } from "./poll.ts";
import { roomHash } from "./room-link.tsx";

export function RoomList({ api }: { api: Api }) {
  const pages = usePages();
  const { value, error } = usePoll<RoomPage>(api, withQuery("", { cursor: pages.cursor }), 2000);
  const rows = value?.rooms.map(({ name, players, maxPlayers, open, tags }) => ({
    key: name,
    cells: [
      <a key="name" class="value" href={roomHash(name)}>
        {name}
      </a>,
      `${players} / ${maxPlayers}`,
      open ? "name or matchmaking" : "name only",
      Object.entries(tags)
        .map((tag) => tag.join("="))
        .join(", ") || null,
    ],
  }));
  const open = <OneField label="Room name" action="Open" onValue={(name) => location.assign(roomHash(name))} />;
  return (
    <main>
      <Panel title="Rooms" tools={open}>
        <DataTable
          key={pages.cursor}
          columns={["room", "players", "joined by", "tags"]}
          rows={rows}
          error={error}
          empty="No rooms are listed. Without a directory, open one by its name."
          steady
        />
        {pages.buttons(value?.cursor)}
      </Panel>
    </main>
  );
}
