import { useParams } from "react-router";

/** The id in the address of a page such as /datasets/:id. */
export const usePathId = () => useParams().id ?? "";
