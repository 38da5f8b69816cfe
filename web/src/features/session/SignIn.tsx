import { useState } from "react";
import { api } from "@/api/client";
import { Brand } from "@/ui/Brand";
import { Button } from "@/ui/Button";
import { Card } from "@/ui/Card";
import { Field, Input } from "@/ui/Controls";
import { Stack } from "@/ui/Layout";
import { Refusal } from "@/ui/States";
import styles from "./SignIn.module.css";

export function SignIn() {
  const [token, setToken] = useState("");
  const signIn = api.useMutation("post", "/api/v1/session", { gcTime: 0 });
  return (
    <main className={styles.page}>
      <title>Sign in · Downriver</title>
      <Brand />
      <Card>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            signIn.mutate({ body: { token: token.trim() } });
          }}
        >
          <Stack>
            <h1>Sign in</h1>
            <Field label="Token">
              <Input
                type="password"
                autoComplete="current-password"
                autoFocus
                required
                value={token}
                onChange={({ target }) => setToken(target.value)}
              />
            </Field>
            <Refusal error={signIn.error} />
            <Button type="submit" variant="primary" disabled={signIn.isPending}>
              Sign in
            </Button>
          </Stack>
        </form>
      </Card>
      <p>
        Whoever runs this server can make you one with
        <br />
        <code>downriver token create --scope write NAME</code>
      </p>
    </main>
  );
}
