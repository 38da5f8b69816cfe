import { Kind } from "@/ui/Text";

export function DeclaredIn({ of }: { of: { origin: string; declared_in: string } }) {
  return (
    <span title={of.declared_in}>
      <Kind value={of.origin} /> {of.declared_in.split("/").at(-1)}
    </span>
  );
}
