import { useSearchParams } from "react-router";

type Changes<Key extends string> = Partial<Record<Key, string | undefined>>;

/** State that lives in the query string, so that every view can be shared. */
export function useUrlState<const Key extends string>(...keys: Key[]) {
  const [params, setParams] = useSearchParams();
  const values = Object.fromEntries(keys.map((key) => [key, params.get(key) || undefined]));

  function change(changes: Changes<Key>, { replace = false } = {}) {
    // From the address itself: `params` lags it while a change is still being rendered.
    const next = new URLSearchParams(location.search);
    for (const [key, value] of Object.entries<string | undefined>(changes)) {
      if (value) next.set(key, value);
      else next.delete(key);
    }
    setParams(next, { replace, preventScrollReset: true });
  }

  return [values as Changes<Key>, change] as const;
}

/** Narrows text from the address, which anyone can edit, to a known value. */
export const oneOf = <Value extends string>(values: readonly Value[], text: string | undefined) =>
  values.find((value) => value === text);

/** A choice, or none, as the list that the API's filters take. */
export const listOf = <Value>(value: Value | undefined) => (value === undefined ? [] : [value]);
