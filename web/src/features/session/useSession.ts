import { useQuery } from "@tanstack/react-query";
import { sessionQuery } from "@/api/client";

export const useSession = () => useQuery(sessionQuery);

export const useMayWrite = () => useSession().data?.scopes.includes("write") ?? false;
