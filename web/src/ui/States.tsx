import { CircleAlert, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "@/api/client";
import { Button } from "./Button";
import styles from "./States.module.css";

/** As much of a query as it takes to show it. */
export interface Loading<Data> {
  data: Data | undefined;
  error: unknown;
  refetch: () => unknown;
}

interface LoadedProps<Data> {
  query: Loading<Data>;
  children: (data: Data) => ReactNode;
}

/** Data that has arrived stays on the screen when a refresh fails. */
export function Loaded<Data>({ query, children }: LoadedProps<Data>) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failure error={query.error} retry={query.refetch} /> : <Skeleton />;
}

export function Skeleton() {
  return (
    <div className={styles.skeleton} role="status" aria-label="Loading" aria-busy>
      <span />
      <span />
      <span />
    </div>
  );
}

export function Empty({ children }: { children: ReactNode }) {
  return <p className={styles.message}>{children}</p>;
}

const messageOf = (error: unknown) =>
  error instanceof Error ? error.message : "Something went wrong.";

export function Failure({ error, retry }: { error: unknown; retry: () => unknown }) {
  const isMissing = error instanceof ApiError && error.status === 404;
  return (
    <div className={styles.failure} role="alert">
      <CircleAlert aria-hidden />
      <strong>{isMissing ? "Not found" : "This could not be loaded"}</strong>
      <p>{messageOf(error)}</p>
      {!isMissing && (
        <Button icon={RotateCw} onClick={retry}>
          Try again
        </Button>
      )}
    </div>
  );
}

/** Why an action was refused, if it was. */
export function Refusal({ error }: { error: unknown }) {
  if (!error) return null;
  return (
    <p className={styles.refusal} role="alert">
      {messageOf(error)}
    </p>
  );
}
