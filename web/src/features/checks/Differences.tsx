import type { Schemas } from "@/api/client";
import { countOf, number, sum } from "@/lib/format";
import { type Column, Table } from "@/ui/Table";
import { Faint } from "@/ui/Text";
import styles from "./Differences.module.css";

type Row = Schemas["DifferingRow"];

const MISMATCHES = {
  missing: "Missing from the copy",
  extra: "Only in the copy",
  different: "Other values",
  repeated: "Repeated",
};

const valuesOf = ({ values }: Row) =>
  values.map(({ column, origin, copy, withheld }) => (
    <div key={column}>
      <code>
        <Faint>{column}:</Faint>{" "}
        {withheld ? "(withheld)" : `${origin ?? "null"} → ${copy ?? "null"}`}
      </code>
    </div>
  ));

/** The rows on which a copy and its origin disagree. */
export function Differences({ of }: { of: Schemas["Differences"] }) {
  const total = sum(Object.values(of.counts));
  const columns: Column<Row>[] = [
    {
      header: of.key_columns.join(", "),
      kind: "fit",
      cell: ({ key }) => <code>{key.map(String).join(", ")}</code>,
    },
    { header: "Difference", kind: "fit", cell: ({ mismatch }) => MISMATCHES[mismatch] },
    { header: "Origin → copy", cell: valuesOf },
  ];
  return (
    <div className={styles.differences}>
      {of.rows.length > 0 && <Table label="Rows that differ" columns={columns} items={of.rows} />}
      <p>
        {of.is_lower_bound && "At least "}
        {countOf(total, "key differs", "keys differ")}
        {total > of.rows.length && `, of which ${of.rows.length} are shown`}. The origin has{" "}
        {countOf(of.origin_rows, "row")} and the copy {number(of.copy_rows)}.
      </p>
    </div>
  );
}
