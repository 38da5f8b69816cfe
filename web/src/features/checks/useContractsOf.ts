import { api } from "@/api/client";

const MOST = 20;

/** A dataset's contracts and reconciliations. */
export const useContractsOf = (datasetId: string) =>
  api.useQuery("get", "/api/v1/contracts", {
    params: { query: { dataset_id: datasetId, limit: MOST } },
  });
