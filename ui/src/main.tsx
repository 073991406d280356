import "@fontsource-variable/inter/wght.css";
import "./theme.css";
import "./parts/parts.css";
import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { loadDrafts } from "./engine/drafts";
import { Shell } from "./shell/Shell";

// Every query is answered by this machine, so one that failed will not succeed by waiting.
const queries = new QueryClient({ defaultOptions: { queries: { retry: false, networkMode: "always" } } });

await loadDrafts();
createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queries}>
      <Shell />
    </QueryClientProvider>
  </StrictMode>,
);
