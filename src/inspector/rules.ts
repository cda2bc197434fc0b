import { useEffect, useState } from "preact/hooks";
import type { InspectedRules } from "../protocol/inspection.ts";
import type { Api } from "./api.ts";
import { usePoll } from "./poll.ts";

/** Only a deploy changes the rules, and it starts a new epoch. So they are read once in each. */
export function useRules(api: Api, epoch: number): { rules?: InspectedRules; error?: string } {
  const [known, setKnown] = useState<{ epoch: number; rules: InspectedRules }>();
  const { value, error } = usePoll<InspectedRules>(api, known?.epoch === epoch ? undefined : `/rules?${epoch}`, 1000);
  useEffect(() => {
    if (value) setKnown({ epoch, rules: value });
  }, [value]);
  return known ? { rules: known.rules } : { error };
}
