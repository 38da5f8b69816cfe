import type { ReactNode } from "react";
import { Loaded } from "@/ui/States";
import { SignIn } from "./SignIn";
import { useSession } from "./useSession";

/** Signing in happens at the address that was asked for, so an alert's link survives it. */
export function SessionGate({ children }: { children: ReactNode }) {
  return (
    <Loaded query={useSession()}>
      {({ scopes }) => (scopes.includes("read") ? children : <SignIn />)}
    </Loaded>
  );
}
