import type { Schemas } from "@/api/client";
import { countOf } from "@/lib/format";
import { Diff } from "@/ui/Code";

const CONTEXT = 6;

/** A version's changes as a diff, among the columns that stayed where those are few. */
export function SchemaDiff({
  version: { columns, changes },
}: {
  version: Schemas["ColumnsVersion"];
}) {
  const sides = changes
    .flatMap(({ before, after }) => [before, after])
    .filter((side) => side !== null);
  const width = Math.max(...[...columns, ...sides].map(({ name }) => name.length));
  const line = (sign: string, column: Schemas["Column"] | null) =>
    column ? [`${sign}${column.name.padEnd(width)}  ${column.type ?? ""}`] : [];

  const stayed = columns.filter(({ name }) => !changes.some(({ after }) => after?.name === name));
  const lines = [
    ...(stayed.length > CONTEXT
      ? [`@@ ${countOf(stayed.length, "column")} unchanged @@`]
      : stayed.flatMap((each) => line(" ", each))),
    ...changes.flatMap(({ before, after }) => [...line("-", before), ...line("+", after)]),
  ];
  return <Diff label="The change of schema" text={lines.join("\n")} />;
}
