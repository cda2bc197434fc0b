import { useState } from "preact/hooks";
import { type InspectedPlayer, keyText } from "../protocol/inspection.ts";
import type { Api } from "./api.ts";
import { useAvatar } from "./avatar.ts";
import { DataTable } from "./data-table.tsx";
import { useAnnounce } from "./notices.tsx";
import { OrderDialog } from "./order-dialog.tsx";
import { Panel, PlayerName } from "./parts.tsx";
import { LinkToRoom } from "./room-link.tsx";
import type { Subject } from "./subject.tsx";
import { FieldList } from "./value.tsx";

interface Props {
  api: Api;
  players: InspectedPlayer[] | undefined;
  error: string | undefined;
  chosen: InspectedPlayer | undefined;
  onChoose(id: string | undefined): void;
  /** Undefined in a room without history. */
  onTimeline: ((subject: Subject) => void) | undefined;
}

export function PlayersView({ api, players, error, chosen, onChoose, onTimeline }: Props) {
  // The player as they were when Kick was pressed. Nothing that happens to the list can change who that is.
  const [target, setTarget] = useState<InspectedPlayer>();
  const rows = players?.map((player) => ({
    key: player.id,
    marked: player === chosen,
    cells: [
      <bdi key="name" class="value subject">
        {player.name}
      </bdi>,
      <code key="id" class="value">
        {player.id}
      </code>,
      <PlayerState key="state" player={player} />,
      player.team,
      player.avatar && keyText(player.avatar),
      player.sees,
      <nav key="orders">
        <button
          type="button"
          aria-pressed={player === chosen}
          onClick={() => onChoose(player === chosen ? undefined : player.id)}
        >
          View
        </button>
        {onTimeline && (
          <button type="button" onClick={() => onTimeline({ kind: "player", id: player.id, name: player.name })}>
            Timeline
          </button>
        )}
        <button type="button" class="danger" onClick={() => setTarget(player)}>
          Kick
        </button>
      </nav>,
    ],
  }));
  return (
    <Panel title="Players">
      <DataTable
        columns={["name", "id", "state", "team", "avatar", "sees", ""]}
        rows={rows}
        error={error}
        empty="Nobody is seated."
        steady
      />
      {target && <KickDialog key={target.id} api={api} player={target} onDismiss={() => setTarget(undefined)} />}
    </Panel>
  );
}

function PlayerState({ player: { connected, travellingTo } }: { player: InspectedPlayer }) {
  const state = connected ? "connected" : "away";
  if (travellingTo === undefined) return <>{state}</>;
  return (
    <>
      {state}, travelling to <LinkToRoom name={travellingTo} />
    </>
  );
}

/** Many players share a name, and a game may know them by another, so it shows the id and the avatar too. */
function KickDialog({ api, player, onDismiss }: { api: Api; player: InspectedPlayer; onDismiss(): void }) {
  const avatar = useAvatar(api, player);
  const announce = useAnnounce();
  const who = (
    <>
      <b>
        <PlayerName player={player} />
      </b>{" "}
      <code class="value">{player.id}</code>
    </>
  );
  const done = () => {
    announce(<>Kicked {who}</>);
    onDismiss();
  };
  return (
    <OrderDialog
      action="Kick"
      asksReason
      gone="This player has already left the room. Nobody was kicked."
      send={(reason) => api.request("/kick", { playerId: player.id, reason })}
      onDone={done}
      onDismiss={onDismiss}
    >
      <p>{who}</p>
      {player.avatar && (
        <p class="excerpt">
          <span class="field">
            {player.avatar.type} {keyText(player.avatar)}
          </span>
          {avatar && <FieldList fields={avatar.fields} />}
        </p>
      )}
    </OrderDialog>
  );
}
