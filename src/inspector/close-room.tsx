import { useState } from "preact/hooks";
import type { RoomStatus } from "../protocol/inspection.ts";
import type { Api } from "./api.ts";
import { OrderDialog } from "./order-dialog.tsx";
import { textOfCount } from "./value-text.ts";

export function CloseDialog(props: { api: Api; status: RoomStatus; onDone(): void; onDismiss(): void }) {
  const { api, status, onDone, onDismiss } = props;
  const { name, players, connected } = status;
  const [typed, setTyped] = useState("");
  return (
    <OrderDialog
      action="Close room"
      asksReason
      ready={typed.normalize("NFC") === name}
      gone="The room has already been closed."
      send={(reason) => api.request("/close", { reason })}
      onDone={onDone}
      onDismiss={onDismiss}
    >
      <p>
        All that <bdi class="value subject">{name}</bdi> has stored will be deleted. This cannot be undone.
      </p>
      <p>
        {players === 0
          ? "Nobody is seated."
          : `${textOfCount(players, "player")} will be removed: ${connected} connected, ${players - connected} away.`}
      </p>
      <label>
        Type the room's name
        <input
          type="text"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </label>
    </OrderDialog>
  );
}
