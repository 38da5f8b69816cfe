import { api, type Schemas } from "@/api/client";

export type Dataset = Schemas["DatasetDetail"];

// A dataset's series are offered to choose from, and a wide table has a dozen for each column.
const MOST_SERIES = 1000;

export const useDataset = (id: string) =>
  api.useQuery("get", "/api/v1/datasets/{dataset_id}", { params: { path: { dataset_id: id } } });

export const useDatasetMetrics = (id: string) =>
  api.useQuery("get", "/api/v1/datasets/{dataset_id}/metrics", {
    params: { path: { dataset_id: id }, query: { limit: MOST_SERIES } },
  });
