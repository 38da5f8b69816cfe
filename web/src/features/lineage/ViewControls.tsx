import { Undo2 } from "lucide-react";
import { useDataset } from "@/features/datasets/useDataset";
import { Button } from "@/ui/Button";
import { Checkbox, Select } from "@/ui/Controls";
import { TimePicker } from "./TimePicker";
import type { View } from "./view";

export function ViewControls({ view }: { view: View }) {
  const { start, at, showsJobs, expansions, change } = view;
  return (
    <>
      {start.type === "dataset" && <ColumnPicker view={view} />}
      <Checkbox
        label="Show jobs"
        checked={showsJobs}
        onChange={({ target }) => change({ jobs: target.checked ? "1" : undefined })}
      />
      <TimePicker at={at} onChange={(at) => change({ at }, { replace: true })} />
      {expansions.length > 0 && (
        <Button variant="quiet" icon={Undo2} onClick={() => change({ open: undefined })}>
          Collapse
        </Button>
      )}
    </>
  );
}

function ColumnPicker({ view }: { view: View }) {
  const columns = useDataset(view.start.id).data?.columns ?? [];
  return (
    <Select
      label="Trace a column"
      any={view.column ? "The whole dataset" : "Trace a column"}
      value={view.column}
      options={columns.map(({ name }) => name)}
      wording={String}
      onChange={(column) => view.change({ column, open: undefined })}
    />
  );
}
