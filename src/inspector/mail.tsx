import type { MailStatus } from "../protocol/inspection.ts";
import { DataTable } from "./data-table.tsx";
import { Panel } from "./parts.tsx";
import { LinkToRoom } from "./room-link.tsx";
import { textOfWait } from "./value-text.ts";

export function MailView({ mail }: { mail: MailStatus }) {
  const rows = mail.waiting.map(({ to, letters, bytes, waitedMs, problem }) => ({
    key: to,
    cells: [
      <LinkToRoom key="to" name={to} />,
      <span key="waited" class="unbroken">
        {textOfWait(waitedMs)}
      </span>,
      <span key="why" class={problem === undefined ? "value quiet" : "value danger"}>
        {problem ?? "No answer yet."}
      </span>,
      letters.toLocaleString("en"),
      bytes.toLocaleString("en"),
    ],
  }));
  const unlisted = mail.waiting.reduce((rest, { letters }) => rest - letters, mail.letters);
  return (
    <Panel title="Mail">
      <DataTable
        columns={["to", "waited", "why", "letters", "bytes"]}
        rows={rows}
        empty="No letter is waiting."
        steady
      />
      {unlisted > 0 && <p class="quiet">And {unlisted.toLocaleString("en")} more, to rooms that have waited less.</p>}
    </Panel>
  );
}
