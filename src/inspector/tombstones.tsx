import { type InspectedTombstone, keyText } from "../protocol/inspection.ts";
import { type Api, withQuery } from "./api.ts";
import { DataTable } from "./data-table.tsx";
import { usePages } from "./pages.tsx";
import { Panel } from "./parts.tsx";
import { usePoll } from "./poll.ts";

export function TombstonesView({ api, now }: { api: Api; now: number }) {
  const pages = usePages();
  const route = withQuery("/tombstones", { cursor: pages.cursor, limit: 20 });
  const { value, shown, error } = usePoll<{ tombstones: InspectedTombstone[]; cursor?: string }>(api, route, 2000);
  const rows = shown?.tombstones.map((tombstone) => ({
    key: keyText(tombstone),
    cells: [
      keyText(tombstone),
      tombstone.version,
      tombstone.epoch,
      `${Math.max(0, Math.round((now - tombstone.at) / 1000))} s`,
    ],
  }));
  return (
    <Panel title="Tombstones">
      <DataTable columns={["key", "tick", "epoch", "age"]} rows={rows} error={error} empty="There are none." />
      {pages.buttons(value?.cursor)}
    </Panel>
  );
}
