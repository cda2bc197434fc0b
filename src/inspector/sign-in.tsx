import { useState } from "preact/hooks";
import { Api, failureOf } from "./api.ts";
import { OneField, Panel, Problem } from "./parts.tsx";

const REFUSED = "The server no longer accepts the key that you signed in with. Enter the current one.";

export function SignIn({ refused, onKey }: { refused: boolean; onKey(key: string): void }) {
  const [error, setError] = useState(refused ? REFUSED : undefined);
  const [busy, setBusy] = useState(false);
  const check = async (typed: string) => {
    const key = typed.trim();
    setError(undefined);
    setBusy(true);
    try {
      await new Api(key).request("?limit=1");
      onKey(key);
    } catch (thrown) {
      const { code, message } = failureOf(thrown);
      setError(code === "unauthorized" ? "That is not the admin key." : message);
      setBusy(false);
    }
  };
  return (
    <main class="narrow">
      <Panel title="Edgeroom inspector">
        <p class="quiet">Enter the Worker's EDGEROOM_ADMIN_KEY. On your own computer it is in .dev.vars.</p>
        <OneField
          label="Admin key"
          secret
          action="Sign in"
          busy={busy}
          onEdit={() => setError(undefined)}
          onValue={check}
        />
        <Problem error={error} />
      </Panel>
    </main>
  );
}
