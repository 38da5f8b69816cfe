import type { Schemas } from "@/api/client";

export type Incident = Schemas["IncidentDetail"];

/** The page pages through its long lists by other routes, and needs only their heads here. */
export const BRIEFLY = { limit: 5 };

export const paramsOf = ({ id }: Incident) => ({ path: { incident_id: id }, query: BRIEFLY });
