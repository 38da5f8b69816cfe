import { Download } from "lucide-react";
import { createQuerySerializer } from "openapi-fetch";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { api, type QueryOf, type Schemas } from "@/api/client";
import { TeamFilter } from "@/features/teams/TeamFilter";
import { number } from "@/lib/format";
import { splitName } from "@/lib/names";
import { usePaging } from "@/lib/usePaging";
import { listOf, oneOf, useUrlState } from "@/lib/useUrlState";
import { HEALTHS, NODE_TYPES } from "@/lib/vocabulary";
import { LinkButton } from "@/ui/Button";
import { Card, Toolbar } from "@/ui/Card";
import { Select, TextFilter } from "@/ui/Controls";
import { PagedTable } from "@/ui/Paged";

import type { Column } from "@/ui/Table";
import { Faint, Name, NameLink, Owners, Typed } from "@/ui/Text";
import { lookOf } from "@/ui/tones";
import { RowState } from "./RowState";

type Row = Schemas["ImpactRow"];

interface Props {
  title: string;
  start: QueryOf<"/api/v1/impact-rows">;
  limit: number;
  actions?: ReactNode;
  /** Where a row's name leads, if not to its own page. */
  linkOf?: (row: Row) => string;
}

export function ImpactTable({ title, start, limit, actions, linkOf }: Props) {
  const [url, change] = useUrlState("q", "type", "health", "team");
  const [type, health] = [oneOf(NODE_TYPES, url.type), oneOf(HEALTHS, url.health)];
  const wanted = { ...start, q: url.q, team: url.team, type: listOf(type), health: listOf(health) };
  const paging = usePaging(limit, wanted);
  const query = api.useQuery("get", "/api/v1/impact-rows", {
    params: { query: { ...wanted, ...paging.query } },
  });
  const csv = `/api/v1/impact-rows?${createQuerySerializer()({ ...wanted, format: "csv" })}`;
  const note =
    query.data && `${number(query.data.total)}${query.data.truncated ? " of the nearest" : ""}`;
  const isFiltered = Object.values(url).some(Boolean);
  return (
    <Card
      title={title}
      note={note}
      flush
      actions={
        <>
          {actions}
          <LinkButton to={csv} icon={Download} reloadDocument download>
            Export CSV
          </LinkButton>
        </>
      }
    >
      <Toolbar>
        <TextFilter
          label="Filter by name"
          value={url.q}
          onChange={(q) => change({ q }, { replace: true })}
        />
        <Select
          label="Type"
          any="Any type"
          value={type}
          options={NODE_TYPES}
          onChange={(type) => change({ type })}
        />
        <Select
          label="Health"
          any="Any health"
          value={health}
          options={HEALTHS}
          wording={(each) => lookOf(each).label}
          onChange={(health) => change({ health })}
        />
        <TeamFilter />
      </Toolbar>
      <PagedTable
        label={title}
        columns={columnsFor(start, linkOf)}
        query={query}
        paging={paging}
        empty={
          isFiltered
            ? "Nothing matches these filters."
            : `Nothing is ${start.direction ?? "downstream"} of it.`
        }
      />
    </Card>
  );
}

function columnsFor(start: Props["start"], linkOf: Props["linkOf"]): Column<Row>[] {
  const name = (row: Row) =>
    linkOf ? (
      <Link to={linkOf(row)}>
        <Name name={row.name} />
      </Link>
    ) : (
      <NameLink of={row} type={row.type} />
    );
  const columns: (Column<Row> | false)[] = [
    { header: "Name", cell: (row) => <Typed type={row.type}>{name(row)}</Typed> },
    !!start.column && {
      header: "Columns",
      cell: ({ type, columns }) =>
        columns ? <code>{columns.join(", ")}</code> : type === "dataset" && <Faint>Any</Faint>,
    },
    { header: "State", kind: "fit", cell: (row) => <RowState row={row} /> },
    { header: "Owners", kind: "fit", cell: ({ owners }) => <Owners owners={owners} /> },
    !start.incident_id && {
      header: "Through",
      kind: "fit",
      cell: ({ via }) => <Faint>{via ? splitName(via.name).last : "–"}</Faint>,
    },
    { header: "Steps", kind: "figure", cell: ({ depth }) => depth ?? <Faint>–</Faint> },
  ];
  return columns.filter((column) => column !== false);
}
