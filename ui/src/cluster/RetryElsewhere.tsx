import { useState } from "react";
import { Button } from "react-aria-components";
import type { Cluster } from "../engine/records";
import { FormSheet } from "../parts/FormSheet";
import { ClusterFields } from "./ClusterFields";

interface Props {
  /** The job's own. */
  cluster: Cluster;
  onRetry(cluster: Cluster): Promise<unknown>;
}

export function RetryElsewhere({ cluster, onRetry }: Props) {
  const [edited, setEdited] = useState<Cluster>();
  return (
    <>
      <Button onPress={() => setEdited(cluster)}>Change the cluster…</Button>
      {edited && (
        <FormSheet title="Cluster" verb="Retry" onSubmit={() => onRetry(edited)} onClose={() => setEdited(undefined)}>
          <p className="quiet">A field that you leave empty keeps its value.</p>
          <ClusterFields
            cluster={edited}
            isManaged={Boolean(edited.manager)}
            without={["concurrency", "time_limit_seconds"]}
            onChange={setEdited}
          />
        </FormSheet>
      )}
    </>
  );
}
