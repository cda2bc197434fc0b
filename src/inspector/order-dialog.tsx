import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { failureOf } from "./api.ts";
import { Problem } from "./parts.tsx";

/** After these, it is not known whether the room carried the order out. */
const UNCERTAIN = ["no_answer", "restarted"];

interface Props {
  /** The button that confirms, and the title if there is no other. */
  action: string;
  title?: string;
  /** Whether there is a reason to give to the players. */
  asksReason?: boolean;
  /** False until the operator has typed what is asked for. */
  ready?: boolean;
  /** What to say if the order's subject has gone meanwhile. Without it, the room's own words are shown. */
  gone?: string;
  send(reason: string | undefined): Promise<unknown>;
  onDone(): void;
  onDismiss(): void;
  /** What the operator can do about a refusal. */
  afterError?: ComponentChildren;
  children: ComponentChildren;
}

/** Asks before an order that cannot be undone, and stays open until it has succeeded, to say why it has not. */
export function OrderDialog(props: Props) {
  const {
    action,
    title = action,
    asksReason,
    ready = true,
    gone,
    send,
    onDone,
    onDismiss,
    afterError,
    children,
  } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const [reason, setReason] = useState("");
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const submit = async (event: Event) => {
    event.preventDefault();
    setError(undefined);
    setBusy(true);
    try {
      await send(reason || undefined);
      dialog.current?.close();
      onDone();
    } catch (thrown) {
      const { code, message } = failureOf(thrown);
      if (gone && (code === "not_found" || code === "room_closed")) setError(gone);
      else setError(UNCERTAIN.includes(code) ? `${message} It is not known whether this took effect.` : message);
      setBusy(false);
    }
  };
  return (
    <dialog
      ref={dialog}
      aria-label={title}
      closedby={busy ? "none" : "closerequest"}
      onCancel={(event) => busy && event.preventDefault()}
      onClose={onDismiss}
    >
      <form onSubmit={submit}>
        <h2>{title}</h2>
        {children}
        {asksReason && (
          <label>
            The reason to give (optional)
            <input type="text" value={reason} onInput={(event) => setReason(event.currentTarget.value)} />
          </label>
        )}
        <Problem error={error} />
        {afterError}
        <nav>
          <button type="button" disabled={busy} onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" class="danger" disabled={busy || !ready}>
            {action}
          </button>
        </nav>
      </form>
    </dialog>
  );
}
