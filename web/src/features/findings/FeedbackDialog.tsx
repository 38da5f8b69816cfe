import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { Field, Input, Segments } from "@/ui/Controls";
import { FormDialog } from "@/ui/Dialog";
import { Faint } from "@/ui/Text";

const ANSWERS = {
  expected: ["A one-off", "The finding resolves, and the detector does not learn from it."],
  new_normal: [
    "The new normal",
    "The finding resolves, and the detector expects this from now on.",
  ],
} as const;

/** Tells a detector that what it found was meant to happen. */
export function FeedbackDialog({
  finding,
  onClose,
}: {
  finding: Schemas["Finding"];
  onClose: () => void;
}) {
  const [action, setAction] = useState<keyof typeof ANSWERS>("expected");
  const answer = api.useMutation("post", "/api/v1/findings/{finding_id}/feedback", {
    onSuccess: onClose,
  });
  return (
    <FormDialog
      label="Mark as expected"
      explanation={finding.message}
      verb="Mark as expected"
      action={answer}
      onClose={onClose}
      onSubmit={(field) =>
        answer.mutate({
          params: { path: { finding_id: Number(finding.id) } },
          body: { action, note: field("note") || null },
        })
      }
    >
      <Segments
        label="It is"
        value={action}
        options={["expected", "new_normal"]}
        wording={(each) => ANSWERS[each][0]}
        onChange={setAction}
      />
      <Faint>{ANSWERS[action][1]}</Faint>
      <Field label="Why (optional)">
        <Input name="note" />
      </Field>
    </FormDialog>
  );
}
