import type { Schemas } from "@/api/client";
import { Stack } from "@/ui/Layout";
import { Status } from "@/ui/Status";
import type { Column } from "@/ui/Table";
import { Faint, Time } from "@/ui/Text";
import { DeclaredIn } from "./DeclaredIn";

export const CHECK_COLUMNS: Column<Schemas["Check"]>[] = [
  { header: "Result", kind: "fit", cell: ({ result }) => <Status value={result} /> },
  {
    header: "Check",
    cell: ({ name, message }) => (
      <Stack tight>
        <strong>{name}</strong>
        <Faint small>{message}</Faint>
      </Stack>
    ),
  },
  { header: "Declared in", kind: "fit", cell: (check) => <DeclaredIn of={check} /> },
  { header: "Checked", kind: "figure", cell: ({ checked_at }) => <Time at={checked_at} /> },
];
